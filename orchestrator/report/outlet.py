"""Standard output and error, whose readers may stall or go away without harming a run."""

import os
import select
import sys
import threading
from collections.abc import Callable, Iterable
from typing import TextIO

from orchestrator.report.printable import printable

_PIECE = 1 << 16
_BACKLOG = 16 << 20


class Outlet:
    """Writing never raises. Once it has failed, the rest is dropped."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream
        self.gone = stream is None
        self.is_terminal = stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"

    def write(self, text: str) -> None:
        if self._stream is None or self.gone:
            return
        try:
            self._stream.flush()
            _write_all(self._stream.fileno(), text.encode(self._stream.encoding, "backslashreplace"))
        except OSError as error:
            self.gone = True
            if not isinstance(error, BrokenPipeError) and self._stream is not sys.stderr:
                warn(f"the report could not be written: {error.strerror}")

    def write_all(self, parts: Iterable[str]) -> None:
        """Many small parts, in few system calls."""
        held, size = [], 0
        for part in parts:
            held.append(part)
            size += len(part)
            if size >= _PIECE:
                self.write("".join(held))
                held, size = [], 0
            if self.gone:
                return
        self.write("".join(held))


def _write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:  # another program made the pipe or terminal non-blocking
            select.select([], [descriptor], [])


class Relay:
    """Writes from a thread, so that a pager or a paused terminal does not stop the heartbeats to the hosts.

    Only a reader that falls far behind slows the run.
    """

    def __init__(self, on_gone: Callable[[], None] | None = None) -> None:
        self._on_gone = on_gone
        self._waiting: list[tuple[Outlet, list[str]]] = []
        self._size = 0
        self._closing = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._drain, name="orch-output", daemon=True)
        self._thread.start()

    def write(self, outlet: Outlet, text: str) -> None:
        with self._changed:
            while self._size > _BACKLOG:
                self._changed.wait()
            if not self._waiting or self._waiting[-1][0] is not outlet:
                self._waiting.append((outlet, []))
                self._changed.notify_all()
            self._waiting[-1][1].append(text)
            self._size += len(text)

    def close(self) -> None:
        """Waits until all is written."""
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._thread.join()

    def _drain(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closing)
                taken, self._waiting, self._size = self._waiting, [], 0
                self._changed.notify_all()
            if not taken:
                return
            for outlet, texts in taken:
                outlet.write("".join(texts))
                with self._changed:
                    if outlet.gone and self._on_gone and not self._closing:
                        self._on_gone()
                        self._on_gone = None


def warn(text: str) -> None:
    Outlet(sys.stderr).write(f"orch: {printable(text)}\n")
