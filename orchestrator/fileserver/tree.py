"""The files of one environment: several roots laid over each other."""

import asyncio
import os
import stat
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import filter as matching
from functools import cached_property
from hashlib import sha256
from itertools import islice
from pathlib import Path

from orchestrator.bridge import wait_for
from orchestrator.errors import Problem, TreeError
from orchestrator.fileserver.spec import Roots

UNSERVED = {".git", ".hg", ".svn", "__pycache__"}
_HASHED_IN_A_THREAD = 4 << 20
_AHEAD_FILES, _AHEAD_BYTES, _AHEAD_EACH = 10_000, 16 << 20, 1 << 20


@dataclass(frozen=True, slots=True)
class Fingerprint:
    location: str
    size: int
    digest: str
    mode: int


@dataclass(slots=True)
class Listing:
    """What a folder holds at any depth, by sorted paths inside it. `links` give their targets."""

    files: dict[str, str] = field(default_factory=dict)  # and where each is on the disk
    folders: list[str] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict)


def is_glob(text: str) -> bool:
    return any(character in text for character in "*?[")


class Tree:
    """Paths are relative and use `/`. What is read is kept, so that every host of a run sees the same files."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self.roots = tuple(roots)
        self._found: dict[str, Path | None] = {}
        self._texts: dict[str, str] = {}
        self._binary: dict[str, bool] = {}
        self._listings: dict[tuple[str, bool], Listing] = {}
        self._listed: dict[str, str] = {}  # where the files of those listings are
        self._fingerprints: dict[str, Fingerprint] = {}
        self._hashing: dict[str, asyncio.Future[Fingerprint]] = {}

    def find(self, path: str) -> Path | None:
        """The file or folder at `path`; None if there is none, or the path leads out of the roots."""
        if path not in self._found:
            inner = os.path.normpath(path.lstrip("/"))
            inside = inner != ".." and not inner.startswith("../") and "\0" not in inner
            places = (root / inner for root in self.roots if inside)
            self._found[path] = next((place for place in places if os.path.exists(place)), None)
        return self._found[path]

    def is_file(self, path: str) -> bool:
        return path in self._texts or ((found := self.find(path)) is not None and found.is_file())

    def shown(self, path: str) -> str:
        """The name of the file in messages."""
        return str(self.find(path) or path)

    def text(self, path: str) -> str:
        """Line ends are kept as they are."""
        if path not in self._texts:
            found = self.find(path)
            if found is None:
                raise TreeError(Problem(f"there is no file {path}"))
            try:
                self._texts[path] = found.read_bytes().decode("utf-8-sig")
            except OSError as error:
                raise TreeError(Problem(error.strerror or str(error), str(found))) from None
            except UnicodeDecodeError as error:
                line = error.object.count(b"\n", 0, error.start) + 1
                raise TreeError(Problem("the file is not UTF-8; save it in that encoding", str(found), line)) from None
        return self._texts[path]

    def is_binary(self, path: str) -> bool:
        """Whether a file is no template: it has a zero byte near its start, or is not UTF-8 and has no Jinja."""
        if path not in self._binary:
            try:
                with open(self.shown(path), "rb") as file:
                    start = file.read(8192)
                    self._binary[path] = b"\0" in start or _is_foreign_text(start + file.read())
            except OSError:
                return False  # reading it as text will say why
        return self._binary[path]

    def files(self, folder: str = "") -> list[str]:
        """Every file below `folder`, sorted."""
        return [f"{folder.strip('/')}/{inner}".lstrip("/") for inner in self.listing(folder).files]

    def listing(self, folder: str, keep_links: bool = False) -> Listing:
        """Links are followed, unless they are kept."""
        if (folder, keep_links) not in self._listings:
            found = Listing()
            for root in reversed(self.roots) if self.find(folder) else ():
                _walk(os.path.join(root, folder.strip("/")), "", keep_links, frozenset(), found)
            self._listed.update((f"{folder}/{inner}", location) for inner, location in found.files.items())
            self._listings[folder, keep_links] = Listing(
                dict(sorted(found.files.items())), sorted(set(found.folders)), dict(sorted(found.links.items()))
            )
        return self._listings[folder, keep_links]

    def fingerprint(self, path: str) -> Fingerprint:
        """Of a file that exists. Only under `bridged`: other hosts go on while a large one is read. Raises OSError."""
        if path not in self._fingerprints:
            location = self._listed.get(path) or str(self.find(path))
            status = os.stat(location)
            if status.st_size < _HASHED_IN_A_THREAD:
                self._fingerprints[path] = _fingerprint(location, status)
            else:
                if path not in self._hashing:
                    self._hashing[path] = asyncio.ensure_future(asyncio.to_thread(_fingerprint, location, status))
                self._fingerprints[path] = wait_for(asyncio.shield(self._hashing[path]))
        return self._fingerprints[path]

    def read_ahead(self) -> None:
        """Read now what would be read on demand: SLS files, then other small files, nearest first and within limits."""
        paths = sorted(islice(self._nearest_files(), _AHEAD_FILES), key=lambda path: not path.endswith(".sls"))
        room = _AHEAD_BYTES
        for path in paths:
            with suppress(OSError, TreeError):  # it is reported if a host needs the file
                size = os.stat(self.shown(path)).st_size
                if self.is_file(path) and size <= min(room, _AHEAD_EACH):
                    room -= size
                    self.fingerprint(path)
                    self.text(path)

    def _nearest_files(self) -> Iterator[str]:
        folders = deque((root, "") for root in self.roots)
        while folders:
            root, prefix = folders.popleft()
            with suppress(OSError), os.scandir(root / prefix) as entries:
                for entry in entries:
                    if not entry.is_dir(follow_symlinks=False):
                        yield prefix + entry.name
                    elif entry.name not in UNSERVED:
                        folders.append((root, f"{prefix}{entry.name}/"))

    def sls_path(self, name: str) -> str | None:
        stem = name.replace(".", "/")
        return next((path for path in (f"{stem}.sls", f"{stem}/init.sls") if self.is_file(path)), None)

    @cached_property
    def sls_names(self) -> list[str]:
        stems = (path[:-4].removesuffix("/init") for path in self.files() if path.endswith(".sls"))
        return sorted({stem.replace("/", ".") for stem in stems if "." not in stem})

    def sls_matching(self, pattern: str) -> list[str]:
        if is_glob(pattern):
            return matching(self.sls_names, pattern)
        return [pattern] if self.sls_path(pattern) else []


def _is_foreign_text(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() != data and not any(mark in data for mark in (b"{{", b"{%"))


def _fingerprint(location: str, status: os.stat_result) -> Fingerprint:
    checksum, size = sha256(), 0
    file = os.open(location, os.O_RDONLY)
    try:
        while piece := os.read(file, min(status.st_size + 4096, 1 << 20)):
            checksum.update(piece)
            size += len(piece)
    finally:
        os.close(file)
    return Fingerprint(location, size, checksum.hexdigest(), stat.S_IMODE(status.st_mode))


def _walk(location: str, prefix: str, keep_links: bool, above: frozenset[tuple[int, int]], found: Listing) -> None:
    """Links are not followed round in a circle. What is found replaces what a lesser root had."""
    try:
        status = os.stat(location)
        entries = list(os.scandir(location))
    except (FileNotFoundError, NotADirectoryError):
        return
    identity = status.st_dev, status.st_ino
    for entry in entries if identity not in above else ():
        path = prefix + entry.name
        found.links.pop(path, None)
        if keep_links and entry.is_symlink():
            found.files.pop(path, None)
            found.links[path] = os.readlink(entry.path)
        elif os.path.isfile(entry) if entry.is_symlink() else entry.is_file():  # a link may loop
            found.files[path] = entry.path
        elif entry.name not in UNSERVED and os.path.isdir(entry):
            found.files.pop(path, None)
            found.folders.append(path)
            _walk(entry.path, f"{path}/", keep_links, above | {identity}, found)


class Environments:
    """A tree for each environment."""

    def __init__(self, roots: Roots) -> None:
        self.trees = {name: Tree(paths) for name, paths in roots.items()}

    def __getitem__(self, name: str) -> Tree:
        """An environment that is not configured has no files."""
        return self.trees.get(name) or Tree(())
