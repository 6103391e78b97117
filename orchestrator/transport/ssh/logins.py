"""Logins: the time limit, bastions that are shared, and new tries after a drop."""

import asyncio
import logging
import os
import random
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from weakref import WeakValueDictionary

import asyncssh
from asyncssh import SSHClientConnection

from orchestrator.errors import Unreachable
from orchestrator.inventory.target import Target
from orchestrator.transport.link import Link, LoginSettings
from orchestrator.transport.ssh.channel import SshLink
from orchestrator.transport.ssh.dial import Direct, Proxy
from orchestrator.transport.ssh.handshake import Handshake
from orchestrator.transport.ssh.keys import Keyring
from orchestrator.transport.ssh.known_hosts import KnownHosts
from orchestrator.transport.ssh.route import Hop, Routes
from orchestrator.transport.ssh.trust import Refused, Trust, TryAgain

_log = logging.getLogger(__name__)
_PAUSES = (0.1, 0.2, 0.4, 0.8, 1.5, 2, 3)  # seconds, before each new try
_PROXY_WAS_DROPPED = re.compile(rb"exchange_identification|Connection reset")
_PRIVATE_OPTIONS = ("setenv",)


class _Dropped(Unreachable):
    """The server hung up before authentication, as a busy one does."""


class SshLogins:
    def __init__(self, settings: LoginSettings, routes: Routes) -> None:
        self.keyring = Keyring(settings.passphrases)
        self._settings = settings
        self._routes = routes
        self._known_hosts = cache(KnownHosts)
        self._threads = ThreadPoolExecutor(64, "orch-names")  # the loop's own pool is too small for slow look-ups
        self._bastions: dict[str, asyncio.Task[SSHClientConnection]] = {}
        self._proxies: set[asyncio.Task[None]] = set()
        self._turns: WeakValueDictionary[object, asyncio.Semaphore] = WeakValueDictionary()

    async def route(self, target: Target) -> Hop:
        if self._routes.config.may_block:
            return await asyncio.get_running_loop().run_in_executor(self._threads, self._routes.to, target)
        return self._routes.to(target)

    def trust(self, hop: Hop) -> Trust:
        return Trust(hop, self._settings, self._known_hosts)

    async def connect(self, target: Target) -> Link:
        began = time.monotonic()
        hop = await self.route(target)
        _log.info("%s: logging in as %s, within %g s", target.name, hop, hop.limit)
        for option in hop.options.given.values() if _log.isEnabledFor(logging.INFO) else ():
            shown = "..." if option.keyword in _PRIVATE_OPTIONS else " ".join(option.values)
            _log.info("%s: %s %s (%s)", target.name, option.keyword, shown, option.place)
        connection = await self.log_in(hop)
        _log.info("%s: logged in after %.0f ms", target.name, (time.monotonic() - began) * 1000)
        return SshLink(target, hop, connection, time.monotonic() - began)

    async def log_in(self, hop: Hop) -> SSHClientConnection:
        """Raises Unreachable."""
        try:
            return await asyncio.wait_for(self._persist(hop), hop.limit)
        except asyncio.TimeoutError:
            raise Unreachable(f"timed out after {hop.limit:g} s, connecting to {hop}") from None

    async def _persist(self, hop: Hop) -> SSHClientConnection:
        trust, pauses = self.trust(hop), iter(_PAUSES)
        server = hop.host, hop.port, str(hop.through), hop.proxy_command
        turns = self._turns.setdefault(server, asyncio.Semaphore(self._settings.logins_at_once))
        while True:
            try:
                async with turns:
                    return await self._attempt(hop, trust)
            except TryAgain:
                continue
            except _Dropped as error:
                if (pause := next(pauses, None)) is None:
                    raise Unreachable(f"{error}, {len(_PAUSES) + 1} times") from None
                _log.info("%s: %s; trying again", hop.host, error)
                await asyncio.sleep(pause * random.uniform(0.5, 1.5))

    async def _attempt(self, hop: Hop, trust: Trust) -> SSHClientConnection:
        handshake = Handshake(hop, trust, self.keyring)
        if hop.proxy_command:
            return await self._by_proxy(hop, handshake)
        tunnel = await self._bastion(hop.through) if hop.through else Direct(hop, self._threads)
        try:
            return await handshake.connect(tunnel)
        except (asyncssh.Error, OSError, ValueError) as error:
            raise _explained(error, hop) from None

    async def _by_proxy(self, hop: Hop, handshake: Handshake) -> SSHClientConnection:
        proxy = Proxy(hop.proxy_command)
        try:
            try:
                connection = await handshake.connect(proxy)
            except BaseException:
                await proxy.close()
                raise
        except (asyncssh.Error, OSError, ValueError) as error:
            # The command may be an ssh whose own login was refused, so only a drop that it names is tried again.
            kind = _Dropped if _PROXY_WAS_DROPPED.search(proxy.said) else Unreachable
            said = " ".join(proxy.said.decode(errors="replace").split())
            raise kind(f"ProxyCommand `{hop.proxy_command}` gave no connection: {said or error}") from None
        task = asyncio.create_task(_close_after(connection, proxy))
        self._proxies.add(task)
        task.add_done_callback(self._proxies.discard)
        return connection

    async def _bastion(self, hop: Hop) -> SSHClientConnection:
        task = self._bastions.get(str(hop))
        if task is None or (task.done() and _worth_another_login(task)):
            _log.info("logging in to the bastion %s", hop)
            task = self._bastions[str(hop)] = asyncio.create_task(self.log_in(hop))
        try:
            connection = await asyncio.shield(task)
        except Unreachable as error:
            advice = str(error).replace("see --ask-pass", "see --ask-jump-pass")
            raise (Refused if isinstance(error, Refused) else Unreachable)(f"bastion {hop.host}: {advice}") from None
        return connection

    async def close(self) -> None:
        for task in reversed(self._bastions.values()):
            if not task.cancel() and not task.cancelled() and task.exception() is None:
                task.result().close()
        self.keyring.close()
        self._threads.shutdown(wait=False, cancel_futures=True)
        await asyncio.gather(*self._bastions.values(), return_exceptions=True)
        if self._proxies:
            await asyncio.wait(self._proxies, timeout=1)


async def _close_after(connection: SSHClientConnection, proxy: Proxy) -> None:
    try:
        await connection.wait_closed()
    finally:
        await proxy.close()


def _worth_another_login(task: "asyncio.Task[SSHClientConnection]") -> bool:
    if task.cancelled():
        return True
    return task.result().is_closed() if task.exception() is None else not isinstance(task.exception(), Refused)


def _explained(error: Exception, hop: Hop) -> Unreachable:
    place = f"{hop.host} port {hop.port}"
    if isinstance(error, (asyncssh.ConnectionLost, ConnectionResetError, BrokenPipeError)):
        return _Dropped(f"{place} closed the connection before the login")
    if isinstance(error, asyncssh.ChannelOpenError) and hop.through:
        return Unreachable(f"the bastion {hop.through.host} cannot reach {place}: {error.reason}")
    if isinstance(error, socket.gaierror):
        return Unreachable(f"cannot resolve the name {hop.host}: {error.strerror}")
    if isinstance(error, OSError) and error.errno:
        return Unreachable(f"cannot connect to {place}: {os.strerror(error.errno)}")
    return Unreachable(f"cannot connect to {place}: {str(error)[:600]}")
