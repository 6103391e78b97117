"""Changing files. No method is led astray by another user's link, in any part of a path (see `places`)."""

import errno
import os
import stat

from thin_runtime.common.errors import HostError
from thin_runtime.common.text import to_bytes
from thin_runtime.host.files.reader import FileReader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Iterable

    from thin_runtime.host.files.drafts import Group
    from thin_runtime.host.files.places import Place


def _locate(path: str, follow: bool = False) -> "Place":
    from thin_runtime.host.files.places import locate  # a converged run loads none of what writes

    return locate(path, follow)


def _own_name(path: str) -> "Place":
    """For removing or moving, where `/`, `.` and `..` would hit a folder that the path does not name."""
    if os.path.basename(path.rstrip("/")) in ("", ".", ".."):
        raise HostError(f"`{path}` is not removed or moved: it does not end in a name")
    return _locate(path)


class FileWriter(FileReader):
    group: "Group | None" = None  # while one is set, a written file takes its place only when the group is committed

    def write(
        self,
        path: str,
        content: "bytes | Iterable[bytes]",
        mode: "int | None" = None,
        uid: "int | None" = None,
        gid: "int | None" = None,
        follow: bool = True,
        durable: bool = True,
    ) -> None:
        """Replace a file whole or not at all. The mode and owner that are not given stay as they were.

        Without `follow` a link at `path` is replaced. Without `durable` a power cut may leave the file empty.
        """
        from thin_runtime.host.files.drafts import Draft

        with _locate(path, follow) as place:
            draft = Draft.filled(place, [content] if isinstance(content, bytes) else content, mode, uid, gid)
        if self.group is None:
            draft.commit(durable)
        else:
            self.group.add(draft)

    def make_directory(
        self,
        path: str,
        mode: "int | None" = None,
        parents: bool = False,
        uid: "int | None" = None,
        gid: "int | None" = None,
    ) -> None:
        """`mode` is exact; None leaves it to the umask. With `parents`, a folder that is there is left as it is."""
        from thin_runtime.host.files.trees import set_access

        if parents:
            if self.kind(path, follow=True) == "directory":
                return
            self.make_directory(os.path.dirname(path.rstrip("/")) or ".", parents=True)
        with _locate(path) as place:
            os.mkdir(place.name, 0o777 if mode is None else 0o700, dir_fd=place.folder)
            try:
                set_access(place, mode, uid, gid)
            except OSError:
                os.rmdir(place.name, dir_fd=place.folder)
                raise

    def set_access(
        self, path: str, mode: "int | None", uid: "int | None", gid: "int | None", follow: bool = False
    ) -> None:
        """Owner and mode at once. A link that is not followed has no mode."""
        from thin_runtime.host.files.trees import set_access

        with _locate(path, follow) as place:
            set_access(place, mode, uid, gid)

    def set_owner(self, path: str, uid: "int | None", gid: "int | None", follow: bool = False) -> None:
        self.set_access(path, None, uid, gid, follow)

    def set_mode(self, path: str, mode: int) -> None:
        self.set_access(path, mode, None, None, follow=True)

    def set_times(self, path: str, times: "tuple[float, float] | None", follow: bool = True) -> None:
        """The times of last access and change; None is now."""
        with _locate(path, follow) as place:
            os.utime(place.name, times, dir_fd=place.folder, follow_symlinks=False)

    def set_attribute(self, path: str, name: str, value: bytes) -> None:
        with _locate(path, follow=True) as place:
            file = place.open(os.O_RDONLY | os.O_NONBLOCK)
            try:
                os.setxattr(file, name, value)
            finally:
                os.close(file)

    def symlink(self, path: str, target: str, uid: "int | None" = None, gid: "int | None" = None) -> None:
        """Make `path` a link to `target`, in place of any file or link that is there."""
        from thin_runtime.host.files.trees import set_access

        def make(draft: "Place") -> None:
            os.symlink(to_bytes(target), draft.name, dir_fd=draft.folder)
            set_access(draft, None, uid, gid)

        self._swap_in(path, make)

    def hardlink(self, path: str, target: str) -> None:
        """Make `path` another name of the file `target`, in place of any file or link that is there."""
        with _locate(target, follow=True) as old:
            self._swap_in(
                path,
                lambda new: os.link(
                    old.name, new.name, src_dir_fd=old.folder, dst_dir_fd=new.folder, follow_symlinks=False
                ),
            )

    @staticmethod
    def _swap_in(path: str, make: "Callable[[Place], None]") -> None:
        with _locate(path) as place:
            draft = place.draft
            draft.remove()
            try:
                make(draft)
                draft.move_to(place)
            finally:
                draft.remove()

    def copy(
        self,
        source: str,
        path: str,
        mode: "int | None" = None,
        uid: "int | None" = None,
        gid: "int | None" = None,
        follow: bool = True,
    ) -> None:
        """Copy a file or folder, in place of whatever is at `path`. `mode` is the top's; what is None is kept."""
        from thin_runtime.host.files.trees import copy_whole

        with _locate(source, follow) as old, _own_name(path) as new:
            copy_whole(old, new, mode, uid, gid)

    def move(self, source: str, path: str) -> None:
        """Move anything, in place of whatever is at `path`, and also to another file system."""
        from thin_runtime.host.files.trees import copy_whole, displace

        with _own_name(source) as old, _own_name(path) as new:
            try:
                displace(old, new)
            except OSError as error:
                if error.errno != errno.EXDEV:
                    raise
                copy_whole(old, new, None, None, None)
                old.remove()

    def remove(self, path: str) -> None:
        """Remove whatever is at `path`, with all that it holds."""
        if self.status(path.rstrip("/") or "/") is not None:
            with _own_name(path) as place:
                place.remove()

    def remove_empty(self, path: str) -> None:
        """Remove a file, a link, or a folder that holds nothing."""
        with _own_name(path) as place:
            status = place.status()
            (os.rmdir if status and stat.S_ISDIR(status.st_mode) else os.unlink)(place.name, dir_fd=place.folder)
