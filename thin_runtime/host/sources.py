"""Where a state's content comes from."""

from thin_runtime.common.errors import HostError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Iterator

    from thin_runtime.host.access import Reader

_PIECE = 1 << 20


def digest_of(data: bytes) -> str:
    from hashlib import sha256

    return sha256(data).hexdigest()


class Content:
    """Bytes that may not have arrived yet. `digest` is their SHA-256 in hex."""

    def __init__(self, size: int, digest: str, pieces: "Callable[[], Iterator[bytes]]") -> None:
        self.size = size
        self.digest = digest
        self.pieces = pieces

    @classmethod
    def of(cls, data: bytes) -> "Content":
        return cls(len(data), digest_of(data), lambda: iter([data]))

    def read(self) -> bytes:
        return b"".join(self.pieces())


class Sources:
    def __init__(self, host: "Reader") -> None:
        self._host = host

    def open(self, source: "str | list[str]", source_hash: "str | None" = None, skip_verify: bool = False) -> Content:
        """The first of the addresses that exists, rendered if the state has `template`."""
        chunk = self._host.chunk
        for address in [source] if isinstance(source, str) else source:
            if address.startswith("/") and self._host.files.kind(address, follow=True) == "file":
                return Content.of(self._host.files.read(address))
            known = chunk.files.get(address) if chunk else None
            if chunk and known and known.get("late"):
                known = self._host.ask("render", position=chunk.position, address=address)
            if known and "error" in known:
                raise HostError(known["error"])
            if known:
                return self._from_controller(known["size"], known["digest"])
        raise HostError(f"the source {source} does not exist")

    def _from_controller(self, size: int, digest: str) -> Content:
        def pieces() -> "Iterator[bytes]":
            for offset in range(0, size, _PIECE):
                yield self._host.ask("read", digest=digest, offset=offset, size=_PIECE)

        return Content(size, digest, pieces)
