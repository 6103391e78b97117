"""Just enough of OpenPGP (RFC 9580) to keep apt's keyrings without gpg, which many hosts lack."""

from binascii import Error, a2b_base64, b2a_base64

from thin_runtime.common.errors import HostError

_BEGIN, _END = b"-----BEGIN PGP PUBLIC KEY BLOCK-----", b"-----END PGP PUBLIC KEY BLOCK-----"
_PRIMARY, _SUBKEY = 6, 14


class Key:
    """A public key with all its packets. The first of `fingerprints` is the primary key's."""

    def __init__(self) -> None:
        self.data = b""
        self.fingerprints: "list[str]" = []

    def has_id(self, key_id: str, subkeys: bool = True) -> bool:
        return any(each.endswith(key_id) for each in self.fingerprints[: None if subkeys else 1])


def _dearmoured(data: bytes) -> bytes:
    blocks = [block.partition(_END)[0] for block in data.split(_BEGIN)[1:]]
    bodies = [[line.strip() for line in block.splitlines() if b":" not in line] for block in blocks]
    return b"".join(a2b_base64(b"".join(line for line in body if line[:1] != b"=")) for body in bodies) or data


def _packet(data: bytes, at: int) -> "tuple[int, int, int]":
    """The tag of the packet at `at`, and where its body starts and ends."""
    first, second = data[at], data[at + 1]
    if not first & 0x80:
        raise IndexError
    if not first & 0x40:
        start = at + 1 + (1 << (first & 3))
        return first >> 2 & 15, start, start + int.from_bytes(data[at + 1 : start], "big")
    if second < 192:
        return first & 63, at + 2, at + 2 + second
    if second < 224:
        return first & 63, at + 3, at + 3 + (second - 192 << 8) + data[at + 2] + 192
    return first & 63, at + 6, at + 6 + int.from_bytes(data[at + 2 : at + 6], "big")


def _fingerprint(body: bytes) -> str:
    from hashlib import sha1, sha256

    if body[0] <= 4:
        return sha1(b"\x99" + len(body).to_bytes(2, "big") + body).hexdigest().upper()
    return sha256(bytes([0x95 + body[0]]) + len(body).to_bytes(4, "big") + body).hexdigest().upper()


def parse_keys(content: bytes, origin: str) -> "list[Key]":
    """From a binary or an armoured keyring."""
    keys: "list[Key]" = []
    try:
        data, at = _dearmoured(content), 0
        while at < len(data):
            tag, start, end = _packet(data, at)
            if end > len(data):
                raise IndexError
            if tag == _PRIMARY:
                keys.append(Key())
            if tag in (_PRIMARY, _SUBKEY):
                keys[-1].fingerprints.append(_fingerprint(data[start:end]))
            keys[-1].data += data[at:end]
            at = end
    except (Error, IndexError, OverflowError):
        raise HostError(f"{origin} is not an OpenPGP public key") from None
    return keys


def keyring(path: str, keys: "list[Key]") -> bytes:
    """apt tells the format by the name: `.asc` is armoured."""
    data = b"".join(key.data for key in keys)
    if not path.endswith(".asc"):
        return data
    lines = [b2a_base64(data[at : at + 48]) for at in range(0, len(data), 48)]
    return b"".join([_BEGIN, b"\n\n", *lines, b"=", b2a_base64(_checksum(data)), _END, b"\n"])


def _checksum(data: bytes) -> bytes:
    crc = 0xB704CE
    for byte in data:
        crc ^= byte << 16
        for _ in range(8):
            crc = crc << 1 ^ (0x1864CFB if crc & 0x800000 else 0)
    return crc.to_bytes(3, "big")
