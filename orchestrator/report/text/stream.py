"""`--stream`: commands' lines as they come, each whole and after its host's name."""

from orchestrator.events import Event, HostFinished, Output, RunStarted, Stream
from orchestrator.report.outlet import Outlet, Relay
from orchestrator.report.printable import one_line, program_output
from orchestrator.report.text.style import Paint, indented

_LONGEST_LINE = 1 << 20


class LineStream:
    """A host's standard error goes to ours."""

    def __init__(self, run: RunStarted, relay: Relay, outlets: dict[Stream, tuple[Outlet, Paint]]) -> None:
        self._relay = relay
        self._outlets = outlets
        self._width = min(30, max(map(len, run.hosts), default=0))
        self._partial: dict[tuple[str, Stream], bytes] = {}

    def __call__(self, event: Event) -> None:
        if isinstance(event, Output):
            data = self._partial.pop((event.host, event.stream), b"") + event.data
            end = data.rfind(b"\n") + 1
            if len(data) - end > _LONGEST_LINE:
                end = len(data)
            self._partial[event.host, event.stream] = data[end:]
            self._print(event.host, event.stream, data[:end])
        elif isinstance(event, HostFinished):
            host, command = event.outcome.host, event.outcome.command
            for stream in self._outlets:
                unstreamed = getattr(command, stream, b"")  # all of it, if none came as it was written
                self._print(host, stream, self._partial.pop((host, stream), unstreamed))

    def _print(self, host: str, stream: Stream, lines: bytes) -> None:
        if lines:
            outlet, paint = self._outlets[stream]
            label = paint("name" if stream == "stdout" else "-", f"{one_line(host)}:".ljust(self._width + 1))
            self._relay.write(outlet, f"{indented(program_output(lines), f'{label} ')}\n")
