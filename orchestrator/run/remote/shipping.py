"""The controller's files that a job reads, for workers that do not have them."""

import os
import stat
import zlib
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from orchestrator.errors import UsageError
from orchestrator.fileserver.spec import Roots, TreeSpec
from orchestrator.fileserver.tree import UNSERVED

T = TypeVar("T")
MOST_BYTES = 256 << 20


class Entry(NamedTuple):
    """`content` is a file's compressed bytes or a link's target. A folder comes before what it holds."""

    name: str
    mode: int
    content: bytes = b""


Shipment = dict[str, list[Entry]]  # by the path on the controller


def _parts(value: Any) -> dict[str, Any]:
    held = {each.name: getattr(value, each.name) for each in fields(value)} if is_dataclass(value) else {}
    return {name: part for name, part in held.items() if is_dataclass(part)}


def tree_of(job: object) -> TreeSpec | None:
    return job if isinstance(job, TreeSpec) else next(filter(None, map(tree_of, _parts(job).values())), None)


def _relocated(value: Any, moved: Callable[[str, bool], str]) -> Any:
    """A job with `moved(path, whether it is a tree's root)` for each path that it reads."""
    from orchestrator.run.command import Input
    from orchestrator.run.transfer.copy import CopyJob

    def roots(given: Roots) -> Roots:
        return {name: tuple(Path(moved(str(root), True)) for root in paths) for name, paths in given.items()}

    if isinstance(value, TreeSpec):
        return replace(value, states=roots(value.states), pillar=roots(value.pillar))
    if isinstance(value, CopyJob):
        return replace(value, source=moved(value.source, False))
    if isinstance(value, Input):
        return replace(value, path=value.path and moved(value.path, False))
    return replace(value, **{name: _relocated(part, moved) for name, part in _parts(value).items()})


class _Packer:
    def __init__(self) -> None:
        self.shipment: Shipment = {}
        self._room = MOST_BYTES

    def add(self, path: str, is_tree: bool) -> str:
        if path not in self.shipment:
            root = os.path.realpath(path)
            self.shipment[path] = list(self._entries(root, "", root if is_tree else None, ()))
        return path

    def _entries(self, path: str, name: str, tree: str | None, above: tuple[str, ...]) -> Iterator[Entry]:
        if os.path.islink(path) and not (tree and _leads_out(path, tree)):
            yield Entry(name, stat.S_IFLNK, os.readlink(os.fsencode(path)))
            return
        status = os.stat(path)
        if stat.S_ISREG(status.st_mode):
            self._room -= status.st_size
            if self._room < 0:
                raise UsageError(f"{path}: at most {MOST_BYTES >> 20} MiB of files can be sent to a cluster")
            yield Entry(name, status.st_mode, zlib.compress(Path(path).read_bytes(), 1))
        elif stat.S_ISDIR(status.st_mode) and (real := os.path.realpath(path)) not in above:
            yield Entry(name, status.st_mode)
            for inner in os.listdir(path):
                if not (tree and inner in UNSERVED):
                    yield from self._entries(f"{path}/{inner}", f"{name}/{inner}", tree, (*above, real))


def _leads_out(link: str, tree: str) -> bool:
    """A worker would not find what such a link names, so that is sent in its place."""
    named = os.readlink(link)
    inside = not os.path.isabs(named) and Path(os.path.normpath(f"{link}/../{named}")).is_relative_to(tree)
    return not inside and os.path.exists(link)


def pack(job: object) -> Shipment:
    """Raises UsageError."""
    packer = _Packer()
    try:
        _relocated(job, packer.add)
    except OSError as error:
        raise UsageError(f"{error.filename} cannot be sent to the cluster: {error.strerror}") from None
    return packer.shipment


def unpack(job: T, shipment: Shipment, folder: str) -> tuple[T, dict[str, str]]:
    """Gives the job that reads from `folder`, and the controller's path for each path in there."""
    places = {}
    for number, (path, entries) in enumerate(shipment.items()):
        os.mkdir(f"{folder}/{number}")
        last = os.path.basename(path.rstrip("/"))  # `copy` goes by it
        places[path] = f"{folder}/{number}/{'.' if last in ('', '..') else last}"
        for entry in entries:
            _write(places[path] + entry.name, entry)
    moved: T = _relocated(job, lambda path, _: places[path])
    return moved, {os.path.normpath(here): path for path, here in places.items()}


def _write(path: str, entry: Entry) -> None:
    if stat.S_ISLNK(entry.mode):
        os.symlink(entry.content, path)
    elif stat.S_ISDIR(entry.mode):
        os.makedirs(path, exist_ok=True)
        os.chmod(path, entry.mode & 0o777 | 0o700)
    else:
        Path(path).write_bytes(zlib.decompress(entry.content))
        os.chmod(path, stat.S_IMODE(entry.mode))
