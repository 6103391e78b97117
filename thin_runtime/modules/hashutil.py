"""Hashes, signatures and base64."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import PURE, READS, WRITES, function
from thin_runtime.common.text import to_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.data import HostData
    from thin_runtime.host.access import Reader, Writer


def as_bytes(value: "str | bytes") -> bytes:
    if isinstance(value, bytes):
        return value
    if not isinstance(value, str):
        raise HostError(f"text is needed, and `{value}` is of type {type(value).__name__}")
    return to_bytes(value)


def hex_digest(value: "str | bytes", algorithm: str) -> str:
    import hashlib

    if algorithm not in hashlib.algorithms_guaranteed:
        raise HostError(f"there is no hash algorithm `{algorithm}`")
    return hashlib.new(algorithm, as_bytes(value)).hexdigest()


def _signature(message: "str | bytes", secret: "str | bytes", algorithm: str = "sha256") -> bytes:
    import hmac

    return hmac.new(as_bytes(secret), as_bytes(message), algorithm).digest()


def _same(one: "str | bytes", other: "str | bytes") -> bool:
    from hmac import compare_digest

    return compare_digest(as_bytes(one), as_bytes(other))


@function("hashutil.digest", effect=PURE)
def digest(host: "HostData", instr: "str | bytes", checksum: str = "md5") -> str:
    """The hash of a text, in hexadecimal."""
    return hex_digest(instr, checksum)


@function("hashutil.digest_file", effect=READS)
def digest_file(host: "Reader", infile: str, checksum: str = "md5") -> str:
    """The hash of a file on the host, in hexadecimal."""
    return str(host.call("file.get_hash", [infile, checksum]))


@function("hashutil.md5_digest", effect=PURE)
def md5_digest(host: "HostData", instr: "str | bytes") -> str:
    """The MD5 hash of a text."""
    return hex_digest(instr, "md5")


@function("hashutil.sha256_digest", effect=PURE)
def sha256_digest(host: "HostData", instr: "str | bytes") -> str:
    """The SHA-256 hash of a text."""
    return hex_digest(instr, "sha256")


@function("hashutil.sha512_digest", effect=PURE)
def sha512_digest(host: "HostData", instr: "str | bytes") -> str:
    """The SHA-512 hash of a text."""
    return hex_digest(instr, "sha512")


@function("hashutil.base64_b64encode", effect=PURE)
def base64_b64encode(host: "HostData", instr: "str | bytes") -> str:
    """Base64, on one line."""
    from base64 import b64encode

    return b64encode(as_bytes(instr)).decode()


@function("hashutil.base64_encodestring", effect=PURE)
def base64_encodestring(host: "HostData", instr: "str | bytes") -> str:
    """Base64, in lines of 76 characters."""
    from base64 import encodebytes

    return encodebytes(as_bytes(instr)).decode()


@function("hashutil.base64_b64decode", "hashutil.base64_decodestring", effect=PURE)
def base64_b64decode(host: "HostData", instr: "str | bytes") -> "str | bytes":
    """What a base64 text stands for: text if it is UTF-8, and bytes otherwise."""
    from base64 import b64decode

    data = b64decode(as_bytes(instr))
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data


@function("hashutil.base64_encodefile", effect=READS)
def base64_encodefile(host: "Reader", fname: str) -> str:
    """A file on the host as base64, in lines of 76 characters."""
    return base64_encodestring(host, host.files.read(fname))


@function("hashutil.base64_decodefile", effect=WRITES)
def base64_decodefile(host: "Writer", instr: str, outfile: str) -> bool:
    """Write what a base64 text stands for to a file on the host."""
    host.files.write(outfile, as_bytes(base64_b64decode(host, instr)))
    return True


@function("hashutil.hmac_compute", effect=PURE)
def hmac_compute(host: "HostData", string: "str | bytes", shared_secret: "str | bytes") -> str:
    """The HMAC-SHA256 of a text, in hexadecimal."""
    return _signature(string, shared_secret).hex()


@function("hashutil.hmac_signature", effect=PURE)
def hmac_signature(host: "HostData", string: "str | bytes", shared_secret: "str | bytes", challenge_hmac: str) -> bool:
    """Whether `challenge_hmac` is the HMAC-SHA256 of a text, in base64."""
    return _same(base64_b64encode(host, _signature(string, shared_secret)), challenge_hmac)


@function("hashutil.github_signature", effect=PURE)
def github_signature(
    host: "HostData", string: "str | bytes", shared_secret: "str | bytes", challenge_hmac: str
) -> bool:
    """Whether `challenge_hmac`, in the form `sha1=HEX`, is the HMAC of a text."""
    algorithm, _, given = challenge_hmac.partition("=")
    return _same(_signature(string, shared_secret, algorithm).hex(), given)
