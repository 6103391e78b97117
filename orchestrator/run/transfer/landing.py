"""Where fetched files land. Names come from the host, so none may lead out of the folder, by `..` or by a link."""

import os
import stat
from contextlib import suppress
from io import FileIO

from orchestrator.run.transfer.remote import TransferError

_MOST_WARNINGS = 20


class Landing:
    """Each file is written under a temporary name, and renamed once it is whole. Methods raise OSError."""

    def __init__(self, root: str) -> None:
        self.files = self.size = 0
        self.warnings: list[str] = []
        self._root = root
        self._folders: set[tuple[str, ...]] = set()  # known to be real ones, not links
        self._landed: set[str] = set()
        self._spare = f".orch-{os.urandom(6).hex()}"
        self._file: FileIO | None = None
        self._temporary = self._path = ""

    def warn(self, text: str) -> None:
        if len(self.warnings) <= _MOST_WARNINGS:
            self.warnings.append(text if len(self.warnings) < _MOST_WARNINGS else "more was left out")

    @staticmethod
    def _parts(name: str) -> tuple[str, ...]:
        parts = tuple(part for part in name.split("/") if part not in ("", "."))
        if ".." in parts or "\0" in name or not parts:
            raise TransferError(f"the host sent a name that leads out of the folder: {name[:200]!r}")
        return parts

    def _folder(self, parts: tuple[str, ...], mode: int = 0o777) -> str:
        """A link that an earlier fetch left in the way is replaced, never followed."""
        if not self._folders:
            os.makedirs(self._root, exist_ok=True)
            self._folders.add(())
        for depth in () if parts in self._folders else range(1, len(parts) + 1):
            if parts[:depth] not in self._folders:
                path = os.path.join(self._root, *parts[:depth])
                with suppress(FileNotFoundError):
                    if not stat.S_ISDIR(os.lstat(path).st_mode):
                        os.unlink(path)
                with suppress(FileExistsError):
                    os.mkdir(path, mode & 0o777 | 0o700)
                self._folders.add(parts[:depth])
        return os.path.join(self._root, *parts)

    def _aim(self, name: str) -> None:
        parts = self._parts(name)
        folder = self._folder(parts[:-1])
        self._temporary, self._path = f"{folder}/{self._spare}", f"{folder}/{parts[-1]}"

    def folder(self, name: str, mode: int) -> None:
        self._folder(self._parts(name), mode)

    def begin(self, name: str, mode: int) -> None:
        self._aim(name)
        self._file = FileIO(os.open(self._temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode & 0o777 | 0o600), "w")

    def write(self, data: bytes | memoryview) -> None:
        self.size += len(data)
        while data and self._file is not None:
            data = data[self._file.write(data) :]

    def end(self) -> None:
        if self._file is not None:
            self._file.close()
            os.replace(self._temporary, self._path)
            self._landed.add(self._path)
            self._file, self.files = None, self.files + 1

    def duplicate(self, name: str, original: str) -> None:
        """A hard link, which may only be to a file of this fetch."""
        source = os.path.join(self._root, *self._parts(original))
        if source not in self._landed:
            self.warn(f"left out {name}: it is a hard link to something that was not fetched")
            return
        self._aim(name)
        os.link(source, self._temporary, follow_symlinks=False)
        os.replace(self._temporary, self._path)
        self.files += 1

    def link(self, name: str, target: str) -> None:
        """Only one that stays inside: any other would show the controller's files as the host's."""
        steps = [step for step in target.split("/") if step not in ("", ".")]
        climbs = steps.count("..")
        if target[:1] in "/" or "\0" in target or ".." in steps[climbs:] or climbs >= len(self._parts(name)):
            self.warn(f"left out {name}: it is a link to {target[:200]}, outside the folder")
            return
        self._aim(name)
        self._landed.discard(self._path)
        os.symlink(target, self._temporary)
        os.replace(self._temporary, self._path)

    def close(self) -> None:
        """Drop a file that is not whole."""
        if self._file is not None:
            self._file.close()
        with suppress(OSError):
            os.unlink(self._temporary)
