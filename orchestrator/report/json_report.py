"""`--out json` and `--out jsonl`."""

import codecs
from collections.abc import Iterator, Mapping
from typing import Any

from orchestrator import events
from orchestrator.events import Event, HostOutcome, RunFinished, RunStarted
from orchestrator.report.document import Document
from orchestrator.report.outlet import Outlet, Relay
from orchestrator.report.shapes import host_json, run_shape, state_shape, to_json


class JsonReport(Document):
    """One line for each host. `extra` holds further top-level fields."""

    def __init__(self, run: RunStarted, extra: Mapping[str, Any] | None = None) -> None:
        super().__init__(run)
        self._extra = extra or {}

    def part(self, outcome: HostOutcome) -> str:
        return f"{to_json(outcome.host)}: {host_json(outcome)}"

    def whole(self, end: RunFinished) -> Iterator[str]:
        head = {**run_shape(self.run), "exit_code": end.exit_code, "duration_ms": end.duration_ms, **self._extra}
        yield f'{to_json(head)[:-1]}, "hosts": {{\n'
        yield from self.parts(",\n")
        yield "\n}}\n"


class JsonLines:
    """One object for each event, as it happens."""

    def __init__(self, outlet: Outlet, relay: Relay) -> None:
        self._outlet = outlet
        self._relay = relay
        self._decoders: dict[tuple[str, str], codecs.IncrementalDecoder] = {}

    def __call__(self, event: Event) -> None:
        if isinstance(event, events.HostFinished):
            host = event.outcome.host
            for stream in ("stdout", "stderr"):
                self._decoders.pop((host, stream), None)
            head = to_json({"event": "host_finished", "host": host, "duration_ms": event.outcome.duration_ms})
            self._relay.write(self._outlet, f"{head[:-1]}, {host_json(event.outcome)[1:]}\n")
        elif shape := self._shape(event):
            self._relay.write(self._outlet, f"{to_json(shape)}\n")

    def _shape(self, event: Event) -> dict[str, Any] | None:
        match event:
            case events.StateFinished():
                return {"event": "state_finished", "host": event.host, **state_shape(event.state)}
            case events.Output() if text := self._decoded(event):
                return {"event": "output", "host": event.host, "stream": event.stream, "text": text}
            case events.HostStarted():
                return {"event": "host_started", "host": event.host}
            case events.StatesCompiled():
                return {"event": "states_compiled", "host": event.host, "count": event.count}
            case events.Notice():
                return {"event": "notice", "text": event.text}
            case RunStarted():
                return {"event": "run_started", **run_shape(event), "hosts": event.hosts}
            case RunFinished():
                ending = {"exit_code": event.exit_code, "counts": event.counts, "duration_ms": event.duration_ms}
                return {"event": "run_finished", "run": event.run, **ending}
        return None

    def _decoded(self, output: events.Output) -> str:
        """A character may be split between two pieces."""
        key = output.host, output.stream
        if key not in self._decoders:
            self._decoders[key] = codecs.getincrementaldecoder("utf-8")("replace")
        return self._decoders[key].decode(output.data)
