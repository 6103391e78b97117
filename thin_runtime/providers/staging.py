"""Sources as files on the host, for tools that take only a path."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable

    from thin_runtime.host.access import Writer


class Staging:
    """A private folder that is made when first needed, and removed at the end of the `with` block."""

    def __init__(self, writer: "Writer", uid: "int | None" = None) -> None:
        self._writer = writer
        self._uid = uid
        self._folder = ""

    def __enter__(self) -> "Staging":
        return self

    def __exit__(self, *error: object) -> None:
        if self._folder:
            self._writer.files.remove(self._folder)

    def folder(self) -> str:
        if not self._folder:
            folder = f"/var/tmp/orch-{os.urandom(8).hex()}"  # /tmp is often in memory, and packages are large
            self._writer.files.make_directory(folder, 0o700)
            self._folder = folder
        return self._folder

    def put(self, name: str, content: "bytes | Iterable[bytes]") -> str:
        path = f"{self.folder()}/{name.replace('/', '_')}"
        self._writer.files.write(path, content, 0o600, self._uid)
        if self._uid is not None:
            self._writer.files.set_mode(self._folder, 0o711)
        return path

    def fetch(self, name: str, source: str) -> str:
        """Salt checks no hash for these sources either."""
        return self.put(name, self._writer.sources.open(source, skip_verify=True).pieces())
