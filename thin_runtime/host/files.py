"""Reading and changing files. Paths reach the system as bytes, which Python 3.6 in the C locale needs."""

import os
import stat

from thin_runtime.common.text import to_bytes, to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable

    from thin_runtime.common.plans import Effects

_KINDS = {stat.S_IFREG: "file", stat.S_IFDIR: "directory", stat.S_IFLNK: "link"}


class FileReader:
    def __init__(self, pending: "Effects") -> None:
        self._pending = pending

    def status(self, path: str, follow: bool = False) -> "os.stat_result | None":
        try:
            return os.stat(to_bytes(path), follow_symlinks=follow)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def kind(self, path: str, follow: bool = False) -> "str | None":
        """`file`, `directory`, `link` or `other`; None if nothing is there."""
        status = self.status(path, follow)
        return None if status is None else _KINDS.get(stat.S_IFMT(status.st_mode), "other")

    def read(self, path: str) -> bytes:
        with open(to_bytes(path), "rb") as file:
            return file.read()

    def text(self, path: str) -> "str | None":
        """The content, from which `to_bytes` gives back every byte; None if there is no such file."""
        try:
            return to_text(self.read(path))
        except (FileNotFoundError, NotADirectoryError):
            return None

    def names(self, folder: str) -> "list[str]":
        """What a folder holds, sorted; nothing if there is no such folder."""
        try:
            return sorted(map(to_text, os.listdir(to_bytes(folder))))
        except (FileNotFoundError, NotADirectoryError):
            return []

    def link_target(self, path: str) -> str:
        return to_text(os.readlink(to_bytes(path)))


class FileWriter(FileReader):
    def write(
        self,
        path: str,
        content: "bytes | Iterable[bytes]",
        mode: "int | None" = None,
        uid: "int | None" = None,
        gid: "int | None" = None,
    ) -> None:
        """Replace a file whole or not at all. The mode and owner that are not given stay as they were."""
        target = os.path.realpath(to_bytes(path))
        before = self.status(path, follow=True)
        draft = os.path.join(os.path.dirname(target), b".orch-" + os.urandom(6).hex().encode() + b"~")
        try:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
                file.writelines([content] if isinstance(content, bytes) else content)
                file.flush()
                old_uid, old_gid = (before.st_uid, before.st_gid) if before else (-1, -1)
                os.fchown(file.fileno(), old_uid if uid is None else uid, old_gid if gid is None else gid)
                os.fchmod(
                    file.fileno(), mode if mode is not None else stat.S_IMODE(before.st_mode) if before else 0o644
                )
            os.rename(draft, target)
        except BaseException:
            self.remove(to_text(draft))
            raise

    def make_directory(self, path: str, mode: int = 0o755, parents: bool = False) -> None:
        (os.makedirs if parents else os.mkdir)(to_bytes(path), mode)

    def set_owner(self, path: str, uid: "int | None", gid: "int | None") -> None:
        os.lchown(to_bytes(path), -1 if uid is None else uid, -1 if gid is None else gid)

    def set_mode(self, path: str, mode: int) -> None:
        os.chmod(to_bytes(path), mode)

    def symlink(self, path: str, target: str) -> None:
        """Make `path` a link to `target`, in place of any file or link that is there."""
        draft = to_bytes(path) + b".orch~"
        os.symlink(to_bytes(target), draft)
        os.rename(draft, to_bytes(path))

    def remove(self, path: str) -> None:
        """Remove whatever is at `path`, with all that it holds."""
        kind = self.kind(path)
        if kind == "directory":
            import shutil

            shutil.rmtree(to_bytes(path))
        elif kind is not None:
            os.unlink(to_bytes(path))
