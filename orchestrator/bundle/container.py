"""The file: a plain tar of the manifest, its signature, and the members in the manifest's order.

The manifest fixes every other byte. So the reader parses no archive: it compares the file with what it must be.
"""

import tarfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import sha256

from orchestrator.bundle.manifest import Manifest, Member, decoded
from orchestrator.bundle.parts import Joined, Output
from orchestrator.bundle.signing import Trust, sign, signer_of
from orchestrator.errors import UsageError
from orchestrator.streams import PIECE, Beside, Consumer, hashed

MANIFEST, SIGNATURE = "manifest.json", "manifest.json.sig"
LARGEST_MANIFEST = 64 << 20
_SIGNATURE_SIZE = 8192  # enough for a certificate with large RSA keys
_BLOCK = tarfile.BLOCKSIZE
_END = bytes(2 * _BLOCK)


@dataclass(frozen=True, slots=True)
class Payload:
    """A member to be written. `produce` gives its bytes to a consumer."""

    name: str
    produce: Callable[[Consumer], object]


def _header(name: str, size: int) -> bytes:
    info = tarfile.TarInfo(name)
    info.size = size
    return info.tobuf(tarfile.GNU_FORMAT)


def _padding(size: int) -> bytes:
    return bytes(-size % _BLOCK)


def write_bundle(output: Output, manifest: Manifest, payloads: Sequence[Payload], key: str) -> None:
    """The manifest comes first but is known last, so room is left for it."""
    largest = tuple(Member(payload.name, 1 << 59, "0" * 64) for payload in payloads)
    room = len(replace(manifest, members=largest).encoded())
    if room > LARGEST_MANIFEST:
        raise UsageError(f"the list of contents is larger than {LARGEST_MANIFEST >> 20} MB")
    offset, members = 2 * _BLOCK + room + len(_padding(room)) + _SIGNATURE_SIZE, []
    for payload in payloads:
        member, offset = _write_member(output, offset, payload)
        members.append(member)
    output.write(offset, _END)
    text = replace(manifest, members=tuple(members)).encoded().ljust(room)
    signature = sign(text, key).ljust(_SIGNATURE_SIZE, b"\n")
    if len(signature) > _SIGNATURE_SIZE:
        raise UsageError(f"a signature by {key} is larger than the {_SIGNATURE_SIZE} bytes that a bundle has for it")
    output.write(0, _header(MANIFEST, room) + text + _padding(room) + _header(SIGNATURE, len(signature)) + signature)


def _write_member(output: Output, offset: int, payload: Payload) -> tuple[Member, int]:
    checksum, start, size = sha256(), offset + len(_header(payload.name, 0)), 0

    def store(piece: bytes) -> None:
        nonlocal size
        checksum.update(piece)
        output.write(start + size, piece)
        size += len(piece)

    with Beside(store) as consume:
        payload.produce(consume)
    output.write(offset, _header(payload.name, size))
    output.write(start + size, _padding(size))
    return Member(payload.name, size, checksum.hexdigest()), start + size + len(_padding(size))


class Bundle:
    """A file whose signature holds. Nothing else of it has been read. Every method raises UsageError."""

    def __init__(self, path: str, trust: Trust | None) -> None:
        self.file = Joined(path)
        self._offset = 0
        text = self._leading(MANIFEST, LARGEST_MANIFEST)
        signature = self._leading(SIGNATURE, _SIGNATURE_SIZE)
        try:
            self.signer = signer_of(text, signature, trust)
            self.manifest = decoded(text)
        except (ValueError, RecursionError) as error:
            raise self._refusal(str(error)) from None
        self.id = sha256(text).hexdigest()[:16]
        self._places: dict[str, tuple[int, Member]] = {}

    def _refusal(self, why: str) -> UsageError:
        return UsageError(f"{self.file.path} is refused: {why}")

    def _cut(self) -> UsageError:
        part = self.file.next_part
        return self._refusal("it is cut short" + (f"; is {part} missing?" if part else ""))

    def _exactly(self, offset: int, size: int) -> bytes:
        data = self.file.read(offset, size)
        if len(data) < size:
            raise self._cut()
        return data

    def _found_here(self) -> tarfile.TarInfo | None:
        with suppress(tarfile.HeaderError):
            return tarfile.TarInfo.frombuf(self.file.read(self._offset, _BLOCK), "utf-8", "replace")
        return None

    def _leading(self, name: str, largest: int) -> bytes:
        found = self._found_here()
        if found is None or found.name != name or not 0 <= found.size <= largest:
            raise self._refusal("it is not a bundle, or its start is damaged")
        return self._exactly(self._pass(name, found.size), found.size)

    def _pass(self, name: str, size: int) -> int:
        """Step over the member that must come next, and give the offset of its content."""
        header, padding = _header(name, size), _padding(size)
        self._expect(header, f"the header of {name} was altered")
        start = self._offset
        self._offset += size
        self._expect(padding, f"{name} was altered")
        return start

    def _expect(self, data: bytes, otherwise: str) -> None:
        if self._exactly(self._offset, len(data)) != data:
            found = self._found_here()
            if found and found.name in (MANIFEST, SIGNATURE, *self._places) and found.name not in otherwise:
                raise self._refusal(f"it repeats the member {found.name}")
            if found and self._offset and found.name not in otherwise:
                raise self._refusal(f"it has the member {found.name!r} where its manifest does not list it")
            raise self._refusal(otherwise)
        self._offset += len(data)

    def check_layout(self) -> None:
        """All but the members' content."""
        if self._places:
            return
        for member in self.manifest.members:
            self._places[member.name] = self._pass(member.name, member.size), member
        self._expect(_END, "its end was altered")
        if self._offset != self.file.size:
            raise self._refusal("something was added after its end")

    def pieces(self, name: str) -> Iterator[bytes]:
        """Raises after the last if they are not what was signed. Until then they must not be used."""
        self.check_layout()
        start, member = self._places[name]
        pieces = (self._exactly(start + at, min(PIECE, member.size - at)) for at in range(0, member.size, PIECE))
        return hashed(pieces, member.sha256, self._refusal(f"{name} was altered"))

    def verify(self, but: Sequence[str] = ()) -> None:
        for name in sorted({member.name for member in self.manifest.members} - set(but)):
            for _ in self.pieces(name):
                pass
