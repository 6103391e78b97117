"""Giving a file its whole content, owner and mode, for `file.managed` and the states that are like it."""

import os
import stat

from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Change, Done
from thin_runtime.providers import paths
from thin_runtime.providers.owners import new_mode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from thin_runtime.common.plans import Changes
    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.host.sources import Content
    from thin_runtime.providers.owners import Access

    Check = Callable[[Writer, Content, "tuple[int, int | None, int | None]"], None]


class WholeFile:
    """`steps` gives the changes, for `combine`. `check` may refuse new content by raising, before it is in place.

    `absent` says that nothing will be at `path` by the time that the file is written.
    """

    def __init__(
        self,
        host: "Reader",
        path: str,
        access: "Access",
        makedirs: bool = False,
        dir_mode: "str | int | None" = None,
        backup: "Any" = None,
        follow: bool = True,
        check: "Check | None" = None,
        new_file_diff: bool = False,
        absent: bool = False,
    ) -> None:
        self._host = host
        self._path = path
        self._makedirs = makedirs
        self._dir_mode = dir_mode
        self._backup = backup or host.opts.get("backup_mode")
        self._follow = follow
        self._check = check
        self._new_file_diff = new_file_diff
        self.access = access
        self.status = None if absent else host.files.status(path, follow)
        if self.status and not (stat.S_ISREG(self.status.st_mode) or stat.S_ISLNK(self.status.st_mode)):
            raise HostError(f"{path} is {'a folder' if stat.S_ISDIR(self.status.st_mode) else 'not a regular file'}")

    def steps(self, content: "Content | None") -> "list[Change | None]":
        """With None, any content will do, and a missing file is made empty."""
        host, path, status = self._host, self._path, self.status
        if status is None:
            return [
                paths.make_parents(host, path, self._makedirs, self.access.for_parents(self._dir_mode)),
                self.write(content),
            ]
        if content is None or content.is_at(host.files, path, status):
            return [paths.set_access(host, path, status, self.access, self._follow)]
        return [self.write(content)]

    def _changes(self, content: "Content | None", old: "os.stat_result | None") -> "Changes":
        from thin_runtime.providers.diffs import diff_to

        if content is None:
            return {"new": f"file {self._path} created"}
        content.reach()
        if self.status is not None and old is None:
            return {"diff": "Replace symbolic link with regular file"}
        if old is None and not self._new_file_diff:
            return {"diff": "New file"}
        return {"diff": diff_to(self._host, self._path, old, content, self.access.mode)}

    def write(self, wanted: "Content | None") -> Change:
        """The step for a file that is known to differ, and whose folder is seen to."""
        from thin_runtime.host.sources import Content
        from thin_runtime.providers.diffs import state_holds_secret

        host, path, access = self._host, self._path, self.access
        host.files.vet(path, self._follow)
        old = self.status if self.status and stat.S_ISREG(self.status.st_mode) else None
        changes = {**self._changes(wanted, old), **access.differences(old)}
        content = wanted or Content.of(b"")
        mode = access.mode if access.mode is not None else old.st_mode & 0o7777 if old else new_mode(host, 0o666)
        bits = (mode, access.uid, access.gid)

        def apply(writer: "Writer") -> Done:
            if self._check is not None:
                self._check(writer, content, bits)
            if old is not None and self._backup in ("minion", "both", True):
                back_up(writer, path)
            writer.files.write(path, content.pieces(), *bits, self._follow)
            return Done(f"wrote {path}", changes)

        size = content.known_size or 0
        secret = content.secret or state_holds_secret(host)
        effects = host.files.forecast.file(path, content.pieces, size, *bits, self._follow, secret)
        return Change(f"write {path}", changes if self.status else {"newfile": path, **changes}, apply, effects)


def backup_folder(host: "Reader", path: str) -> str:
    if host.context.state_dir is None:
        raise HostError(f"there is no backup of {path}, since the host has no writable state folder")
    return f"{host.context.state_dir}/file_backup{os.path.dirname(os.path.normpath(path))}".rstrip("/")


def back_up(writer: "Writer", path: str) -> None:
    """Keep a copy in the state folder, where no other user can reach it."""
    import time

    folder, now = backup_folder(writer, path), time.time()
    stamp = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(now)) + f".{int(now % 1 * 1e6):06}"
    writer.files.make_directory(f"{writer.context.state_dir}/file_backup", 0o700, parents=True)
    writer.files.make_directory(folder, parents=True)
    writer.files.copy(path, f"{folder}/{os.path.basename(path)[:220]}_{stamp}")


def backups_of(host: "Reader", path: str) -> "list[tuple[str, str]]":
    """The time and path of each, newest first."""
    folder = backup_folder(host, path)
    found = [(name.rpartition("_"), f"{folder}/{name}") for name in reversed(host.files.names(folder))]
    return [(stamp.replace("T", " "), copy) for (own, _, stamp), copy in found if own == os.path.basename(path)[:220]]
