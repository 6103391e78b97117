"""Starts worker processes.

The caller may have threads, so it is never forked. One fresh Python loads all that a visit needs, and forks the rest.
Not multiprocessing: that would run an API user's main script again.
"""

import asyncio
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress

from orchestrator.run.remote.messages import Line

_START = "import sys; sys.path[:] = sys.argv[2:]; from orchestrator.run.remote.worker import main; main(sys.argv[1])"
_EXIT_SECONDS = 3


class Processes:
    """A worker for each line. The first line must carry the briefing. A worker exits when its line ends."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self._lines = lines
        self._first: subprocess.Popen[bytes] | None = None

    async def start(self) -> None:
        """Raises OSError."""
        with ExitStack() as theirs, ExitStack() as ours:
            pairs = [socket.socketpair() for _ in self._lines]
            for near, far in pairs:
                ours.enter_context(near)
                theirs.enter_context(far)
            numbers = [far.fileno() for _, far in pairs]
            self._first = subprocess.Popen(
                [sys.executable or "", "-c", _START, ",".join(map(str, numbers)), *map(os.path.abspath, sys.path)],
                stdin=subprocess.DEVNULL,
                pass_fds=numbers,
                start_new_session=True,  # a terminal's Ctrl-C is for the controller alone
            )
            ours.pop_all()
        for line, (near, _) in zip(self._lines, pairs, strict=True):
            await asyncio.get_running_loop().create_unix_connection(lambda line=line: line, sock=near)  # type: ignore[misc]

    async def close(self) -> None:
        for line in self._lines:
            line.close()
        if self._first is None:
            return
        for _ in range(_EXIT_SECONDS * 200):
            await asyncio.sleep(0.005)
            if self._first.poll() is not None:
                break
        if self._first.returncode != 0:  # or it has seen the others end
            with suppress(OSError):
                os.killpg(self._first.pid, signal.SIGKILL)
            self._first.poll()
