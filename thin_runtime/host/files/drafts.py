"""Replacing a file whole or not at all.

The new content goes into a file without a name, which the kernel drops if we die. It gets its owner, mode and
attributes, reaches the disk, and only then takes the old file's place.
"""

import errno
import os
import stat

from thin_runtime.common.contents import PIECE
from thin_runtime.common.errors import HostError
from thin_runtime.host.files.places import Place, pinned
from thin_runtime.host.files.reader import default_mode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable

_GROUP_SIZE = 64
_ACL = "system.posix_acl_access"
_ACL_MASK, _ACL_OTHERS = 0x10, 0x20
_OF_THE_OLD_CONTENT = ("security.ima", "security.evm")
_NO_ROOM_BESIDE = (errno.EROFS, errno.EACCES, errno.EPERM, errno.ENOENT)  # a read-only folder, /proc or /sys


def write_all(descriptor: int, pieces: "Iterable[bytes]") -> None:
    for piece in pieces:
        rest = memoryview(piece)
        while rest:
            rest = rest[os.write(descriptor, rest) :]


class Draft:
    """Made by `filled`, and then to be committed."""

    def __init__(self, place: Place, mode: "int | None", uid: "int | None", gid: "int | None") -> None:
        self._place = place
        self.path = place.path
        old = place.status()
        if old is not None and not (stat.S_ISREG(old.st_mode) or stat.S_ISLNK(old.st_mode)):
            raise HostError(f"{place.path} is not a regular file")
        self._old = old = old if old is not None and stat.S_ISREG(old.st_mode) else None
        self._mode = mode if mode is not None else stat.S_IMODE(old.st_mode) if old else default_mode(0o666)
        self._uid = uid if uid is not None else old.st_uid if old else -1
        self._gid = gid if gid is not None else old.st_gid if old else -1
        self._named = self._in_place = False
        try:
            self._file = self._create()
        except OSError as error:
            if old is None or error.errno not in _NO_ROOM_BESIDE:
                raise
            from thin_runtime.host.files.scratch import nameless_file

            self._file, self._in_place = nameless_file(), True

    @classmethod
    def filled(
        cls, place: Place, pieces: "Iterable[bytes]", mode: "int | None", uid: "int | None", gid: "int | None"
    ) -> "Draft":
        """What is None stays as the old file had it."""
        own = Place(os.dup(place.folder), place.name, place.path)
        draft = None
        try:
            draft = cls(own, mode, uid, gid)
            draft._fill(pieces)
        except BaseException:
            with own:
                if draft is not None:
                    draft._close()
            raise
        return draft

    def _create(self) -> int:
        place = self._place
        place.draft.remove()
        if pinned(place.folder):
            try:
                return os.open(b".", os.O_TMPFILE | os.O_RDWR, 0o600, dir_fd=place.folder)
            except OSError as error:
                if error.errno not in (errno.EOPNOTSUPP, errno.EISDIR):  # NFS, and kernels before 3.11
                    raise
        file = place.draft.open(os.O_RDWR | os.O_CREAT | os.O_EXCL)
        self._named = True
        return file

    def _fill(self, pieces: "Iterable[bytes]") -> None:
        write_all(self._file, pieces)
        if self._in_place:
            return
        try:
            os.fchown(self._file, self._uid, self._gid)
        except PermissionError:
            if self._old is None or (self._uid, self._gid) != (self._old.st_uid, self._old.st_gid):
                raise
            self._in_place = True  # we may write another's file, but not give a new one away
            return
        if self._old is not None:
            self._inherit_attributes()
        os.fchmod(self._file, self._mode)

    def _inherit_attributes(self) -> None:
        old = self._place.open(os.O_RDONLY | os.O_NONBLOCK)
        try:
            wanted = _attributes_of(old)
        finally:
            os.close(old)
        present = _attributes_of(self._file)
        if _ACL in present and _ACL not in wanted:
            os.removexattr(self._file, _ACL)  # from the folder's default ACL
        for name, value in sorted(wanted.items(), key=lambda item: item[0] == _ACL):  # it may take our write right
            if name not in _OF_THE_OLD_CONTENT and present.get(name) != value:
                os.setxattr(self._file, name, _closed(value) if name == _ACL else value)

    def start_flushing(self) -> None:
        try:
            os.posix_fadvise(self._file, 0, 0, os.POSIX_FADV_DONTNEED)
        except OSError:
            pass  # it is only advice

    def commit(self, durable: bool = True) -> None:
        with self._place:
            try:
                self._replace(durable)
            finally:
                self._close()

    def _replace(self, durable: bool) -> None:
        if not self._in_place:
            if durable:
                os.fsync(self._file)
            try:
                return self._take_place()
            except OSError as error:
                if self._old is None or error.errno != errno.EBUSY:  # a file that is a mount point
                    raise
        return self._overwrite()

    def _take_place(self) -> None:
        if not self._named and self._old is None:
            try:
                return self._link_as(self._place)
            except FileExistsError:
                pass  # a link is there, or a file that was made meanwhile
        draft = self._place.draft
        if not self._named:
            self._link_as(draft)
            self._named = True
        found = draft.status()
        if found is None or not os.path.samestat(found, os.fstat(self._file)):
            self._named = False
            raise HostError(f"{self._place.path}: something else is writing this file too")
        draft.move_to(self._place)
        self._named = False
        return None

    def _link_as(self, place: Place) -> None:
        os.link(pinned(self._file) or b"", place.name, dst_dir_fd=place.folder, follow_symlinks=True)

    def _overwrite(self) -> None:
        """The last resort. The content is complete by now, and room is reserved, so only a kill can tear the file."""
        size = os.fstat(self._file).st_size
        target = self._place.open(os.O_WRONLY | os.O_NONBLOCK)
        try:
            old = os.fstat(target)
            if self._old is None or not os.path.samestat(old, self._old):
                raise HostError(f"{self._place.path} was replaced while it was being written")
            on_a_disk = os.fstatvfs(target).f_blocks > 0
            if on_a_disk and size > old.st_size:
                _reserve(target, old.st_size, size)
            if (self._uid, self._gid, self._mode) != (old.st_uid, old.st_gid, stat.S_IMODE(old.st_mode)):
                os.fchmod(target, self._mode & old.st_mode & 0o700)
                os.fchown(target, self._uid, self._gid)
            write_all(target, (os.pread(self._file, PIECE, offset) for offset in range(0, size, PIECE)))
            os.ftruncate(target, size)
            if stat.S_IMODE(os.fstat(target).st_mode) != self._mode:
                os.fchmod(target, self._mode)
            if on_a_disk:
                os.fsync(target)
        finally:
            os.close(target)

    def _close(self) -> None:
        os.close(self._file)
        if self._named:
            self._place.draft.remove()


