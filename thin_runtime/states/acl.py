"""States for the access control lists of files and folders."""

import stat

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Unchanged
from thin_runtime.common.registry import state
from thin_runtime.providers import acl
from thin_runtime.providers.owners import gid_of, uid_of
from thin_runtime.providers.paths import absolute
from thin_runtime.providers.settings.steps import acting

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    from typing import Callable, Iterator

    from thin_runtime.common.plans import Changes, Plan
    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.providers.acl import Entries, Key

    Edit = Callable[[Entries, os.stat_result], Entries]


class _Lists:
    """The lists of one kind, access or default, at a path and perhaps below it."""

    def __init__(self, host: "Reader", name: str, acl_type: str, recurse: bool) -> None:
        prefix, _, kind = str(acl_type).rpartition(":")
        self.kind = next((each for each in acl.UNNAMED if kind in (each, each[0])), "")
        if not self.kind or prefix not in ("", "d", "default"):
            raise HostError("`acl_type` must be user, group, mask or other, with or without `default:` before it")
        self._host = host
        self._path = absolute(name)
        self._default = bool(prefix)
        self._recurse = recurse
        status = host.files.status(self._path, follow=True)
        if status is None:
            raise host.files.absence(self._path, f"{self._path} does not exist")
        if not self._can_have_one(status):
            raise HostError(f"{self._path} is not a {'folder' if prefix else 'plain file or folder'}")
        self._status = status
        self.top = acl.read(self._path, status, self._default)

    def key(self, acl_name: "str | int | None") -> "Key":
        if acl_name in ("", None) or self.kind not in acl.NAMED:
            return acl.UNNAMED[self.kind]
        return acl.NAMED[self.kind], (uid_of if self.kind == "user" else gid_of)(self._host, acl_name) or 0

    def _can_have_one(self, status: "os.stat_result") -> bool:
        return stat.S_ISDIR(status.st_mode) or (stat.S_ISREG(status.st_mode) and not self._default)

    def _places(self) -> "Iterator[tuple[str, os.stat_result]]":
        yield self._path, self._status
        if self._recurse and stat.S_ISDIR(self._status.st_mode):
            yield from (each for each in self._host.files.walk(self._path) if self._can_have_one(each[1]))

    def plan(self, edit: "Edit", changes: "Changes", wipe: bool = False) -> "Plan":
        """With `wipe`, a list that differs loses its other entries too."""
        wanted = {}
        for path, status in self._places():
            old = acl.read(path, status, self._default)
            if edit(old, status) != old:
                start = acl.basic(old or acl.read(path, status, False)) if wipe or not old else old
                wanted[path] = edit(start, status) if self.kind == "mask" else acl.with_mask(edit(start, status))
        if not wanted:
            return Unchanged(f"the access control list of {self._path} is as wanted")
        self._host.files.vet(self._path)

        def act(writer: "Writer") -> None:
            for path, entries in wanted.items():
                acl.write(writer, path, entries, self._default)

        return acting(f"set the access control list of {self._path}", changes, act)

    def removal(self, acl_names: "list[str | int]", changes: "Changes") -> "Plan":
        keys = {self.key(each) for each in acl_names if _is_known(self, each)}
        if any(key[0] not in acl.NAMED.values() for key in keys):
            raise HostError("only the entry of a named user or group can be removed")
        return self.plan(lambda old, _: {key: bits for key, bits in old.items() if key not in keys}, changes)


def _is_known(lists: _Lists, acl_name: "str | int") -> bool:
    """An account that does not exist has no entry under its name."""
    try:
        lists.key(acl_name)
    except HostError:
        return False
    return True


@state("acl.present")
def present(
    host: "Reader",
    name: str,
    acl_type: str,
    acl_name: "str | int" = "",
    perms: "str | int" = "",
    recurse: bool = False,
    force: bool = False,
) -> "Plan":
    """Give the user or group `acl_name` the rights `perms`, such as `rwX`, to the file or folder `name`.

    `acl_type` is `user`, `group`, `mask` or `other`; with `default:` before it, the entry is one that new files in
    the folder inherit. `recurse` does the same below `name`, and follows no link. With `force`, a list that has to
    change loses its other named entries.
    """
    lists = _Lists(host, name, acl_type, recurse)
    key, entry = lists.key(acl_name), {"acl_name": acl_name, "acl_type": acl_type}
    changes = {"new": {**entry, "perms": perms}}
    if key in lists.top:
        changes["old"] = {**entry, "perms": acl.letters(lists.top[key])}
    return lists.plan(lambda old, status: {**old, key: acl.bits_of(perms, status)}, changes, force)


@state("acl.list_present")
def list_present(
    host: "Reader",
    name: str,
    acl_type: str,
    acl_names: "list[str | int] | None" = None,
    perms: "str | int" = "",
    recurse: bool = False,
    force: bool = False,
) -> "Plan":
    """As `acl.present`, for several users or groups."""
    lists = _Lists(host, name, acl_type, recurse)
    keys = [lists.key(each) for each in as_list(acl_names)]
    changes = {"new": {"acl_name": ", ".join(map(str, as_list(acl_names))), "acl_type": acl_type, "perms": perms}}
    return lists.plan(lambda old, status: {**old, **dict.fromkeys(keys, acl.bits_of(perms, status))}, changes, force)


@state("acl.absent", ignores=("perms",))
def absent(host: "Reader", name: str, acl_type: str, acl_name: "str | int" = "", recurse: bool = False) -> "Plan":
    """Remove the entry of the user or group `acl_name`."""
    return list_absent(host, name, acl_type, [acl_name], recurse)


@state("acl.list_absent")
def list_absent(
    host: "Reader", name: str, acl_type: str, acl_names: "list[str | int] | None" = None, recurse: bool = False
) -> "Plan":
    """Remove the entries of several users or groups."""
    changes = {"old": {"acl_name": ", ".join(map(str, as_list(acl_names))), "acl_type": acl_type}}
    return _Lists(host, name, acl_type, recurse).removal(as_list(acl_names), changes)
