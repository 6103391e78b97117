"""Functions that make, move and remove files, and set their owners and modes."""

import os

from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import WRITES, function
from thin_runtime.providers import owners, paths
from thin_runtime.providers.owners import Access
from thin_runtime.providers.paths import absolute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Writer


@function("file.mkdir", effect=WRITES)
def mkdir(
    host: "Writer",
    dir_path: str,
    user: "str | None" = None,
    group: "str | None" = None,
    mode: "str | int | None" = None,
) -> bool:
    """Make a folder, and those above it."""
    makedirs(host, absolute(dir_path) + "/", user, group, mode)
    return True


@function("file.makedirs", effect=WRITES)
def makedirs(
    host: "Writer", path: str, user: "str | None" = None, group: "str | None" = None, mode: "str | int | None" = None
) -> None:
    """Make the folders above `path`. It is made too if it ends in a slash."""
    step = paths.make_parents(host, absolute(path) + "/" * path.endswith("/"), True, Access(host, user, group, mode))
    if step is not None:
        step.apply(host)


@function("file.touch", effect=WRITES)
def touch(host: "Writer", name: str, atime: "int | str | None" = None, mtime: "int | str | None" = None) -> bool:
    """Make an empty file, or set the times of one that exists."""
    paths.touch(host, absolute(name), atime, mtime).apply(host)
    return True


@function("file.remove", effect=WRITES)
def remove(host: "Writer", path: str, force: bool = False) -> bool:
    """Remove a file, a link, or a folder with all that it holds. False if nothing was there."""
    existed = host.files.kind(absolute(path)) is not None
    host.files.remove(absolute(path))
    return existed


@function("file.rmdir", effect=WRITES)
def rmdir(host: "Writer", path: str) -> bool:
    """Remove an empty folder."""
    if host.files.kind(absolute(path)) != "directory":
        raise HostError(f"{path} is not a folder")
    host.files.remove_empty(absolute(path))
    return True


@function("file.copy", effect=WRITES)
def copy(host: "Writer", src: str, dst: str, recurse: bool = False, remove_existing: bool = False) -> bool:
    """Copy a file, or with `recurse` a folder. That is merged into one at `dst`, unless `remove_existing` is set."""
    source, path = absolute(src), absolute(dst)
    into_folder = host.files.kind(path, follow=True) == "directory"
    if host.files.kind(source, follow=True) != "directory":
        if into_folder:
            raise HostError(f"{path} is a folder")
        old, origin = host.files.status(path, follow=True), host.files.status(source, follow=True)
        mode = None if old or not origin else origin.st_mode & 0o777
        host.files.write(path, host.files.pieces(source, guarded=True), mode)
        return True
    if not recurse:
        raise HostError(f"{source} is a folder; `recurse=True` would copy it")
    paths.refuse_nesting(host, source, path)
    if remove_existing or not into_folder:
        host.files.make_directory(os.path.dirname(path), parents=True)
        host.files.copy(source, path)
        return True
    for name in host.files.names(source):
        if host.files.kind(f"{source}/{name}") == "directory":
            copy(host, f"{source}/{name}", f"{path}/{name}", recurse=True)
        else:
            host.files.copy(f"{source}/{name}", f"{path}/{name}", follow=False)
    return True


@function("file.rename", effect=WRITES)
def rename(host: "Writer", src: str, dst: str) -> bool:
    """Give a file or folder another name. A file there is replaced, but a folder is not."""
    source, path = absolute(src), absolute(dst)
    if host.files.kind(path) == "directory":
        raise HostError(f"{path} is a folder")
    paths.refuse_nesting(host, source, path)
    host.files.move(source, path)
    return True


@function("file.move", effect=WRITES)
def move(host: "Writer", src: str, dst: str) -> "dict[str, Any]":
    """Move a file or folder to `dst`, or into it if that is a folder."""
    into_folder = host.files.kind(absolute(dst), follow=True) == "directory"
    rename(host, src, os.path.join(dst, os.path.basename(absolute(src))) if into_folder else dst)
    return {"result": True, "comment": f"'{src}' moved to '{dst}'"}


@function("file.symlink", effect=WRITES)
def symlink(host: "Writer", src: str, path: str, force: bool = False, atomic: bool = False) -> bool:
    """Make `path` a symbolic link to `src`. `force` or `atomic` replaces a file or link that is there."""
    path = absolute(path)
    kind = host.files.kind(path)
    if kind != "link" or host.files.link_target(path) != src:
        if kind is not None and not (force or atomic):
            raise HostError(f"{path} exists")
        host.files.symlink(path, src)
    return True


@function("file.link", effect=WRITES)
def link(host: "Writer", src: str, path: str) -> bool:
    """Make `path` a hard link to `src`."""
    if host.files.kind(absolute(path)) is not None:
        raise HostError(f"{path} exists")
    host.files.hardlink(absolute(path), absolute(src))
    return True


@function("file.chown", effect=WRITES)
def chown(host: "Writer", path: str, user: "str | int | None", group: "str | int | None") -> None:
    """Set a file's owner and group."""
    host.files.set_owner(absolute(path), owners.uid_of(host, user), owners.gid_of(host, group), follow=True)


@function("file.lchown", effect=WRITES)
def lchown(host: "Writer", path: str, user: "str | int | None", group: "str | int | None") -> None:
    """Set the owner and group of a file, or of a link itself."""
    host.files.set_owner(absolute(path), owners.uid_of(host, user), owners.gid_of(host, group))


@function("file.chgrp", effect=WRITES)
def chgrp(host: "Writer", path: str, group: "str | int") -> None:
    """Set a file's group."""
    chown(host, path, None, group)


@function("file.set_mode", effect=WRITES)
def set_mode(host: "Writer", path: str, mode: "str | int") -> str:
    """Set a file's mode, and give it back as `0644`."""
    bits = owners.mode_of(mode)
    if bits is None:
        raise HostError("no mode is given")
    host.files.set_mode(absolute(path), bits)
    return f"{bits:04o}"


@function("file.restore_backup", effect=WRITES)
def restore_backup(host: "Writer", path: str, backup_id: int) -> "dict[str, Any]":
    """Put back a copy, by its number in `file.list_backups`. The present content is backed up first."""
    from thin_runtime.providers.wholefile import back_up

    path = absolute(path)
    kept = _backup(host, path, backup_id)
    if host.files.kind(path, follow=True) == "file":
        back_up(host, path)
    host.files.vet(path)
    host.files.copy(kept, host.files.real_path(path))
    return {"result": True, "comment": f"restored {kept} to {path}"}


@function("file.delete_backup", "file.remove_backup", effect=WRITES)
def delete_backup(host: "Writer", path: str, backup_id: int) -> "dict[str, Any]":
    """Remove a copy, by its number in `file.list_backups`."""
    kept = _backup(host, absolute(path), backup_id)
    host.files.remove(kept)
    return {"result": True, "comment": f"removed {kept}"}


def _backup(host: "Writer", path: str, number: int) -> str:
    from thin_runtime.providers.wholefile import backups_of

    backups = backups_of(host, path)
    if not str(number).isdecimal() or int(number) >= len(backups):
        raise HostError(f"{path} has no backup number {number}")
    return backups[int(number)][1]
