"""`--out text`."""

from typing import TextIO

from orchestrator.events import Event, HostFinished
from orchestrator.report.shapes import host_shape
from orchestrator.yaml_io import dump


class TextReport:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __call__(self, event: Event) -> None:
        if isinstance(event, HostFinished):
            self._stream.write(dump({event.outcome.host: host_shape(event.outcome)}, sort_keys=False))
