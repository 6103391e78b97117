"""Checksums of content. SHA-256 is the one by which controller and host compare files."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable

_BUILT_IN = "_sha2" if sys.version_info >= (3, 12) else "_sha256"
WORTH_OPENSSL = 1 << 18


def new_hash(kind: str = "sha256", size: int = WORTH_OPENSSL) -> "Any":
    """Python's own SHA-256 is five times slower than OpenSSL's, but saves the 2.5 ms that it takes to load that."""
    if kind == "sha256" and size < WORTH_OPENSSL and "hashlib" not in sys.modules:
        try:
            return __import__(_BUILT_IN).sha256()
        except ImportError:
            pass  # Red Hat builds Python without it
    import hashlib

    return hashlib.new(kind)


def digest_of(data: "bytes | Iterable[bytes]", kind: str = "sha256", size: int = WORTH_OPENSSL) -> str:
    """In hex. `size` is how many bytes the pieces will come to, if that is known."""
    if isinstance(data, bytes):
        data, size = (data,), len(data)
    checksum = new_hash(kind, size)
    for piece in data:
        checksum.update(piece)
    return str(checksum.hexdigest())
