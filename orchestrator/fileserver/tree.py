"""The files of one environment: several roots laid over each other."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import filter as matching
from functools import cached_property
from pathlib import Path

from orchestrator.errors import Problem, TreeError
from orchestrator.fileserver.spec import Roots

_UNSERVED = {".git", ".hg", ".svn", "__pycache__"}


def is_glob(text: str) -> bool:
    return any(character in text for character in "*?[")


class Tree:
    """Paths are relative and use `/`. What is read is kept, so that every host of a run sees the same files."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self.roots = tuple(roots)
        self._found: dict[str, Path | None] = {}
        self._texts: dict[str, str] = {}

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

    def files(self, folder: str = "") -> list[str]:
        """Every file below `folder`, sorted."""
        if self.find(folder) is None:
            return []
        return sorted({path for root in self.roots for path in _walk(root, folder.strip("/"), frozenset())})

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


def _walk(root: Path, folder: str, above: frozenset[tuple[int, int]]) -> Iterator[str]:
    """Links are followed, but not round in a circle."""
    try:
        status = os.stat(root / folder)
        entries = list(os.scandir(root / folder))
    except (FileNotFoundError, NotADirectoryError):
        return
    identity = status.st_dev, status.st_ino
    for entry in entries if identity not in above else ():
        path = f"{folder}/{entry.name}" if folder else entry.name
        if entry.is_file():
            yield path
        elif entry.is_dir() and entry.name not in _UNSERVED:
            yield from _walk(root, path, above | {identity})


class Environments:
    """A tree for each environment."""

    def __init__(self, roots: Roots) -> None:
        self.trees = {name: Tree(paths) for name, paths in roots.items()}

    def __getitem__(self, name: str) -> Tree:
        """An environment that is not configured has no files."""
        return self.trees.get(name) or Tree(())
