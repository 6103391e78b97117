"""The state for a folder."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Change, combine
from thin_runtime.common.registry import state
from thin_runtime.host.files.reader import kind_of
from thin_runtime.providers import paths
from thin_runtime.providers.owners import Access

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Outcome, Plan
    from thin_runtime.host.access import Reader, Writer

_RECURSE = ("user", "group", "mode", "ignore_files", "ignore_dirs", "silent")


@state("file.directory", ignores=("win_owner", "win_perms", "win_deny_perms", "win_inheritance", "win_perms_reset"))
def directory(
    host: "Reader",
    name: str,
    user: "str | int | None" = None,
    owner: "str | int | None" = None,
    group: "str | int | None" = None,
    mode: "str | int | None" = None,
    dir_mode: "str | int | None" = None,
    file_mode: "str | int | None" = None,
    makedirs: bool = False,
    recurse: "list[str] | None" = None,
    max_depth: "int | None" = None,
    children_only: bool = False,
    follow_symlinks: bool = False,
    clean: bool = False,
    exclude_pat: "str | list[str] | None" = None,
    force: bool = False,
    backupname: "str | None" = None,
    allow_symlink: bool = True,
) -> "Plan":
    """Make sure that `name` is a folder, with this owner and mode (`dir_mode`, or `mode`).

    `recurse` lists which of `user`, `group` and `mode` also go to all inside it, down to `max_depth`; files get
    `file_mode`, or else the folder's. The list may add `ignore_files`, `ignore_dirs` or `silent`. `children_only`
    leaves the folder itself alone, and `follow_symlinks` changes the targets of links instead of the links.

    `clean` removes all inside it but what `exclude_pat` matches and what the file states that this one requires
    manage. A file in the way (a link too, without `allow_symlink`) is moved to `backupname`, or removed with `force`.
    """
    path, user = paths.absolute(name), owner if user is None else user
    if clean and max_depth is not None:
        raise HostError("`clean` and `max_depth` cannot be given together")
    access = Access(host, user, group, dir_mode or mode)
    status = host.files.status(path)
    kind = kind_of(status)
    if kind == "link" and allow_symlink and not force and host.files.kind(path, follow=True) == "directory":
        kind, status = "directory", host.files.status(path, follow_symlinks)
    if status is None or kind != "directory":
        making = paths.make_folders(host, [path], access, {path: {"directory": "new"}})
        before = (
            _clear(host, path, kind, force, backupname) if kind else paths.make_parents(host, path, makedirs, access)
        )
        return combine([before, making], "")
    own = None if children_only else paths.set_access(host, path, status, access, follow_symlinks)
    if not (own or recurse or clean):
        return combine([], f"{path} is as wanted")
    from thin_runtime.providers import folders

    steps = [(path, own)] if own else []
    if recurse:
        inner = _inner_access(host, recurse, user, group, dir_mode or mode, file_mode)
        steps += folders.access_below(host, path, *inner, max_depth, follow_symlinks)
    update = folders.by_path(path, steps)
    if update and own and len(steps) == 1:
        update.action = own.action
    if update and "silent" in (recurse or ()):
        update = _silenced(update)
    return combine([update, folders.clean(host, path, (), exclude_pat) if clean else None], f"{path} is as wanted")


def _clear(host: "Reader", path: str, kind: str, force: bool, backupname: "str | None") -> Change:
    word = "Symlink" if kind == "link" else "File"
    if backupname is not None:
        return paths.move_aside(host, path, str(backupname), force, {"backup": f"{path} was renamed to {backupname}"})
    if not force:
        raise HostError(
            f"a {word.lower()} is where the folder {path} should be; `force` or `backupname` would replace it"
        )
    return paths.remove(host, path, {"forced": f"{word} was forcibly replaced"})


def _inner_access(
    host: "Reader", recurse: "Any", user: "Any", group: "Any", dir_mode: "Any", file_mode: "Any"
) -> "tuple[Access | None, Access | None]":
    """For the files and the folders inside."""
    if not isinstance(recurse, list) or not all(item in _RECURSE for item in recurse):
        raise HostError(f"`recurse` is a list that may hold {', '.join(_RECURSE)}")
    if "ignore_files" in recurse and "ignore_dirs" in recurse:
        raise HostError("`recurse` cannot ignore both files and folders")
    owner = (user if "user" in recurse else None, group if "group" in recurse else None)
    files, folders = (
        None if ignore in recurse else Access(host, *owner, mode if "mode" in recurse else None)
        for ignore, mode in (("ignore_files", file_mode or dir_mode), ("ignore_dirs", dir_mode))
    )
    return files, folders


def _silenced(change: Change) -> Change:
    summary = {"recursion": "Changes silenced"}

    def apply(writer: "Writer") -> "Outcome":
        outcome = change.apply(writer)
        outcome.changes = summary if outcome.changes else {}
        return outcome

    return Change(change.action, summary, apply, change.effects)
