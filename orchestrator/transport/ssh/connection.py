"""asyncssh's client connection, with less waiting, fewer packets and less work for each login.

This goes below asyncssh's documented interface, so pyproject.toml names the minor versions that it is tested on.
"""

import asyncio
import copy
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import asyncssh

_SMALL = 128  # bytes; an empty SSH packet is smaller, with any MAC
_UNSIGNED = b"\0"  # how a request begins that only asks whether a key would do


class _Pairing:
    """A transport that sends a small write together with the next.

    asyncssh puts an empty packet before each real one. Sent apart, it costs a system call here and wakes sshd there.
    """

    def __init__(self, transport: Any) -> None:
        self._transport = transport
        self._held = b""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if self._held or len(data) >= _SMALL:
            data, self._held = self._held + data, b""
            self._transport.write(data)
        else:
            self._held = data
            asyncio.get_running_loop().call_soon(self._release)  # before the abort with which asyncssh ends

    def _release(self) -> None:
        if self._held and not self._transport.is_closing():
            self.write(b"")


class Connection(asyncssh.SSHClientConnection):
    _hurried: Any = None  # the socket, while what arrives on it is acknowledged at once

    def connection_made(self, transport: Any) -> None:
        if isinstance(transport, asyncio.Transport) and hasattr(socket, "TCP_QUICKACK"):
            self._hurried = transport.get_extra_info("socket")
        super().connection_made(_Pairing(transport))  # type: ignore[arg-type]

    def data_received(self, data: bytes, datatype: asyncssh.DataType = None) -> None:
        """Until a session starts, sshd holds back a small packet while another is unacknowledged: 40 ms each time."""
        super().data_received(data, datatype)
        if self._hurried is not None:
            with suppress(OSError):
                self._hurried.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)

    def stop_hurrying(self) -> None:
        self._hurried = None

    async def send_userauth_request(self, method: bytes, *args: bytes, key: Any = None, trivial: bool = True) -> None:
        """Asking first whether a key would do takes a round trip. RFC 4252, section 7, lets a client sign at once."""
        attempt: Any = self._auth
        if method == b"publickey" and args[0] == _UNSIGNED and _signs_for_free(attempt._keypair):
            await attempt._send_signed_request()
        else:
            await super().send_userauth_request(method, *args, key=key, trivial=trivial)


def _signs_for_free(pair: asyncssh.SSHKeyPair) -> bool:
    """An agent or a security key may ask the user before each signature."""
    return pair.get_key_type() == "local" and b"sk-" not in pair.algorithm


@lru_cache(maxsize=64)
def _checked(**arguments: Any) -> asyncssh.SSHClientConnectionOptions:
    """Checking them is a fifth of what a login costs the controller, and most hosts have the same."""
    return asyncssh.SSHClientConnectionOptions(**arguments)


async def connect(
    way: Any, host: str, port: int, client: Callable[[], asyncssh.SSHClient], **arguments: Any
) -> Connection:
    """Like `asyncssh.connect` with `way` as its tunnel, for arguments that can be hashed."""
    loop = asyncio.get_running_loop()
    options = copy.copy(_checked(**arguments))
    options.host, options.port, options.protocol_factory = host, port, client
    options.waiter = loop.create_future()
    connection = Connection(loop, options, wait="auth")
    try:
        await way.create_connection(lambda: connection, host, port)
        await options.waiter
    except BaseException:
        options.waiter.cancel()
        connection.abort()
        raise
    return connection
