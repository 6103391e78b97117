"""The files of a tree's roots, listed for a bundle."""

import os
import stat
from collections.abc import Collection, Iterator
from pathlib import Path
from urllib.parse import quote

from orchestrator.bundle.private import Node
from orchestrator.fileserver.spec import Roots
from orchestrator.streams import measured

_NOT_OF_THE_TREE = {".git", ".hg", ".svn", "__pycache__"}
LARGE = 16 << 10  # from this size on a file of states is a blob, which an update can leave out


def names_of(kind: str, roots: Roots) -> dict[str, list[str]]:
    """Where the roots are in a bundle: `states/base`, and `states/base~2` for the second of that environment."""
    return {
        saltenv: [f"{kind}/{quote(saltenv, safe='')}" + f"~{number + 1}" * bool(number) for number in range(len(paths))]
        for saltenv, paths in roots.items()
    }


class Walker:
    """`skipped` and `secret` are real paths: of files that must stay out, and of those that must stay in memory."""

    def __init__(self, skipped: Collection[str], secret: Collection[str]) -> None:
        self._skipped = skipped
        self._secret = tuple(f"{path}/" for path in secret)

    def is_secret(self, location: str) -> bool:
        return f"{os.path.realpath(location)}/".startswith(self._secret)

    def nodes(self, kind: str, roots: Roots) -> Iterator[Node]:
        yield Node(kind, "folder")
        for saltenv, names in names_of(kind, roots).items():
            for name, root in zip(names, roots[saltenv], strict=True):
                yield from self._folder(name, root, root.resolve(), frozenset())

    def _folder(self, name: str, folder: Path, root: Path, above: frozenset[Path]) -> Iterator[Node]:
        yield Node(name, "folder")
        above |= {folder.resolve()}
        for path in sorted(folder.iterdir()):
            inner, real = f"{name}/{path.name}", Path(os.path.realpath(path))
            if str(real) in self._skipped or (path.name in _NOT_OF_THE_TREE and path.is_dir()):
                continue
            if path.is_symlink() and (real in above or not path.exists() or _stays_inside(path, root)):
                yield Node(inner, "link", target=os.readlink(path))
            elif path.is_dir():  # what a link leads to outside the root is not at the site, so it is taken along
                yield from self._folder(inner, path, real if path.is_symlink() else root, above)
            elif path.is_file():
                yield self._file(inner, str(path))

    def _file(self, name: str, location: str) -> Node:
        size, digest = measured(location)
        large = size >= LARGE and not self.is_secret(location) and not name.startswith("pillar/")
        return Node(name, "file", stat.S_IMODE(os.stat(location).st_mode), location, "", size, digest, large)


def _stays_inside(link: Path, root: Path) -> bool:
    """Whether the link leads to the same place once the root has moved."""
    target = os.path.normpath(link.parent.resolve().relative_to(root) / os.readlink(link))
    return not (target.startswith(("/", "../")) or target == "..") and link.resolve().is_relative_to(root)
