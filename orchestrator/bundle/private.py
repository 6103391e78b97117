"""The member that is only ever unpacked in memory: the site's settings, the pillar, and the small files of the tree."""

import io
import os
import tarfile
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgpack

from orchestrator.compiler.compile import Selection
from orchestrator.errors import UsageError
from orchestrator.inventory.target import Target

_SETTINGS = "site.msgpack"


@dataclass(frozen=True, slots=True)
class Node:
    """A folder, a link to `target`, or a file that is at `location`. A `large` file travels as a blob."""

    path: str
    kind: str
    mode: int = 0o700
    location: str = ""
    target: str = ""
    size: int = 0
    sha256: str = ""
    large: bool = False


@dataclass(frozen=True, slots=True)
class SiteSettings:
    """`states` and `pillar` give each environment's roots, as paths in the member. `large` is (path, mode, hash)."""

    inventory: list[dict[str, Any]]
    chosen: list[str]
    selection: dict[str, Any]
    states: dict[str, list[str]]
    pillar: dict[str, list[str]]
    overrides: Mapping[str, Any]
    saltenv: str | None
    options: Mapping[str, Any]
    large: list[tuple[str, int, str]]
    downloads: list[dict[str, Any]]

    def targets(self) -> tuple[Target, ...]:
        return tuple(Target(**{key: _frozen(value) for key, value in each.items()}) for each in self.inventory)

    def chosen_states(self) -> Selection:
        return Selection(**{key: _frozen(value) for key, value in self.selection.items()})


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def packed_data(value: Any) -> bytes:
    """MessagePack, unlike JSON, keeps bytes and numeric keys."""
    try:
        data: bytes = msgpack.packb(value, unicode_errors="surrogateescape")
    except (TypeError, ValueError, OverflowError) as error:
        raise UsageError(f"the inventory, --set or --option holds a value that cannot be bundled: {error}") from None
    return data


def pack(settings: SiteSettings, nodes: Iterable[Node]) -> bytes:
    data, packed = packed_data(asdict(settings)), io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=6) as archive:
        archive.addfile(_info(Node(_SETTINGS, "file", 0o600, size=len(data))), io.BytesIO(data))
        for node in nodes:
            if node.kind != "file":
                archive.addfile(_info(node))
            elif not node.large:
                archive.addfile(_info(node), io.BytesIO(_unchanged(node)))
    return packed.getvalue()


def _unchanged(node: Node) -> bytes:
    data = Path(node.location).read_bytes()
    if sha256(data).hexdigest() != node.sha256:
        raise UsageError(f"{node.location} changed while it was bundled")
    return data


def _info(node: Node) -> tarfile.TarInfo:
    info = tarfile.TarInfo(node.path)
    info.type = {"file": tarfile.REGTYPE, "folder": tarfile.DIRTYPE, "link": tarfile.SYMTYPE}[node.kind]
    info.mode, info.size, info.linkname = node.mode, node.size, node.target
    return info


def inside(folder: Path, name: str) -> Path:
    """The place of a member's file, which nothing may lead out of the folder."""
    path = folder / name
    if name.startswith("/") or ".." in path.parts or os.path.realpath(path.parent) != str(path.parent):
        raise UsageError(f"the bundle names a path outside its own folder: {name}")
    return path


def unpack(data: bytes, memory: Path, disk: Path) -> SiteSettings:
    """Files go to `memory`. Folders and links go to `disk` as well, where the large files will be laid beside them."""
    with tarfile.open(fileobj=io.BytesIO(data), mode="r|gz") as archive:
        for info in archive:
            for path in (inside(folder, info.name) for folder in ([memory] if info.isfile() else [memory, disk])):
                if info.isdir():
                    path.mkdir(0o700)
                elif info.issym():
                    path.symlink_to(info.linkname)
                elif content := archive.extractfile(info):
                    with open(path, "xb") as file:
                        file.write(content.read())
                    path.chmod(info.mode | 0o400)
    settings = (memory / _SETTINGS).read_bytes()
    return SiteSettings(**msgpack.unpackb(settings, strict_map_key=False, unicode_errors="surrogateescape"))
