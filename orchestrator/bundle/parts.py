"""A bundle's bytes on disk: one file, or the parts FILE.001, FILE.002 and so on, which `cat` joins."""

import os
import re
from bisect import bisect
from contextlib import suppress
from itertools import accumulate, count, takewhile

from orchestrator.errors import UsageError

MOST_PARTS = 999


def _part(path: str, number: int) -> str:
    return f"{path}.{number:03}"


def _parts_of(path: str) -> list[str]:
    return list(takewhile(os.path.exists, (_part(path, number) for number in count(1))))


class Joined:
    """For reading. `path` is the whole file's name, or that of its first part."""

    def __init__(self, path: str) -> None:
        first = re.fullmatch(r"(.+)\.001", path)
        self.path = first[1] if first else path
        self.files = (_parts_of(self.path) if first or not os.path.exists(path) else []) or [path]
        if not all(map(os.path.isfile, self.files)):
            raise UsageError(f"{path}: {'not a regular file' if os.path.exists(path) else 'there is no such file'}")
        self._starts = [0, *accumulate(map(os.path.getsize, self.files))]
        self.size = self._starts[-1]

    @property
    def next_part(self) -> str | None:
        return None if self.files == [self.path] else _part(self.path, len(self.files) + 1)

    def read(self, offset: int, size: int) -> bytes:
        """Less than `size` only at the end."""
        pieces = []
        while size > 0 and offset < self.size:
            number = bisect(self._starts, offset) - 1
            with open(self.files[number], "rb", 0) as file:
                piece = os.pread(file.fileno(), size, offset - self._starts[number])
            if not piece:
                break
            pieces.append(piece)
            offset, size = offset + len(piece), size - len(piece)
        return b"".join(pieces)


class Output:
    """For writing, at any offset. The files get their names when the `with` block ends well, and go otherwise."""

    def __init__(self, path: str, part_size: int | None, mode: int) -> None:
        self._path = path
        self._part_size = part_size
        self._mode = mode
        self._drafts: dict[int, str] = {}
        self.files: list[str] = []

    def __enter__(self) -> "Output":
        return self

    def write(self, offset: int, data: bytes | bytearray) -> None:
        rest, limit = memoryview(data), self._part_size or 1 << 62
        while rest:
            number, inside = divmod(offset, limit)
            file = os.open(self._draft(number), os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, self._mode)
            try:
                written = os.pwrite(file, rest[: limit - inside], inside)
            finally:
                os.close(file)
            offset, rest = offset + written, rest[written:]

    def _draft(self, number: int) -> str:
        if number >= MOST_PARTS:
            raise UsageError(f"--split: the bundle would have more than {MOST_PARTS} parts")
        if number not in self._drafts:
            self._drafts[number] = f"{self._path}.{os.urandom(4).hex()}.unfinished"
        return self._drafts[number]

    def __exit__(self, error: object, *_: object) -> None:
        try:
            if error is None:
                self._publish()
        finally:
            for draft in self._drafts.values():
                with suppress(FileNotFoundError):
                    os.unlink(draft)

    def _publish(self) -> None:
        """What an earlier bundle left under the same name must not be taken for a part of this one."""
        split = self._part_size is not None
        self.files = [_part(self._path, number + 1) for number in sorted(self._drafts)] if split else [self._path]
        earlier = [self._path] * os.path.isfile(self._path) + (_parts_of(self._path) if split else [])
        for stale in set(earlier) - set(self.files):
            os.unlink(stale)
        for number, name in enumerate(self.files):
            os.replace(self._drafts[number], name)
