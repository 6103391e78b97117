"""Downloads that the controller supplies, from a bundle or its own network, when the option `supplied` is set."""

from thin_runtime.host.files import FileWriter
from thin_runtime.host.sources.content import Supplied

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable

    from thin_runtime.host.access import Reader


class Offered(Supplied):
    """`address` is the file's name. What `about` holds depends on the kind of download."""

    def __init__(self, host: "Reader", name: str, size: int, digest: str, about: str) -> None:
        super().__init__(host, name, size, digest, None)
        self.about = about


def offer(host: "Reader", kind: str, **what: "Any") -> "list[Offered] | None":
    """None if the host is to fetch it by itself. Raises HostError if nobody may."""
    if not host.opts.get("supplied"):
        return None
    files = host.ask(f"supply_{kind}", position=host.chunk and host.chunk.position, **what)
    return None if files is None else [Offered(host, *file) for file in files]


def lay(folder: str, name: str, pieces: "bytes | Iterable[bytes]", uid: "int | None" = None) -> None:
    """Write a file in a scratch folder, which even a dry run may. The folders in its name are made too."""
    files, path = FileWriter(), folder
    for part in name.split("/")[:-1]:
        path += f"/{part}"
        if files.kind(path) is None:
            files.make_directory(path, 0o700, uid=uid)
    files.write(f"{folder}/{name}", pieces, 0o600, uid, durable=False)
