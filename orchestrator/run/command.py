"""`orch run`: a shell command on a host, which needs no Python."""

from dataclasses import dataclass
from typing import ClassVar

from orchestrator.errors import LinkLost
from orchestrator.events import CommandResult, Status
from orchestrator.run.visit import Visit


async def capture(visit: Visit, command: str) -> CommandResult:
    """Run a command to its end. Raises LinkLost if the end is not seen."""
    program = await (await visit.link()).start(command)
    visit.cleanup.callback(program.close)
    visit.began = True
    program.close_input()
    output = {"stdout": bytearray(), "stderr": bytearray()}
    while (piece := await program.read()) is not None:
        output[piece[0]] += piece[1]
    if program.retcode is None:
        raise LinkLost("the connection was lost")
    return CommandResult(bytes(output["stdout"]), bytes(output["stderr"]), program.retcode)


@dataclass(frozen=True, slots=True)
class CommandJob:
    command: str
    verb: ClassVar[str] = "run"
    dry: ClassVar[bool] = False

    @property
    def subject(self) -> str:
        return self.command.partition(" ")[0]

    async def perform(self, visit: Visit) -> Status:
        visit.command = await capture(visit, self.command)
        return "failed" if visit.command.retcode else "ok"
