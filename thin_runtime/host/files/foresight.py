"""The files as a dry run's earlier states would have left them: their ("path", p) effects laid over the disk."""

import os
import stat
import time

from thin_runtime.common.text import to_bytes, to_text
from thin_runtime.host.files.places import MOST_LINKS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Iterable

    from thin_runtime.common.plans import Effects

FORMATS = {"file": stat.S_IFREG, "directory": stat.S_IFDIR, "link": stat.S_IFLNK}
_ON_DISK = object()


class Foreseen:
    """One path. `disk` is where its content or children are now, if they exist already; `mode` includes the format."""

    def __init__(self, mode: int, uid: int, gid: int, size: int = 0, disk: "str | None" = None) -> None:
        self.mode = mode
        self.uid = uid
        self.gid = gid
        self.size = size
        self.disk = disk
        self.target = ""
        self.pieces: "Callable[[], Iterable[bytes]] | None" = None
        self.secret = False
        self.vague = False  # a state would make it, but does not say with what in it
        self.actual: "os.stat_result | None" = None

    @classmethod
    def on_disk(cls, path: str) -> "Foreseen | None":
        try:
            status = os.lstat(to_bytes(path))
        except (FileNotFoundError, NotADirectoryError):
            return None
        found = cls(status.st_mode, status.st_uid, status.st_gid, status.st_size, path)
        found.actual = status
        if stat.S_ISLNK(status.st_mode):
            found.target = to_text(os.readlink(to_bytes(path)))
        return found

    def altered(self, mode: "int | None", uid: "int | None", gid: "int | None") -> "Foreseen":
        other = Foreseen(0, 0, 0)
        vars(other).update(vars(self))
        other.mode = self.mode if mode is None else stat.S_IFMT(self.mode) | mode
        other.uid = self.uid if uid is None else uid
        other.gid = self.gid if gid is None else gid
        return other

    def status(self) -> os.stat_result:
        actual = self.actual
        if actual and (self.mode, self.uid, self.gid) == (actual.st_mode, actual.st_uid, actual.st_gid):
            return actual
        identity = tuple(actual)[1:4] if actual else (id(self), 0, 1)
        times = tuple(actual)[7:10] if actual else (int(time.time()),) * 3
        return os.stat_result((self.mode, *identity, self.uid, self.gid, self.size, *times))


def _entry(pending: "Effects", path: str, disk: "str | None") -> "Foreseen | None":
    effect = pending.get(("path", path), _ON_DISK)
    if effect is None or isinstance(effect, Foreseen):
        return effect
    found = None if disk is None else Foreseen.on_disk(disk)
    if effect is _ON_DISK:
        return found
    if found is None:  # True, or the name of a kind
        kind = effect if effect == "file" else "directory"
        found = Foreseen(FORMATS[kind] | (0o644 if kind == "file" else 0o755), os.geteuid(), os.getegid())
    found.vague = True
    return found


def look(pending: "Effects", path: str, follow: bool) -> "tuple[str, Foreseen | None]":
    """The path without links, and what would be there."""
    names = (path if path[:1] == "/" else f"{os.getcwd()}/{path}").split("/")[::-1]
    root = Foreseen.on_disk("/")
    trail: "list[tuple[str, Foreseen | None]]" = []
    links = 0
    while names:
        name = names.pop()
        if name == "..":
            del trail[-1:]
        elif name not in ("", "."):
            above, folder = trail[-1] if trail else ("", root)
            disk = None if folder is None or folder.disk is None else f"{folder.disk.rstrip('/')}/{name}"
            entry = _entry(pending, f"{above}/{name}", disk)
            if entry is not None and entry.target and (follow or any(names)) and links < MOST_LINKS:
                links += 1
                names += entry.target.split("/")[::-1]
                trail = [] if entry.target[0] == "/" else trail
            else:
                trail.append((f"{above}/{name}", entry))
    return trail[-1] if trail else ("/", root)


def pending_below(pending: "Effects", folder: str) -> "list[str]":
    prefix = folder.rstrip("/") + "/"
    return [path for kind, path in pending if kind == "path" and path.startswith(prefix)]


class Forecast:
    """Makes the `effects` of a change to files."""

    def __init__(self, pending: "Effects") -> None:
        self._pending = pending

    def made(
        self, path: str, kind: str, mode: int, uid: "int | None", gid: "int | None", follow: bool = False
    ) -> "tuple[tuple[str, str], Foreseen]":
        real, old = look(self._pending, path, follow)
        kept = old if old is not None and stat.S_IFMT(old.mode) == FORMATS[kind] else None
        owner = (kept.uid, kept.gid) if kept else (os.geteuid(), os.getegid())
        return ("path", real), Foreseen(FORMATS[kind] | mode, *owner).altered(None, uid, gid)

    def file(
        self,
        path: str,
        pieces: "Callable[[], Iterable[bytes]]",
        size: int,
        mode: int,
        uid: "int | None" = None,
        gid: "int | None" = None,
        follow: bool = True,
        secret: bool = False,
    ) -> "Effects":
        key, entry = self.made(path, "file", mode, uid, gid, follow)
        entry.pieces, entry.size, entry.secret = pieces, size, secret
        return {key: entry}

    def directory(self, path: str, mode: int = 0o755, uid: "int | None" = None, gid: "int | None" = None) -> "Effects":
        """A new, empty one."""
        key, entry = self.made(path, "directory", mode, uid, gid)
        return {key: entry}

    def link(self, path: str, target: str, uid: "int | None" = None, gid: "int | None" = None) -> "Effects":
        key, entry = self.made(path, "link", 0o777, uid, gid)
        entry.target = target
        return {key: entry}

    def access(self, path: str, mode: "int | None", uid: "int | None", gid: "int | None", follow: bool) -> "Effects":
        real, old = look(self._pending, path, follow)
        return {("path", real): old and old.altered(mode, uid, gid)}

    def removal(self, path: str) -> "Effects":
        real, old = look(self._pending, path, False)
        below = pending_below(self._pending, real) if old is not None and stat.S_ISDIR(old.mode) else []
        return {("path", each): None for each in (real, *below)}

    def copy(
        self,
        path: str,
        source: str,
        mode: "int | None" = None,
        uid: "int | None" = None,
        gid: "int | None" = None,
        follow: bool = False,
    ) -> "Effects":
        real = look(self._pending, path, False)[0]
        origin, entry = look(self._pending, source, follow)
        effects = {**self.removal(path), ("path", real): entry and entry.altered(mode, uid, gid)}
        for each in pending_below(self._pending, origin):
            effects["path", real + each[len(origin) :]] = self._pending["path", each]
        return effects
