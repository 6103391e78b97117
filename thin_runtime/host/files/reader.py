"""Looking at files. In a dry run they appear as the earlier states would have left them."""

import errno
import os
import stat

from thin_runtime.common.errors import HostError, Missing
from thin_runtime.common.text import to_bytes, to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Iterator

    from thin_runtime.common.plans import Effects
    from thin_runtime.host.files.foresight import Forecast, Foreseen

_LARGEST_READ = 1 << 20
_KINDS = {stat.S_IFREG: "file", stat.S_IFDIR: "directory", stat.S_IFLNK: "link"}
_umask: "list[int]" = []


def default_mode(widest: int) -> int:
    """What the umask leaves of 0o666 for a file, or of 0o777 for a folder."""
    if not _umask:
        _umask.append(os.umask(0o022))  # it can only be read by setting it
        os.umask(_umask[0])
    return widest & ~_umask[0]


def kind_of(status: "os.stat_result | None") -> "str | None":
    return None if status is None else _KINDS.get(stat.S_IFMT(status.st_mode), "other")


def pieces_of(file: int, path: str) -> "Iterator[bytes]":
    """Reads an open file to its end, and closes it. A pipe or device might never end, so it is refused."""
    try:
        status = os.fstat(file)
        if stat.S_ISDIR(status.st_mode):
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), path)
        if not stat.S_ISREG(status.st_mode):
            if status.st_rdev == os.stat(os.devnull).st_rdev:
                return
            raise HostError(f"{path} is not a regular file")
        size = min(max(status.st_size, 1 << 14), _LARGEST_READ)
        yield from iter(lambda: os.read(file, size), b"")
    finally:
        os.close(file)


class _NoForecast:
    """A change that will be applied needs no effects, and working them out would cost a tenth of its time."""

    def __getattr__(self, name: str) -> "Callable[..., Effects]":
        return lambda *args, **kwargs: {}


class FileReader:
    """`pending` is None for a state that is not being rehearsed."""

    def __init__(self, pending: "Effects | None" = None) -> None:
        self._rehearsing = pending is not None
        self._pending = {} if pending is None else pending

    @property
    def forecast(self) -> "Forecast":
        """For the `effects` of a change."""
        if not self._rehearsing:
            return _NoForecast()  # type: ignore[return-value]
        from thin_runtime.host.files.foresight import Forecast

        return Forecast(self._pending)

    def _look(self, path: str, follow: bool) -> "tuple[str, Foreseen | None]":
        from thin_runtime.host.files.foresight import look

        return look(self._pending, path, follow) if path else ("", None)

    def _existing(self, path: str, follow: bool) -> "Foreseen":
        entry = self._look(path, follow)[1]
        if entry is None:
            raise OSError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        return entry

    def status(self, path: str, follow: bool = False) -> "os.stat_result | None":
        if self._pending:
            entry = self._look(path, follow)[1]
            return entry.status() if entry else None
        try:
            return os.stat(to_bytes(path), follow_symlinks=follow)
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
                return None
            raise

    def kind(self, path: str, follow: bool = False) -> "str | None":
        """`file`, `directory`, `link` or `other`; None if nothing is there."""
        return kind_of(self.status(path, follow))

    def pieces(self, path: str, guarded: bool = False) -> "Iterator[bytes]":
        """`guarded` refuses other users' links, as a write does. It is for content that will be put elsewhere."""
        if self._pending:
            entry = self._existing(path, True)
            if entry.disk is None:
                if entry.pieces is None:
                    raise Missing(f"what {path} will hold is not known yet")
                return iter(entry.pieces())
            path = entry.disk
        if not guarded:
            return pieces_of(os.open(to_bytes(path), os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY), path)
        from thin_runtime.host.files.places import locate

        with locate(path, follow=True) as place:
            return pieces_of(place.open(os.O_RDONLY | os.O_NONBLOCK), path)

    def read(self, path: str) -> bytes:
        return b"".join(self.pieces(path))

    def text(self, path: str) -> "str | None":
        """The content, from which `to_bytes` gives back every byte; None if there is no such file."""
        try:
            return to_text(self.read(path))
        except (FileNotFoundError, NotADirectoryError):
            return None

    def names(self, folder: str) -> "list[str]":
        """What a folder holds, sorted; nothing if there is no such folder."""
        if not self._pending:
            return _names_on_disk(folder)
        from thin_runtime.host.files.foresight import pending_below

        real, entry = self._look(folder, True)
        names = set(_names_on_disk(entry.disk) if entry and entry.disk else ())
        for path in pending_below(self._pending, real):
            above, name = os.path.split(path)
            if above == real:
                (names.discard if self._pending["path", path] is None else names.add)(name)
        return sorted(names)

    def walk(
        self, folder: str, depth: "int | None" = None, follow: bool = False
    ) -> "Iterator[tuple[str, os.stat_result]]":
        """All below `folder`, parents first, and `depth` levels down at most. `follow` enters links to folders."""
        stack = [(folder.rstrip("/"), 1)] if depth != 0 else []
        entered = set()
        while stack:
            above, level = stack.pop()
            for name in self.names(above or "/"):
                path = f"{above}/{name}"
                status = self.status(path)
                if status is None:
                    continue
                yield path, status
                inside = self.status(path, True) if follow else status
                if not (inside and stat.S_ISDIR(inside.st_mode)) or (follow and inside[1:3] in entered):
                    continue
                entered.add(inside[1:3])  # its inode and device
                if depth is None or level < depth:
                    stack.append((path, level + 1))

    def link_target(self, path: str) -> str:
        target = self._existing(path, False).target if self._pending else ""
        return target or to_text(os.readlink(to_bytes(path)))

    def real_path(self, path: str) -> str:
        return self._look(path, True)[0]

    def vet(self, path: str, follow: bool = True) -> None:
        """Raise now, while planning, if a write to `path` would be refused for another user's link."""
        from thin_runtime.host.files.places import locate

        if ("path", path) not in self._pending:
            try:
                os.close(locate(path, follow).folder)
            except OSError:
                pass  # the folder may be made first

    def will_hold_secret(self, path: str) -> bool:
        entry = self._look(path, True)[1] if self._pending else None
        return entry is not None and entry.secret

    def absence(self, path: str, message: str) -> HostError:
        """The error for a missing input: Missing if an earlier state of a dry run might yet make it."""
        folder, vague = path, ("anything", "") in self._pending
        while self._pending and not vague and folder.strip("/"):
            folder = os.path.dirname(folder)
            entry = self._look(folder, True)[1]
            vague = entry is not None and entry.vague
        return Missing(message) if vague else HostError(message)


def _names_on_disk(folder: str) -> "list[str]":
    try:
        return sorted(map(to_text, os.listdir(to_bytes(folder))))
    except (FileNotFoundError, NotADirectoryError):
        return []
