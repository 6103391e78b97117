"""`--out json`."""

import json
from typing import Any, TextIO

from orchestrator.events import Event, HostFinished, RunFinished, RunStarted
from orchestrator.report.shapes import FORMAT, host_shape


class JsonReport:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._hosts: dict[str, Any] = {}

    def __call__(self, event: Event) -> None:
        if isinstance(event, RunStarted):
            self._hosts = dict.fromkeys(event.hosts)
        elif isinstance(event, HostFinished):
            self._hosts[event.outcome.host] = host_shape(event.outcome)
        elif isinstance(event, RunFinished):
            report = {"format": FORMAT, "run": event.run, "exit_code": event.exit_code, "hosts": self._hosts}
            print(json.dumps(report, default=str), file=self._stream)
