"""The host's end of a transfer."""

import logging
from collections.abc import Callable

from orchestrator.errors import LinkLost, OrchError
from orchestrator.run.visit import Visit
from orchestrator.transport.link import Program

_log = logging.getLogger(__name__)


class TransferError(OrchError):
    """The transfer failed on one host."""


async def start(visit: Visit, script: str, what: str) -> Program:
    program = await (await visit.link()).start(script)
    _log.info("%s: %s", visit.target.name, what)
    visit.cleanup.callback(program.close)
    visit.began = True
    return program


async def finish(program: Program, take: Callable[[bytes], None]) -> tuple[int, str]:
    """Give standard output to `take`, and return the exit code and the end of standard error."""
    said = b""
    while (piece := await program.read()) is not None:
        if piece[0] == "stdout":
            take(piece[1])
        else:
            said = (said + piece[1])[-2000:]
    if program.retcode is None:
        raise LinkLost("the connection was lost")
    return program.retcode, said.decode(errors="replace").strip()


def failure(retcode: int, said: str) -> TransferError:
    return TransferError(said or f"the host's shell ended with code {retcode}")
