"""Temporary room that only its owner can read, and that a killed run does not leave behind for good."""

import fcntl
import os

from thin_runtime.common.errors import HostError
from thin_runtime.common.text import to_bytes, to_text
from thin_runtime.host.files.places import locate

SMALL = 4 << 20
_PREFIX = "orch-scratch-"


def temporary_folder(small: bool = False, executable: bool = False) -> str:
    """What is small may be a secret, and goes to memory. What is not goes to /var/tmp, as /tmp is often memory too."""
    on_disk, in_memory = ["/var/tmp", "/tmp"], ["/run", "/dev/shm"]
    named = os.environ.get("TMPDIR", "")
    folders = [named] * named.startswith("/") + (in_memory + on_disk if small else on_disk + in_memory)
    usable = [folder for folder in folders if os.access(folder, os.W_OK | os.X_OK)]
    if not usable:
        raise HostError("the host has no writable temporary folder; name one in TMPDIR")
    return min(usable, key=lambda folder: _drawbacks(os.statvfs(folder), executable))


def _drawbacks(room: os.statvfs_result, executable: bool) -> "tuple[bool, bool]":
    return executable and bool(room.f_flag & os.ST_NOEXEC), room.f_bavail * room.f_frsize < SMALL


def _fresh_name(folder: str) -> str:
    return f"{folder}/{_PREFIX}{os.urandom(8).hex()}"


def nameless_file() -> int:
    path = to_bytes(_fresh_name(temporary_folder()))
    file = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
    os.unlink(path)
    return file


class ScratchFolder:
    """A context manager that gives the path of a new folder. It is locked while in use, so stale ones are known.

    With `shared`, other users can reach the files in it that they own, but not list or add any.
    """

    def __init__(self, shared: bool = False, inside: "str | None" = None) -> None:
        self._shared = shared
        self._parent = inside or temporary_folder()

    def __enter__(self) -> str:
        self._sweep()
        self._path = _fresh_name(self._parent)
        with locate(self._path) as place:
            os.mkdir(place.name, 0o700, dir_fd=place.folder)
            self._lock = place.open(os.O_RDONLY | os.O_DIRECTORY)
        fcntl.flock(self._lock, fcntl.LOCK_SH)
        os.fchmod(self._lock, 0o711 if self._shared else 0o700)
        return self._path

    def __exit__(self, *error: object) -> None:
        try:
            with locate(self._path) as place:
                place.remove()
        finally:
            os.close(self._lock)

    def _sweep(self) -> None:
        for name in map(to_text, os.listdir(to_bytes(self._parent))):
            if name.startswith(_PREFIX):
                try:
                    _remove_if_stale(f"{self._parent}/{name}")
                except OSError:
                    pass  # in use, or another user's


def _remove_if_stale(path: str) -> None:
    with locate(path) as place:
        folder = place.open(os.O_RDONLY | os.O_DIRECTORY)
        try:
            if os.fstat(folder).st_uid == os.geteuid() and os.listdir(folder):  # an empty one may be about to be locked
                fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                place.remove()
        finally:
            os.close(folder)