class Group:
    """Drafts that are committed together, so that the disk works on many at once: several times faster.

    `failures` gives the error for each path that was not replaced after all.
    """

    def __init__(self) -> None:
        self._waiting: "list[Draft]" = []
        self.failures: "dict[str, Exception]" = {}

    def add(self, draft: Draft) -> None:
        self._waiting.append(draft)
        if len(self._waiting) >= _GROUP_SIZE:
            self.commit()

    def commit(self) -> None:
        for draft in self._waiting:
            draft.start_flushing()
        while self._waiting:
            draft = self._waiting.pop(0)
            try:
                draft.commit()
            except (HostError, OSError) as error:
                self.failures[draft.path] = error


def _reserve(file: int, old_size: int, size: int) -> None:
    try:
        os.posix_fallocate(file, old_size, size - old_size)
    except OSError as error:
        os.ftruncate(file, old_size)
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise


def _attributes_of(file: int) -> "dict[str, bytes]":
    try:
        return {name: os.getxattr(file, name) for name in os.listxattr(file)}
    except OSError as error:
        if error.errno != errno.EOPNOTSUPP:
            raise
        return {}


def _closed(acl: bytes) -> bytes:
    """The ACL with its mask and others' rights shut. Setting the mode then opens them as far as is wanted."""
    entries = bytearray(acl)
    for at in range(4, len(entries), 8):  # a version, then entries of tag, rights and ID
        if entries[at] in (_ACL_MASK, _ACL_OTHERS):
            entries[at + 2] = 0
    return bytes(entries)
