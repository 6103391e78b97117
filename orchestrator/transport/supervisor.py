"""Runs a user's command under a few lines of shell, which end its process group if the controller goes away.

The command arrives as a line of input, so neither it nor its variables show in the supervisor's argument list.
The supervisor marks the command's end in both streams, because a daemon that inherited them may never close them.
"""

import asyncio
import os
import shlex
from contextlib import suppress

from orchestrator.errors import LinkLost
from orchestrator.events import Stream
from orchestrator.transport import login_bash
from orchestrator.transport.link import Link, Program
from thin_runtime.common.frames import HEARTBEAT_SECONDS, SILENCE_SECONDS

_FIRST_BEAT_SECONDS = 1
_STRAGGLER_SECONDS = 0.25  # for output that the command's children still write, as in `cmd > >(tee log)`
_NOTE_SIZE = 4

# Input brings heartbeats, and its end is the signal. A short command is over before the first, so it starts no timer.
_WATCH_INPUT = (
    "exec 4>&-; if read -r l; then while :; do "
    f"timeout {SILENCE_SECONDS} sh -c 'read -r l || exit 9'; "
    "case $? in 0) ;; 9|124|143) break;; *) while read -r l; do :; done; break;; esac; done; fi"
)
# When input is the command's, a write that fails is the signal.
_WATCH_OUTPUT = """trap '' PIPE; exec </dev/null; while sleep 1 4>&- && printf "${orch_m}beat" >&4; do :; done"""
_END_GROUP = "trap '' TERM HUP; kill -s TERM 0; sleep 2; kill -s KILL 0"


def _script(token: str, with_input: bool) -> str:
    """One line, with a line break in `orch_n`. The shell's own remarks on children that it reaps are dropped."""
    watch, source = (_WATCH_OUTPUT, "") if with_input else (_WATCH_INPUT, " </dev/null")
    return (
        f"IFS= read -r orch_l || exit; orch_n=${{IFS#??}}; orch_m='\\036{token}'; exec 3<&0 4>&2 2>/dev/null; "
        f"{{ {watch}; {_END_GROUP}; }} <&3 >/dev/null & "
        f'(exec 2>&4 3<&- 4>&-{source}; eval "$orch_l"); '
        'orch_s=$?; kill -s KILL $!; printf "$orch_m%04d" $orch_s >&4; printf "$orch_m%04d" $orch_s'
    )


class _Notes:
    """Takes the supervisor's notes out of one stream."""

    def __init__(self, mark: bytes) -> None:
        self.held = b""  # may be the start of a note
        self.retcodes: list[int] = []
        self._mark = mark

    def feed(self, data: bytes) -> bytes:
        output, rest = b"", self.held + data
        while (at := rest.find(self._mark)) >= 0 and (end := at + len(self._mark) + _NOTE_SIZE) <= len(rest):
            if (note := rest[end - _NOTE_SIZE : end]).isdigit():
                self.retcodes = [*self.retcodes[:1], int(note)]
            output, rest = output + rest[:at], rest[end:]
        if at < 0:
            at = rest.rfind(self._mark[:1], -len(self._mark))
            at = at if at >= 0 and self._mark.startswith(rest[at:]) else len(rest)
        self.held = rest[at:]
        return output + rest[:at]


class Supervised:
    """A `Program` whose `close` ends the command's process group, unless the command has finished."""

    def __init__(self, program: Program, token: str, with_input: bool) -> None:
        self.write, self.drain, self.close_input = program.write, program.drain, program.close_input
        self.retcode: int | None = None
        self._program = program
        self._loop = asyncio.get_running_loop()
        self._notes: dict[Stream, _Notes] = {name: _Notes(b"\x1e" + token.encode()) for name in ("stdout", "stderr")}
        self._last_call: float | None = None
        self._over = False
        self._heartbeat = None if with_input else self._loop.call_later(_FIRST_BEAT_SECONDS, self._beat)

    @classmethod
    async def start(cls, link: Link, script: str, with_input: bool, command: str | None) -> "Supervised":
        """`script` is POSIX shell, and may hold secrets. Without `with_input`, it reads /dev/null.

        `command` is given if all that the script does is to hand it to the user's shell.
        """
        token, in_place = os.urandom(8).hex(), False
        if command is not None and login_bash.suits(command):
            script, in_place = login_bash.here_or_else(command, script), True
        program = await link.start(_script(token, with_input), in_place)
        line = shlex.quote(script).replace("\n", "'\"$orch_n\"'")
        program.write(os.fsencode(f"eval {line}\n"))
        return cls(program, token, with_input)

    def _beat(self) -> None:
        self._program.write(b"\n")
        self._heartbeat = self._loop.call_later(HEARTBEAT_SECONDS, self._beat)

    async def read(self) -> tuple[Stream, bytes] | None:
        """Raises LinkLost if the command's end is not seen."""
        while not self._over and (piece := await self._next()) is not None:
            data = self._notes[piece[0]].feed(piece[1])
            # A login script may have joined the streams, so both notes can come in one.
            retcodes = [code for notes in self._notes.values() for code in notes.retcodes]
            if len(retcodes) > 1 and self._last_call is None:
                self.retcode, self._last_call = retcodes[0], self._loop.time() + _STRAGGLER_SECONDS
            if data:
                return piece[0], data
        self._over = True
        for stream, notes in self._notes.items():
            if data := notes.held:
                notes.held = b""
                return stream, data
        self._settle()
        return None

    async def _next(self) -> tuple[Stream, bytes] | None:
        if self._last_call is None:
            return await self._program.read()
        with suppress(asyncio.TimeoutError):
            return await asyncio.wait_for(self._program.read(), self._last_call - self._loop.time())
        return None

    def _settle(self) -> None:
        if self.retcode is None and (self._program.retcode or 0) in range(129, 255):
            self.retcode = self._program.retcode  # a signal ended the whole group, as `kill 0` does
        if self.retcode is None:
            raise LinkLost("the connection was lost")

    def close(self) -> None:
        if self._heartbeat is not None:
            self._heartbeat.cancel()
        self._program.close()
