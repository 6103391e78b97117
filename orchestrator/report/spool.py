"""Keeps the parts of a report until the run ends, in little memory."""

import os
from typing import BinaryIO

_IN_MEMORY = 4 << 20

Ticket = str | tuple[int, int]


class Spool:
    """Past a few megabytes, text goes to a private file that has no name. Without room for one, it stays in memory."""

    def __init__(self) -> None:
        self._held = 0
        self._file: BinaryIO | None = None
        self._end = 0

    def put(self, text: str) -> Ticket:
        self._held += len(text)
        if self._held <= _IN_MEMORY:
            return text
        data = text.encode(errors="surrogatepass")
        try:
            if os.pwrite(self._descriptor(), data, self._end) < len(data):
                return text
        except OSError:
            return text
        self._end += len(data)
        return self._end - len(data), len(data)

    def get(self, ticket: Ticket) -> str:
        if isinstance(ticket, str):
            return ticket
        start, size = ticket
        return os.pread(self._descriptor(), size, start).decode(errors="surrogatepass")

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _descriptor(self) -> int:
        if self._file is None:
            import tempfile

            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        return self._file.fileno()
