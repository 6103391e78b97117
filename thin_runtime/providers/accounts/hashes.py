"""Password hashes, made by the host's own C library so that its logins are sure to accept them."""

import os

from thin_runtime.common.errors import HostError
from thin_runtime.common.text import to_bytes, to_text

_PREFIXES = {"sha512": "$6$", "sha256": "$5$", "md5": "$1$", "blowfish": "$2b$12$", "yescrypt": "$y$j9T$"}
_SALT_LETTERS = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
_LIBRARIES = ("libcrypt.so.1", "libcrypt.so.2", None)  # musl has the function in the C library itself


def _crypt(password: str, setting: str) -> str:
    try:
        from _crypt import crypt  # type: ignore[import-not-found,unused-ignore]
    except ImportError:  # Python 3.13 has dropped it
        return _crypt_by_ctypes(password, setting)
    return crypt(password, setting) or "*"


def _crypt_by_ctypes(password: str, setting: str) -> str:
    import ctypes

    for library in _LIBRARIES:
        try:
            crypt = ctypes.CDLL(library).crypt
        except (OSError, AttributeError):
            continue
        crypt.restype = ctypes.c_char_p
        return to_text(crypt(to_bytes(password), to_bytes(setting)) or b"*")
    raise HostError("this host has no libcrypt to hash a password with: give the hash instead")


def matches(password: str, hashed: str) -> bool:
    return hashed.startswith("$") and _crypt(password, hashed) == hashed


def hash_of(password: str, salt: "str | None" = None, algorithm: str = "sha512") -> str:
    if algorithm not in _PREFIXES:
        raise HostError(f"`algorithm` must be one of {', '.join(_PREFIXES)}, not {algorithm}")
    salt = salt or "".join(_SALT_LETTERS[byte % 64] for byte in os.urandom(22 if algorithm == "blowfish" else 16))
    hashed = _crypt(password, _PREFIXES[algorithm] + salt)
    if not hashed.startswith("$"):
        raise HostError(f"this host cannot make a {algorithm} hash with that salt")
    return hashed
