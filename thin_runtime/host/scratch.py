"""Files that a program needs only for a moment, such as a script or a key."""

import os

from thin_runtime.common.errors import HostError, describe
from thin_runtime.common.text import to_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Iterable, Iterator

_IN_MEMORY = ("/dev/shm", "/run")
_ON_DISK = ("/tmp", "/var/tmp")
_SMALL = 4 << 20


def _folders(size: int, executable: bool) -> "Iterator[str]":
    """Where there is room. Small files may hold secrets, so they stay off the disk if they can."""
    for folder in (*_IN_MEMORY, *_ON_DISK) if size <= _SMALL else (*reversed(_ON_DISK), *_IN_MEMORY):
        try:
            system = os.statvfs(folder)
        except OSError:
            continue
        if not (executable and system.f_flag & os.ST_NOEXEC) and system.f_bavail * system.f_frsize >= size:
            yield folder


class ScratchFile:
    """A file that only its owner can read, and that is gone when the `with` block ends. The block gets its path."""

    def __init__(
        self,
        name: str,
        size: int,
        pieces: "Callable[[], Iterable[bytes]]",
        uid: "int | None" = None,
        executable: bool = False,
    ) -> None:
        self._name = name
        self._size = size
        self._pieces = pieces
        self._uid = uid
        self._executable = executable
        self._path = ""

    def __enter__(self) -> str:
        problem = "none has room" + (" and allows programs" if self._executable else "")
        for folder in _folders(self._size, self._executable):
            self._path = f"{folder}/.orch-{os.urandom(8).hex()}/{self._name}"
            try:
                self._fill(to_bytes(self._path))
                return self._path
            except BaseException as error:
                self.__exit__()
                if not isinstance(error, OSError):
                    raise
                problem = describe(error)
        raise HostError(f"cannot put {self._name} into any of {', '.join(_IN_MEMORY + _ON_DISK)}: {problem}")

    def _fill(self, path: bytes) -> None:
        os.mkdir(os.path.dirname(path), 0o700)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o500), "wb") as file:
            file.writelines(self._pieces())
            if self._uid is not None:
                os.fchown(file.fileno(), self._uid, -1)
        os.chmod(os.path.dirname(path), 0o711)

    def __exit__(self, *details: object) -> None:
        path = to_bytes(self._path)
        for remove, what in ((os.unlink, path), (os.rmdir, os.path.dirname(path))):
            try:
                remove(what)
            except OSError:
                pass  # it was never made, or the script has removed itself
