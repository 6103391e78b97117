"""One try at a login, by whichever way leads to the server, and the words for why it failed."""

import os
import re
import socket
from typing import Any

import asyncssh

from orchestrator.errors import Unreachable
from orchestrator.transport.ssh.connection import Connection
from orchestrator.transport.ssh.dial import Dropped, Proxy
from orchestrator.transport.ssh.handshake import Handshake
from orchestrator.transport.ssh.keys import Keyring
from orchestrator.transport.ssh.route import Hop
from orchestrator.transport.ssh.trust import Trust

_PROXY_WAS_DROPPED = re.compile(rb"exchange_identification|Connection reset")
_FAILURES = (asyncssh.Error, OSError, ValueError)


async def attempt(hop: Hop, trust: Trust, keyring: Keyring, way: Any) -> Connection:
    """`way` is a `Direct`, a `Proxy` or a bastion's connection. Raises Unreachable or TryAgain."""
    try:
        try:
            return await Handshake(hop, trust, keyring).connect(way)
        except BaseException:
            if isinstance(way, Proxy):
                await way.close()
            raise
    except _FAILURES as error:
        raise _proxy_failure(error, hop, way) if isinstance(way, Proxy) else _explained(error, hop) from None


def _proxy_failure(error: Exception, hop: Hop, proxy: Proxy) -> Unreachable:
    """The command may be an ssh whose own login was refused, so only a drop that it names is tried again."""
    kind = Dropped if _PROXY_WAS_DROPPED.search(proxy.said) else Unreachable
    said = " ".join(proxy.said.decode(errors="replace").split())
    return kind(f"ProxyCommand `{hop.proxy_command}` gave no connection: {said or error}")


def _explained(error: Exception, hop: Hop) -> Unreachable:
    place = f"{hop.host} port {hop.port}"
    if isinstance(error, (asyncssh.ConnectionLost, ConnectionResetError, BrokenPipeError)):
        return Dropped(f"{place} closed the connection before the login")
    if isinstance(error, asyncssh.ChannelOpenError) and hop.through:
        return Unreachable(f"the bastion {hop.through.host} cannot reach {place}: {error.reason}")
    if isinstance(error, socket.gaierror):
        return Unreachable(f"cannot resolve the name {hop.host}: {error.strerror}")
    if isinstance(error, OSError) and error.errno:
        return Unreachable(f"cannot connect to {place}: {os.strerror(error.errno)}")
    return Unreachable(f"cannot connect to {place}: {str(error)[:600]}")
