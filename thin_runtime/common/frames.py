"""The protocol between controller and host, without I/O.

A frame is a four-byte length and a message: [kind, number, name, body]. Requests go both ways. The host
trusts the controller, whose messages are in `marshal` format, the fastest to load. The controller does not
trust the host, whose messages are MessagePack: plain data, whatever the bytes.
"""

from _struct import pack  # `struct` is this and a file to find

from thin_runtime.common.text import to_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

REQUEST, REPLY, FAULT, NOTE = range(4)

MARSHAL_VERSION = 2  # read by every Python 3, and never makes two values share one object
HEARTBEAT_SECONDS = 10
SILENCE_SECONDS = 90  # a host that hears nothing for this long takes the controller for dead
LARGEST_FROM_HOST = 128 << 20


class FrameTooLarge(Exception):
    """The other end announced more than it may send."""


def frame(message: bytes) -> bytes:
    return len(message).to_bytes(4, "big") + message


class Splitter:
    """Cuts a stream of bytes into messages."""

    def __init__(self, largest: int = 1 << 32) -> None:
        self._largest = largest
        self._buffer = bytearray()

    def feed(self, data: bytes) -> "list[bytearray]":
        buffer = self._buffer
        buffer += data
        messages = []
        while len(buffer) >= 4:
            size = int.from_bytes(buffer[:4], "big")
            if size > self._largest:
                raise FrameTooLarge(f"a message of {size} bytes, where the limit is {self._largest}")
            if len(buffer) < 4 + size:
                break
            messages.append(buffer[4 : 4 + size])
            del buffer[: 4 + size]
        return messages


def to_msgpack(value: object) -> bytes:
    """Anything that is not plain data is sent as its text."""
    parts: "list[bytes]" = []
    _write(value, parts.append)
    return b"".join(parts)


def _write(value: "Any", put: "Callable[[bytes], None]") -> None:
    if isinstance(value, str):
        data = to_bytes(value)
        put(pack(">BI", 0xDB, len(data)) + data)
    elif value is None or isinstance(value, bool):
        put(b"\xc0" if value is None else b"\xc3" if value else b"\xc2")
    elif isinstance(value, int) and -(1 << 63) <= value < 1 << 63:
        put(pack(">Bq", 0xD3, value))
    elif isinstance(value, float):
        put(pack(">Bd", 0xCB, value))
    elif isinstance(value, dict):
        put(pack(">BI", 0xDF, len(value)))
        for key, item in value.items():
            _write(str(key) if isinstance(key, tuple) else key, put)
            _write(item, put)
    elif isinstance(value, (list, tuple, set, frozenset)):
        put(pack(">BI", 0xDD, len(value)))
        for item in value:
            _write(item, put)
    elif isinstance(value, (bytes, bytearray)):
        put(pack(">BI", 0xC6, len(value)) + value)
    else:
        _write(str(value), put)
