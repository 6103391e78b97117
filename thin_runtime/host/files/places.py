"""Finding the place that a path names, so that nobody else can choose it.

A path is walked one name at a time, holding each folder open. A link that belongs to another user than root or us
is followed only to what that user owns. All changes are then made relative to the open folder, so swapping a part
of the path afterwards has no effect.
"""

import errno
import os
import stat

from thin_runtime.common.errors import HostError
from thin_runtime.common.text import to_bytes, to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

MOST_LINKS = 40
_HAS_PROC = os.path.isdir("/proc/self/fd")


def pinned(descriptor: int) -> "bytes | None":
    """A path that leads to exactly this open file; None in a chroot without /proc."""
    return b"/proc/self/fd/%d" % descriptor if _HAS_PROC else None


class Place:
    """A name in an open folder. As a context manager it closes the folder, and puts `path` into system errors."""

    def __init__(self, folder: int, name: bytes, path: str) -> None:
        self.folder = folder
        self.name = name
        self.path = path

    def __enter__(self) -> "Place":
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        os.close(self.folder)
        if isinstance(error, OSError) and not (isinstance(error.filename, str) and error.filename[:1] == "/"):
            error.filename = self.path

    def beside(self, name: bytes) -> "Place":
        """Another name in the same folder, which stays this place's to close."""
        return Place(self.folder, name, f"{os.path.dirname(self.path).rstrip('/')}/{to_text(name)}")

    @property
    def draft(self) -> "Place":
        """Always the same, so that a later run finds what a killed one left. cron and its like skip such names."""
        return self.beside(b"." + self.name[:240] + b".orch~")

    def status(self) -> "os.stat_result | None":
        try:
            return os.stat(self.name, dir_fd=self.folder, follow_symlinks=False)
        except FileNotFoundError:
            return None

    def open(self, flags: int, mode: int = 0o600) -> int:
        return os.open(self.name, flags | os.O_NOFOLLOW | os.O_NOCTTY, mode, dir_fd=self.folder)

    def children(self) -> "Iterator[Place]":
        """Each is good until the next is asked for."""
        inside = self.open(os.O_RDONLY | os.O_DIRECTORY)
        try:
            for name in sorted(os.listdir(inside)):
                yield Place(inside, os.fsencode(name), f"{self.path}/{to_text(os.fsencode(name))}")
        finally:
            os.close(inside)

    def move_to(self, other: "Place") -> None:
        os.rename(self.name, other.name, src_dir_fd=self.folder, dst_dir_fd=other.folder)

    def remove(self) -> None:
        """With all that it holds. Links are removed, not followed."""
        status = self.status()
        if status is not None and stat.S_ISDIR(status.st_mode):
            for child in self.children():
                child.remove()
            os.rmdir(self.name, dir_fd=self.folder)
        elif status is not None:
            os.unlink(self.name, dir_fd=self.folder)


def locate(path: str, follow: bool = False) -> Place:
    """The folder must exist. With `follow`, a link at the end is followed too, even to where nothing is."""
    try:
        return _Walk().to(os.open(b".", os.O_PATH) if path[:1] != "/" else None, to_bytes(path), follow, path)
    except OSError as error:
        error.filename = path
        raise


class _Walk:
    def __init__(self) -> None:
        self._links = 0

    def to(self, start: "int | None", route: bytes, follow: bool, path: str) -> Place:
        """Takes over `start`, the folder from which a relative route leads."""
        place = Place(os.open(b"/", os.O_PATH) if start is None else start, b".", path)
        names = [name for name in route.split(b"/") if name not in (b"", b".")]
        try:
            for name in names:
                if place.name != b".":
                    self._enter(place)
                place.name = name
            if follow and names:
                self._pass_link(place)
        except BaseException:
            os.close(place.folder)
            raise
        return place

    def _enter(self, place: Place) -> None:
        try:
            inside = place.open(os.O_PATH | os.O_DIRECTORY)
        except OSError:  # it may be a link
            self._pass_link(place)
            inside = place.open(os.O_PATH | os.O_DIRECTORY)
        self._move(place, inside, b".")

    @staticmethod
    def _move(place: Place, folder: int, name: bytes) -> None:
        os.close(place.folder)
        place.folder, place.name = folder, name

    def _pass_link(self, place: Place) -> None:
        try:
            entry = place.open(os.O_PATH)
        except FileNotFoundError:
            return
        try:
            link = os.fstat(entry)
            if not stat.S_ISLNK(link.st_mode):
                return
            target = os.readlink(b"", dir_fd=entry)  # of the very link whose owner was read
        finally:
            os.close(entry)
        self._links += 1
        if self._links > MOST_LINKS:
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
        name = to_text(place.name)
        end = self.to(None if target[:1] == b"/" else os.dup(place.folder), target, True, place.path)
        self._move(place, end.folder, end.name)
        if link.st_uid not in (0, os.geteuid(), (place.status() or os.fstat(place.folder)).st_uid):
            raise HostError(
                f"{place.path}: the link `{name}` is not followed, since it belongs to user {link.st_uid}"
                f" and leads to {to_text(target)}, which does not"
            )
