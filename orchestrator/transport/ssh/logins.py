"""Logins: the time limit, bastions that are shared, and new tries after a drop.

Importing asyncssh takes as long as a round trip, so a thread does that while the first connections are made.
"""

import asyncio
import logging
import random
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from orchestrator.errors import Unreachable
from orchestrator.inventory.target import Target
from orchestrator.transport.link import Link, LoginSettings
from orchestrator.transport.ssh.dial import Direct, Dropped, Proxy
from orchestrator.transport.ssh.known_hosts import KnownHosts
from orchestrator.transport.ssh.library import import_asyncssh
from orchestrator.transport.ssh.route import Hop, Routes
from orchestrator.transport.ssh.trust import Refused, Trust, TryAgain

if TYPE_CHECKING:
    from orchestrator.transport.ssh.connection import Connection
    from orchestrator.transport.ssh.keys import Keyring

_log = logging.getLogger(__name__)
_PAUSES = (0.1, 0.2, 0.4, 0.8, 1.5, 2, 3)  # seconds, before each new try
_PRIVATE_OPTIONS = ("setenv",)


class SshLogins:
    def __init__(self, settings: LoginSettings, routes: Routes) -> None:
        self._settings = settings
        self._routes = routes
        self._known_hosts = cache(KnownHosts)
        self._threads = ThreadPoolExecutor(64, "orch-names")  # the loop's own pool is too small for slow look-ups
        self._bastions: dict[str, asyncio.Task[Connection]] = {}
        self._proxies: set[asyncio.Task[None]] = set()
        self._turns: WeakValueDictionary[object, asyncio.Semaphore] = WeakValueDictionary()

    @cached_property
    def keyring(self) -> "Keyring":
        import_asyncssh()
        from orchestrator.transport.ssh.keys import Keyring

        return Keyring(self._settings.passphrases)

    @cached_property
    def _importing(self) -> "asyncio.Future[None]":
        return asyncio.get_running_loop().run_in_executor(self._threads, import_asyncssh)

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
        from orchestrator.transport.ssh.channel import SshLink

        return SshLink(target, hop, connection, time.monotonic() - began)

    async def log_in(self, hop: Hop) -> "Connection":
        """Raises Unreachable."""
        try:
            return await asyncio.wait_for(self._persist(hop), hop.limit)
        except asyncio.TimeoutError:
            raise Unreachable(f"timed out after {hop.limit:g} s, connecting to {hop}") from None

    async def _persist(self, hop: Hop) -> "Connection":
        trust, pauses = self.trust(hop), iter(_PAUSES)
        server = hop.host, hop.port, str(hop.through), hop.proxy_command
        turns = self._turns.setdefault(server, asyncio.Semaphore(self._settings.logins_at_once))
        while True:
            try:
                async with turns:
                    return await self._attempt(hop, trust)
            except TryAgain:
                continue
            except Dropped as error:
                if (pause := next(pauses, None)) is None:
                    raise Unreachable(f"{error}, {len(_PAUSES) + 1} times") from None
                _log.info("%s: %s; trying again", hop.host, error)
                await asyncio.sleep(pause * random.uniform(0.5, 1.5))

    async def _attempt(self, hop: Hop, trust: Trust) -> "Connection":
        if hop.through:
            return await self._over(await self._bastion(hop.through), hop, trust)
        if hop.proxy_command:
            proxy = Proxy(hop.proxy_command)
            connection = await self._over(proxy, hop, trust)
            task = asyncio.create_task(_close_after(connection, proxy))
            self._proxies.add(task)
            task.add_done_callback(self._proxies.discard)
            return connection
        with Direct(hop, self._threads) as direct:
            return await self._over(direct, hop, trust)

    async def _over(self, way: object, hop: Hop, trust: Trust) -> "Connection":
        if not self._importing.done():
            await asyncio.shield(self._importing)
        from orchestrator.transport.ssh.attempt import attempt

        return await attempt(hop, trust, self.keyring, way)

    async def _bastion(self, hop: Hop) -> "Connection":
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
        if "keyring" in vars(self):
            self.keyring.close()
        self._threads.shutdown(wait=False, cancel_futures=True)
        await asyncio.gather(*self._bastions.values(), return_exceptions=True)
        if self._proxies:
            await asyncio.wait(self._proxies, timeout=1)


async def _close_after(connection: "Connection", proxy: Proxy) -> None:
    try:
        await connection.wait_closed()
    finally:
        await proxy.close()


def _worth_another_login(task: "asyncio.Task[Connection]") -> bool:
    if task.cancelled():
        return True
    return task.result().is_closed() if task.exception() is None else not isinstance(task.exception(), Refused)
