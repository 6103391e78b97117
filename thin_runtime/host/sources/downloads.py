"""Content at a URL. It is fetched once at most, and not at all if its hash shows that the host has it."""

import os
import stat

from thin_runtime.common.contents import PIECE
from thin_runtime.common.digests import digest_of, new_hash
from thin_runtime.common.text import to_bytes
from thin_runtime.host.records import read_record, write_record
from thin_runtime.host.sources.content import Content

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO, Iterator

    from thin_runtime.host.access import Reader
    from thin_runtime.host.files import FileReader
    from thin_runtime.host.sources.checks import Checks
    from thin_runtime.host.sources.urls import Response


def without_login(url: str) -> str:
    scheme, _, rest = url.partition("://")
    server, slash, path = rest.partition("/")
    return f"{scheme}://{server.rpartition('@')[2]}{slash}{path}"


class Download(Content):
    """Its pieces stream from the server and raise at the end if the hash is wrong. Its size needs a copy on disk."""

    def __init__(self, host: "Reader", url: str, checks: "Checks", use_etag: bool) -> None:
        super().__init__(None, None, self._pieces)
        self.address = without_login(url).partition("?")[0]  # a query often holds a token
        self._host = host
        self._url = url
        self._checks = checks
        self._etag_record = f"etag-{digest_of(to_bytes(url))[:32]}" if use_etag else None
        self._response: "Response | None" = None
        self._copy: "BinaryIO | None" = None

    def _request(self, etag: "str | None" = None) -> "Response":
        from thin_runtime.host.sources.urls import fetch

        return fetch(self._host, self._url, self.address, self._checks.verify_ssl, etag)

    def reach(self) -> None:
        if self._copy is None and self._response is None:
            self._response = self._request()

    def _pieces(self) -> "Iterator[bytes]":
        if self._copy is None:
            return self._stream()
        copy = self._copy.fileno()
        return (os.pread(copy, PIECE, offset) for offset in range(0, self.size, PIECE))

    def _stream(self) -> "Iterator[bytes]":
        expected = self._checks.expected(self.address)
        response, self._response = self._response or self._request(), None
        checksum = new_hash(expected[0] if expected else "sha256")
        for piece in response.pieces:
            checksum.update(piece)
            yield piece
        self._checks.compare(self.address, checksum.hexdigest())
        context = self._host.context
        if self._etag_record and response.etag and not expected and context.may_write and context.state_dir:
            write_record(context.state_dir, self._etag_record, f"{checksum.hexdigest()} {response.etag}")

    def keep(self) -> None:
        if self._copy is None:
            self._copy = self.file()
            self.known_size = os.fstat(self._copy.fileno()).st_size

    @property
    def size(self) -> int:
        self.keep()
        return self.known_size or 0

    @property
    def digest(self) -> str:
        expected = self._checks.expected(self.address)
        if expected is not None and expected[0] == "sha256":
            return expected[1]
        size = self.size
        return digest_of(self.pieces(), size=size)

    def read_if_small(self, limit: int) -> "bytes | None":
        self.reach()
        announced = self._response.size if self._response else None
        return None if announced is not None and announced > limit else super().read_if_small(limit)

    def is_at(self, files: "FileReader", path: str, status: "os.stat_result | None" = None) -> bool:
        status = status or files.status(path, follow=True)
        if status is None or not stat.S_ISREG(status.st_mode):
            return False
        expected = self._checks.expected(self.address)
        if expected is not None:
            return digest_of(files.pieces(path), expected[0], status.st_size) == expected[1]
        if self._etag_record and self._copy is None and self._response is None:
            digest, _, etag = (read_record(self._host.context.state_dir, self._etag_record) or "").partition(" ")
            if etag and digest == digest_of(files.pieces(path)):
                response = self._request(etag)
                if response.unchanged:
                    return True
                self._response = response
        return super().is_at(files, path, status)
