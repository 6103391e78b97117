"""Bytes that may not have arrived yet."""

import os
import stat

from thin_runtime.common.digests import digest_of
from thin_runtime.common.errors import HostError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO, Callable, Iterator

    from thin_runtime.host.access import Reader
    from thin_runtime.host.files import FileReader


class NotFound(HostError):
    """A source is not there, so the next of a list is tried. `path` is set if a state on the host could mend that."""

    def __init__(self, message: str, path: "str | None" = None) -> None:
        super().__init__(message)
        self.path = path


class Content:
    """A size or digest that is not given is worked out from the pieces when it is asked for."""

    address = ""  # for messages, and its last part for the kind of an archive; it holds no password
    path: "str | None" = None  # if it is a file on the host
    mode: "int | None" = None  # of the file that it comes from
    secret = False  # no diff may show it; known for sure once it has been read

    def __init__(self, size: "int | None", digest: "str | None", pieces: "Callable[[], Iterator[bytes]]") -> None:
        self.known_size = size
        self._digest = digest
        self._data: "bytes | None" = None
        self.pieces = pieces

    @staticmethod
    def of(data: bytes) -> "Content":
        content = Content(len(data), None, lambda: iter([data]))
        content._data = data
        return content

    @property
    def size(self) -> int:
        if self.known_size is None:
            self.known_size = sum(map(len, self.pieces()))
        return self.known_size

    @property
    def digest(self) -> str:
        """SHA-256, in hex."""
        if self._digest is None:
            self._digest = digest_of(self.pieces(), size=self.size)
        return self._digest

    def reach(self) -> None:
        """Raise if the content cannot be had, without reading it."""

    def keep(self) -> None:
        """See to it that reading it again gives the same bytes, so that what was checked is what is written."""

    def read(self) -> bytes:
        return b"".join(self.pieces())

    def read_if_small(self, limit: int) -> "bytes | None":
        return self.read() if self.size <= limit else None

    def is_at(self, files: "FileReader", path: str, status: "os.stat_result | None" = None) -> bool:
        """Whether the file at `path` has this content."""
        status = status or files.status(path, follow=True)
        if status is None or not stat.S_ISREG(status.st_mode):
            return False
        if status.st_size != self.size and (status.st_blocks != 0 or status.st_size > 4096):  # /proc and /sys lie
            return False
        if self._data is not None:
            return files.read(path) == self._data
        return digest_of(files.pieces(path), size=self.size) == self.digest

    def file(self) -> "BinaryIO":
        """The whole, verified content as a private, seekable file without a name. The caller closes it."""
        from thin_runtime.host.files.scratch import nameless_file

        file = os.fdopen(nameless_file(), "w+b")
        try:
            file.writelines(self.pieces())
            file.seek(0)
        except BaseException:
            file.close()
            raise
        return file

    def on_disk(self, name: str, mode: int = 0o600, uid: "int | None" = None, gid: "int | None" = None) -> "OnDisk":
        """For a program that needs a path: `with content.on_disk("x.deb") as path`. Only its owner can reach it."""
        return OnDisk(self, name, mode, uid, gid)


class OnDisk:
    def __init__(self, content: Content, name: str, mode: int, uid: "int | None", gid: "int | None") -> None:
        from thin_runtime.host.files.scratch import SMALL, ScratchFolder, temporary_folder

        small = content.known_size is not None and content.known_size <= SMALL
        self._content = content
        self._name = os.path.basename(name)
        self._access = (mode, uid, gid)
        self._folder = ScratchFolder(uid is not None and not mode & 0o077, temporary_folder(small, bool(mode & 0o111)))

    def __enter__(self) -> str:
        from thin_runtime.host.files import FileWriter

        path = f"{self._folder.__enter__()}/{self._name}"
        try:
            FileWriter().write(path, self._content.pieces(), *self._access, durable=False)
        except BaseException:
            self._folder.__exit__()
            raise
        return path

    def __exit__(self, *error: object) -> None:
        self._folder.__exit__()


class Supplied(Content):
    """Content that the controller holds."""

    def __init__(self, host: "Reader", address: str, size: int, digest: str, mode: "int | None") -> None:
        def pieces() -> "Iterator[bytes]":
            from thin_runtime.host.sources.delivery import Delivery

            return host.kept(Delivery).pieces(host, self)

        super().__init__(size, digest, pieces)
        self.address = address
        self.mode = mode
