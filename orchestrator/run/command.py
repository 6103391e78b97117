"""`orch run`: a shell command on a host, which needs no Python."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from orchestrator.errors import LinkLost, Unreachable
from orchestrator.events import CommandResult, Status, Stream
from orchestrator.run import scripts
from orchestrator.run.sending import SourceError, file_pieces, sending
from orchestrator.run.visit import Visit
from orchestrator.transport.supervisor import Supervised

_log = logging.getLogger(__name__)
MOST_OUTPUT = 256 << 20


class TooMuchOutput(LinkLost):
    """The command was stopped for it."""


class _Collector:
    """What a command has printed so far."""

    def __init__(self, limit: int, streamed_to: Visit | None = None) -> None:
        self._pieces: dict[Stream, list[bytes]] = {"stdout": [], "stderr": []}
        self._limit = self._room = limit
        self._streamed_to = streamed_to
        self.retcode: int | None = None

    async def drain(self, program: Supervised) -> None:
        while (piece := await program.read()) is not None:
            stream, data = piece[0], piece[1][: self._room]
            self._pieces[stream].append(data)
            self._room -= len(data)
            if self._streamed_to is not None:
                self._streamed_to.stream(stream, data)
            if len(data) < len(piece[1]):
                raise TooMuchOutput(f"the command was stopped: it printed more than {self._limit:,} bytes")
        self.retcode = program.retcode

    def result(self) -> CommandResult:
        return CommandResult(b"".join(self._pieces["stdout"]), b"".join(self._pieces["stderr"]), self.retcode)


async def _start(visit: Visit, command: str, script: str | None = None, with_input: bool = False) -> Supervised:
    bare = scripts.for_command(command)
    script = script or bare
    program = await Supervised.start(await visit.link(), script, with_input, command if script == bare else None)
    visit.cleanup.callback(program.close)
    visit.began = True
    return program


async def capture(visit: Visit, command: str) -> CommandResult:
    """Run a command to its end. Raises LinkLost if the end is not seen."""
    collector = _Collector(MOST_OUTPUT)
    await collector.drain(await _start(visit, command))
    return collector.result()


@dataclass(frozen=True, slots=True)
class Input:
    """The same for every host: `data`, or the bytes from `start` to `end` of the file at `path`."""

    data: bytes = field(default=b"", repr=False)
    path: str | None = None
    start: int = 0
    end: int = 0

    def pieces(self) -> Iterator[bytes]:
        if self.path is not None:
            return file_pieces(self.path, self.end - self.start, self.start)
        return (self.data[at : at + (1 << 18)] for at in range(0, len(self.data), 1 << 18))


@dataclass(frozen=True, slots=True)
class CommandJob:
    """`script`, from the module `scripts`, runs in place of `command`, which then only names the work."""

    command: str
    script: str | None = field(default=None, repr=False)
    input: Input | None = None
    most_output: int = MOST_OUTPUT
    env: Mapping[str, str] = field(default_factory=dict, repr=False)  # those in `script`, so that secrets are masked
    verb: ClassVar[str] = "run"
    dry: ClassVar[bool] = False

    @property
    def subject(self) -> str:
        """The first word, and of an assignment only the name: its value could be a password."""
        return "".join(self.command.split(None, 1)[:1]).partition("=")[0]

    async def perform(self, visit: Visit) -> Status:
        visit.secrets.add_named(self.env)
        program = await _start(visit, self.command, self.script, self.input is not None)
        _log.info("%s: running %s", visit.target.name, visit.secrets.text(self.command))
        collector, started = _Collector(self.most_output, visit), True
        try:
            receiving = collector.drain(program)
            await (receiving if self.input is None else sending(program, self.input.pieces(), receiving))
        except TooMuchOutput as error:
            visit.error = f"{error}; raise --max-output, or write to a file and use `orch fetch`"
        except SourceError as error:
            visit.error = str(error)
        except Unreachable:
            started = False
            raise
        finally:
            visit.command = collector.result() if started else None
        return "ok" if collector.retcode == 0 else "failed"
