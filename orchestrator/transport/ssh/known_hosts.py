"""A known_hosts file, indexed so that its size does not show in the time for a host that it lists."""

import hmac
import os
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

from orchestrator.transport.ssh.patterns import PatternIndex, matches


class Entry(NamedTuple):
    hosts: str
    kind: str  # such as ssh-ed25519
    key: str  # in base64
    path: str
    line: int

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"

    def lists(self, name: str) -> bool:
        if not self.hosts.startswith("|1|"):
            return matches(name, self.hosts.lower().split(","))
        try:
            return self.hosts == _hashed(name, b64decode(self.hosts[3:31]))
        except ValueError:
            return False


def _hashed(name: str, salt: bytes) -> str:
    return f"|1|{b64encode(salt).decode()}|{b64encode(hmac.digest(salt, os.fsencode(name), 'sha1')).decode()}"


class _HashedLines:
    """Each has a salt of its own, so they can only be tried in turn.

    A fleet's lines were mostly added together, so a search spreads out from the last one that was found.
    """

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self._last: int | None = None

    def find(self, name: str) -> Iterator[Entry]:
        start = len(self.entries) if self._last is None else self._last
        for at in chain.from_iterable(zip_longest(range(start, len(self.entries)), range(start - 1, -1, -1))):
            if at is not None and self.entries[at].lists(name):
                self._last = at
                yield self.entries[at]


class KnownHosts:
    """A file that is missing is empty, and a line that is damaged matches nothing, as in OpenSSH."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.hashed_kinds: set[str] = set()
        self._marked: defaultdict[str, list[Entry]] = defaultdict(list)
        self._plain: list[Entry] = []
        self._by_name = PatternIndex()
        self._hashed = _HashedLines()
        self._hashed_by_key: defaultdict[str, _HashedLines] = defaultdict(_HashedLines)
        try:
            with open(path, errors="replace") as file:
                for number, line in enumerate(file, 1):
                    self._index(line, number)
        except OSError:
            pass

    def _index(self, line: str, number: int) -> None:
        words = line.split(None, 4)
        marker = words.pop(0) if words and words[0].startswith("@") else ""
        if len(words) < 3 or words[0].startswith("#"):
            return
        entry = Entry(words[0], words[1], words[2], self.path, number)
        if marker:
            self._marked[marker].append(entry)
        elif entry.hosts.startswith("|"):
            self.hashed_kinds.add(entry.kind)
            self._hashed.entries.append(entry)
            self._hashed_by_key[entry.key].entries.append(entry)
        else:
            self._by_name.add(entry.hosts.lower().split(","), len(self._plain))
            self._plain.append(entry)

    def marked(self, marker: str, name: str) -> list[Entry]:
        """The `@cert-authority` or `@revoked` lines for a host."""
        return [entry for entry in self._marked[marker] if entry.lists(name)]

    def plain(self, name: str) -> list[Entry]:
        return [self._plain[at] for at in sorted(self._by_name.candidates(name)) if self._plain[at].lists(name)]

    def hashed(self, name: str) -> Iterator[Entry]:
        """Slow to exhaust."""
        return self._hashed.find(name)

    def has(self, name: str, key: str) -> bool:
        if key in self._hashed_by_key and any(self._hashed_by_key[key].find(name)):
            return True
        return any(entry.key == key for entry in self.plain(name))

    def add(self, name: str, kind: str, key: str, hashed: bool) -> None:
        """One appending write, so that runs beside each other lose no line. Raises OSError."""
        line = f"{_hashed(name, os.urandom(20)) if hashed else name} {kind} {key}\n"
        self._index(f"{name} {kind} {key}", 0)  # by name, or each new host would try the hash of every earlier one
        os.makedirs(os.path.dirname(self.path) or ".", 0o700, exist_ok=True)
        with open(self.path, "ab+", 0) as file:
            size = os.fstat(file.fileno()).st_size
            unfinished = size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n"
            file.write(b"\n" * unfinished + os.fsencode(line))
