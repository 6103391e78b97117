"""Roles' passwords are hashed here, so that the clear text reaches neither the server nor its log."""

import hashlib
import hmac
import os
from binascii import a2b_base64, b2a_base64

from thin_runtime.common.text import to_bytes, to_text

SCRAM, MD5 = "scram-sha-256", "md5"
_ROUNDS = 4096


def method_of(text: str) -> "str | None":
    """None for clear text."""
    if text.startswith("SCRAM-SHA-256$"):
        return SCRAM
    return MD5 if len(text) == 35 and text.startswith("md5") and not text[3:].strip("0123456789abcdef") else None


def _prepared(password: str) -> bytes:
    """SASLprep, as clients apply it: a password that it forbids is used as it is."""
    import stringprep as tables
    from unicodedata import normalize

    text = normalize(
        "NFKC", "".join(" " if tables.in_table_c12(c) else c for c in password if not tables.in_table_b1(c))
    )
    forbidden = [
        getattr(tables, f"in_table_{name}") for name in ("a1", "c21_c22", "c3", "c4", "c5", "c6", "c7", "c8", "c9")
    ]
    is_mixed = any(map(tables.in_table_d1, text)) and (
        any(map(tables.in_table_d2, text)) or not (tables.in_table_d1(text[0]) and tables.in_table_d1(text[-1]))
    )
    return to_bytes(password if not text or is_mixed or any(check(c) for c in text for check in forbidden) else text)


def _scram(password: str, salt: bytes, rounds: int) -> str:
    salted = hashlib.pbkdf2_hmac("sha256", _prepared(password), salt, rounds)
    client, server = (hmac.new(salted, label, "sha256").digest() for label in (b"Client Key", b"Server Key"))
    parts = [to_text(b2a_base64(part, newline=False)) for part in (salt, hashlib.sha256(client).digest(), server)]
    return "SCRAM-SHA-256${}:{}${}:{}".format(rounds, *parts)


def hashed(role: str, password: str, method: str) -> str:
    if method_of(password):
        return password
    return (
        _scram(password, os.urandom(16), _ROUNDS)
        if method == SCRAM
        else MD5 + hashlib.md5(to_bytes(password + role)).hexdigest()
    )


def matches(role: str, password: str, stored: str) -> bool:
    if method_of(stored) != SCRAM or method_of(password):
        return stored == hashed(role, password, MD5)
    rounds, salt = stored.split("$")[1].split(":")
    return stored == _scram(password, a2b_base64(salt), int(rounds))
