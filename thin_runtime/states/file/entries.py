"""States for single entries of a folder: that they exist or not, their times, and links."""

import os

from thin_runtime.common.errors import HostError, Missing
from thin_runtime.common.plans import Failed, Unchanged, combine
from thin_runtime.common.registry import state
from thin_runtime.providers import paths
from thin_runtime.providers.owners import Access, group_name, primary_gid, user_name
from thin_runtime.providers.paths import absolute, step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Change, Plan
    from thin_runtime.host.access import Reader


@state("file.absent")
def absent(host: "Reader", name: str) -> "Plan":
    """Make sure that nothing exists at the path `name`. A folder goes with all in it; a link is not followed."""
    path = absolute(name)
    if os.path.basename(path) in ("", ".", ".."):
        raise HostError(f"`{name}` is not removed: it does not end in a name")
    if host.files.kind(path) is None:
        return Unchanged(f"{path} is absent")
    return paths.remove(host, path, {"removed": name})


@state("file.exists")
def exists(host: "Reader", name: str) -> "Plan":
    """Fail unless something exists at the path `name`."""
    path = os.path.expanduser(str(name))
    if host.files.kind(path, follow=True) is None:
        raise host.files.absence(path, f"{path} does not exist")
    return Unchanged(f"{path} exists")


@state("file.missing")
def missing(host: "Reader", name: str) -> "Plan":
    """Fail if something exists at the path `name`."""
    path = os.path.expanduser(str(name))
    return Failed(f"{path} exists") if host.files.kind(path, follow=True) else Unchanged(f"{path} is missing")


@state("file.touch")
def touch(
    host: "Reader",
    name: str,
    atime: "int | str | None" = None,
    mtime: "int | str | None" = None,
    makedirs: bool = False,
) -> "Plan":
    """Make an empty file, or set the times of one that exists, in seconds since 1970. It acts every time."""
    path = absolute(name)
    return combine([paths.make_parents(host, path, makedirs), paths.touch(host, path, atime, mtime)], "")


@state(
    "file.symlink",
    ignores=("win_owner", "win_perms", "win_deny_perms", "win_inheritance", "follow_symlinks"),
    lacks=("disallow_copy_and_unlink",),
)
def symlink(
    host: "Reader",
    name: str,
    target: str,
    force: bool = False,
    backupname: "str | None" = None,
    makedirs: bool = False,
    user: "str | int | None" = None,
    owner: "str | int | None" = None,
    group: "str | int | None" = None,
    mode: "str | int | None" = None,
    atomic: bool = False,
    inherit_user_and_group: bool = False,
) -> "Plan":
    """Make sure that `name` is a symbolic link to `target`. Another link there is replaced in one step.

    A file or folder in the way is moved to `backupname`; a file may also be replaced with `force` or `atomic`. The
    link belongs to `user`, by default the one who runs the state, unless `inherit_user_and_group` keeps its owner.
    `mode` is for the folders that `makedirs` makes.
    """
    path = absolute(name)
    status = host.files.status(path)
    user = owner if user is None else user
    if inherit_user_and_group and status and host.files.kind(path) == "link":
        user, group = status.st_uid if user is None else user, status.st_gid if group is None else group
    access = link_access(host, user, group, mode)
    steps = symlink_steps(host, path, str(target), access, force or atomic and not backupname, backupname)
    parents = None if status else paths.make_parents(host, path, makedirs, access)
    return combine([parents, *steps], f"{path} is a link to {target}")


def link_access(
    host: "Reader", user: "str | int | None", group: "str | int | None", mode: "str | int | None"
) -> Access:
    """The user defaults to us, and the group to that user's own."""
    access = Access(host, os.geteuid() if user is None else user, group, mode)
    if group is None:
        access.group = access.gid = os.getegid() if user is None else primary_gid(access.uid or 0)
    return access


def symlink_steps(
    host: "Reader", path: str, target: str, access: Access, force: bool, backupname: "str | None" = None
) -> "list[Change | None]":
    kind, uid, gid = host.files.kind(path), access.uid, access.gid
    if not target:
        raise HostError("`target` is empty")
    if kind == "link" and os.path.normpath(host.files.link_target(path)) == os.path.normpath(target):
        if not access.differences(host.files.status(path)):
            return []
        owner = f"{user_name(uid or 0)}:{group_name(gid or 0)}"
        effects = host.files.forecast.access(path, None, uid, gid, False)
        words = f"{path} to {owner}"
        return [
            step(
                f"give {words}",
                f"gave {words}",
                {"ownership": owner},
                effects,
                lambda files: files.set_owner(path, uid, gid),
            )
        ]
    clearing = None
    if kind not in (None, "link"):
        if backupname is not None:
            clearing = paths.move_aside(host, path, str(backupname), force, {})
        elif not force:
            raise HostError(f"a {kind} is where the link {path} should be; `force` or `backupname` would replace it")
        elif kind == "directory":
            raise Missing(f"a folder is where the link {path} should be; `backupname` would move it aside")
    host.files.vet(path, follow=False)
    words, effects = f"{path} to {target}", host.files.forecast.link(path, target, uid, gid)
    return [
        clearing,
        step(
            f"link {words}",
            f"linked {words}",
            {"new": path},
            effects,
            lambda files: files.symlink(path, target, uid, gid),
        ),
    ]


@state("file.hardlink")
def hardlink(
    host: "Reader",
    name: str,
    target: str,
    force: bool = False,
    makedirs: bool = False,
    user: "str | int | None" = None,
    owner: "str | int | None" = None,
    group: "str | int | None" = None,
    dir_mode: "str | int | None" = None,
) -> "Plan":
    """Make sure that `name` is another name of the file `target`.

    `force` replaces a file there that has no other name. `user`, `group` and `dir_mode` are for the folders that
    `makedirs` makes.
    """
    path, target = absolute(name), absolute(target)
    here, there = host.files.status(path), host.files.status(target, follow=True)
    if there is None:
        raise host.files.absence(target, f"{target} does not exist")
    if "directory" in (host.files.kind(path), host.files.kind(target, follow=True)):
        raise HostError("a folder cannot have a hard link")
    if here is not None and os.path.samestat(here, there):
        return Unchanged(f"{path} is a hard link to {target}")
    changes = {"new": path}
    if here is not None and here.st_nlink == 1:
        if not force:
            raise HostError(f"a file is where the hard link {path} should be; `force: true` would replace it")
        changes["forced"] = "File for hard link was forcibly replaced"
    host.files.vet(path, follow=False)
    host.files.vet(target)
    parents = paths.make_parents(
        host, path, makedirs, link_access(host, owner if user is None else user, group, dir_mode)
    )
    words, effects = f"{path} to {target}", host.files.forecast.copy(path, target, follow=True)
    linking = step(f"link {words}", f"linked {words}", changes, effects, lambda files: files.hardlink(path, target))
    return combine([parents, linking], "")
