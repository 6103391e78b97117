"""Owners and modes as users write them."""

import stat
from zlib import crc32

from thin_runtime.common.errors import HostError, Missing
from thin_runtime.common.text import to_bytes
from thin_runtime.host.files.reader import default_mode

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    from typing import Any

    from thin_runtime.host.access import Reader

_ACCOUNT_FILES = ("/etc/passwd", "/etc/group")
_UNUSED_IDS = 0xF0000000  # from here on, they stand for accounts that a dry run would have made


def _known_ids(host: "Reader") -> "dict[tuple[str, str], int]":
    return {}


def _look_up(kind: str, name: str) -> int:
    if kind == "user":
        import pwd

        return pwd.getpwnam(name).pw_uid
    import grp

    return grp.getgrnam(name).gr_gid


def _id_of(host: "Reader", kind: str, name: "str | int | None") -> "int | None":
    if name is None or name == "":
        return None
    if isinstance(name, int) and not isinstance(name, bool) and name >= 0:
        return name
    key, known = (kind, str(name)), host.fact(_known_ids, _ACCOUNT_FILES)
    try:
        if host.pending.get(key, True) is None:
            raise KeyError(name)
        if key not in known:
            known[key] = _look_up(*key)
        return known[key]
    except KeyError:
        if key[1].isdecimal():
            return int(key[1])
        if key in host.pending and host.pending[key] is not None:
            effect = host.pending[key]
            chosen = effect.get("uid" if kind == "user" else "gid") if isinstance(effect, dict) else None
            return chosen if isinstance(chosen, int) else _UNUSED_IDS + crc32(to_bytes(key[1])) % (1 << 24)
        raise Missing(f"the {kind} {name} does not exist") from None


def uid_of(host: "Reader", user: "str | int | None") -> "int | None":
    """Raises Missing if there is no such user, and no earlier state of a dry run would make one."""
    return _id_of(host, "user", user)


def gid_of(host: "Reader", group: "str | int | None") -> "int | None":
    """Raises Missing if there is no such group, and no earlier state of a dry run would make one."""
    return _id_of(host, "group", group)


def user_name(uid: int) -> "str | int":
    import pwd

    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return uid


def group_name(gid: int) -> "str | int":
    import grp

    try:
        return grp.getgrgid(gid).gr_name
    except KeyError:
        return gid


def primary_gid(uid: int) -> "int | None":
    import pwd

    try:
        return pwd.getpwuid(uid).pw_gid
    except KeyError:
        return None


def mode_of(mode: "str | int | None") -> "int | None":
    """644, '644' and '0644' are all the octal mode."""
    if mode is None or mode == "":
        return None
    try:
        bits = int(str(mode).strip("'\""), 8)
    except ValueError:
        bits = -1
    if not 0 <= bits <= 0o7777:
        raise HostError(f"`{mode}` is not an octal mode")
    return bits


def new_mode(host: "Reader", widest: int) -> int:
    """For something new whose mode is not given: what the state's `umask`, or else the login's, leaves."""
    umask = mode_of(host.chunk.arguments.get("umask")) if host.chunk else None
    return default_mode(widest) if umask is None else widest & ~umask


class Access:
    """The owner and mode that a state wants. What is None is not its business."""

    def __init__(
        self,
        host: "Reader",
        user: "str | int | None" = None,
        group: "str | int | None" = None,
        mode: "str | int | None" = None,
    ) -> None:
        self.user = user
        self.group = group
        self.mode = mode_of(mode)
        self.uid = uid_of(host, user)
        self.gid = gid_of(host, group)

    def with_mode(self, mode: "int | None") -> "Access":
        other = Access.__new__(Access)
        vars(other).update(vars(self), mode=mode)
        return other

    def for_parents(self, dir_mode: "str | int | None") -> "Access":
        """Without `dir_mode`, whoever has any right to the file may enter its new folders."""
        if dir_mode is not None or self.mode is None:
            return self.with_mode(mode_of(dir_mode))
        return self.with_mode(self.mode & 0o777 | sum(1 << shift for shift in (0, 3, 6) if self.mode >> shift & 7))

    def differences(self, status: "os.stat_result | None") -> "dict[str, Any]":
        """In the shape of `changes`. Against None, all that is given differs."""
        changes: "dict[str, Any]" = {}
        if self.uid is not None and (status is None or status.st_uid != self.uid):
            changes["user"] = self.user
        if self.gid is not None and (status is None or status.st_gid != self.gid):
            changes["group"] = self.group
        if self.mode is not None and not (
            status and (stat.S_ISLNK(status.st_mode) or status.st_mode & 0o7777 == self.mode)
        ):
            changes["mode"] = f"{self.mode:04o}"
        return changes
