"""Sources as files on the host, for tools that take only a path."""

from thin_runtime.host.files.scratch import ScratchFolder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Writer


class Staging:
    """Files for the user `uid`, in a folder that is made when first needed and goes at the end of the `with` block."""

    def __init__(self, writer: "Writer", uid: "int | None" = None) -> None:
        self._writer = writer
        self._uid = uid
        self._scratch: "ScratchFolder | None" = None
        self._folder = ""

    def __enter__(self) -> "Staging":
        return self

    def __exit__(self, *error: object) -> None:
        if self._scratch is not None:
            self._scratch.__exit__()

    def fetch(self, name: str, source: str, verify_ssl: bool = True) -> str:
        """The path of a copy of `source`. Salt checks no hash for these sources either."""
        if self._scratch is None:
            scratch = ScratchFolder(shared=self._uid is not None)
            self._folder, self._scratch = scratch.__enter__(), scratch
        path, content = (
            f"{self._folder}/{name}",
            self._writer.sources.open(source, skip_verify=True, verify_ssl=verify_ssl),
        )
        self._writer.files.write(path, content.pieces(), 0o600, self._uid, durable=False)
        return path
