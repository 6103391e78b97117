"""Bytes to text and back, without loss: bytes that are not UTF-8 travel as lone surrogates."""


def to_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def to_bytes(text: str) -> bytes:
    """Also for paths and arguments, which Python 3.6 in the C locale takes only as bytes."""
    return text.encode("utf-8", "surrogateescape")
