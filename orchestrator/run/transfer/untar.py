"""Unpacks a tar stream as it arrives. The tarfile module would block, and read any size of header into memory."""

import os
import tarfile

from orchestrator.run.transfer.landing import Landing
from orchestrator.run.transfer.remote import TransferError

_BLOCK = tarfile.BLOCKSIZE
_LARGEST_EXTENSION = 1 << 20
_EXTENSIONS = (tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK, tarfile.XHDTYPE, tarfile.XGLTYPE)


def _pax_records(data: bytes) -> dict[str, str]:
    """Each is `LENGTH KEY=VALUE` and a line break. Raises ValueError."""
    records, at = {}, 0
    while at < len(data):
        start = data.index(b" ", at) + 1
        end = at + int(data[at:start])
        if end <= start:
            raise ValueError("an empty record")
        key, _, value = os.fsdecode(data[start : end - 1]).partition("=")
        records[key], at = value, end
    return records


class Untar:
    """Members land under `folder`."""

    def __init__(self, landing: Landing, folder: str) -> None:
        self.whole = False
        self._landing = landing
        self._folder = folder
        self._rest = b""
        self._content = self._padding = 0  # what is still to come of the current member
        self._extension: tarfile.TarInfo | None = None
        self._overrides: dict[str, str] = {}

    def feed(self, data: bytes) -> None:
        """Raises TransferError and OSError."""
        view = memoryview(self._rest + data if self._rest else data)
        try:
            while view and not self.whole and (used := self._step(view)):
                view = view[used:]
        except (tarfile.TarError, ValueError) as error:
            raise TransferError(f"the host sent a damaged archive: {error}") from None
        self._rest = b"" if self.whole else bytes(view)

    def _step(self, view: memoryview) -> int:
        """How many bytes were used; none if more must come first."""
        if self._content:
            self._landing.write(piece := view[: self._content])
            self._content -= len(piece)
            if not self._content:
                self._landing.end()
            return len(piece)
        if self._extension is not None:
            return self._extend(self._extension, view)
        if self._padding:
            self._padding -= (used := min(self._padding, len(view)))
            return used
        if len(view) < _BLOCK:
            return 0
        self._header(bytes(view[:_BLOCK]))
        return _BLOCK

    def _extend(self, extension: tarfile.TarInfo, view: memoryview) -> int:
        if len(view) < extension.size:
            return 0
        data = bytes(view[: extension.size])
        if extension.type == tarfile.XHDTYPE:
            records = _pax_records(data)
            self._overrides.update({key: records[key] for key in ("path", "linkpath", "size") if key in records})
        elif extension.type != tarfile.XGLTYPE:
            key = "path" if extension.type == tarfile.GNUTYPE_LONGNAME else "linkpath"
            self._overrides[key] = os.fsdecode(data.partition(b"\0")[0])
        self._extension = None
        return extension.size

    def _header(self, block: bytes) -> None:
        if block == bytes(_BLOCK):
            self.whole = True
            return
        member = tarfile.TarInfo.frombuf(block, tarfile.ENCODING, "surrogateescape")
        if member.type in _EXTENSIONS:
            if not 0 < member.size <= _LARGEST_EXTENSION:
                raise ValueError(f"a header of {member.size:,} bytes")
            self._extension, self._padding = member, -member.size % _BLOCK
            return
        given, self._overrides = self._overrides, {}
        if (size := int(given.get("size", member.size))) < 0:
            raise ValueError("a negative size")
        self._member(member, given.get("path", member.name), given.get("linkpath", member.linkname), size)

    def _member(self, member: tarfile.TarInfo, name: str, target: str, size: int) -> None:
        name = f"{self._folder}/{name.removeprefix('./')}"
        if member.type in (tarfile.REGTYPE, tarfile.AREGTYPE):
            self._landing.begin(name, member.mode)
            self._content, self._padding = size, -size % _BLOCK
            if not size:
                self._landing.end()
        elif member.isdir():
            self._landing.folder(name, member.mode)
        elif member.issym():
            self._landing.link(name, target)
        elif member.islnk():
            self._landing.duplicate(name, f"{self._folder}/{target}")
        else:
            self._landing.warn(f"left out {name}: it is not a file, folder or link")
            self._padding = size + -size % _BLOCK
