"""Where one host asks for its downloads. It is given only what its own states and template calls name."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from orchestrator.bridge import bridged
from orchestrator.compiler.lowstate import LowState
from orchestrator.downloads.model import Depot, Git, Item, Need, Packages, Web, Wheels, shown
from orchestrator.downloads.needs import Needs
from orchestrator.downloads.packages import settled, together
from orchestrator.downloads.workshop import local_reader
from orchestrator.fileserver.shelf import Shelf, texts_in
from orchestrator.render.scope import Scope
from thin_runtime.common.errors import HostError
from thin_runtime.common.site import is_provided
from thin_runtime.host.access import Reader

T = TypeVar("T")
Offer = list[tuple[str, int, str, str]]  # each file's name, size, hash and `about`


class Counter:
    """An answer of None tells the host that the site provides the thing."""

    def __init__(self, depot: Depot, shelf: Shelf) -> None:
        self._depot = depot
        self._shelf = shelf
        self._called: set[str] = set()
        self._states: tuple[Scope, LowState] | None = None
        self._needs: Needs | None = None

    def options(self) -> dict[str, Any]:
        """For the host's runtime."""
        return {"supplied": "live" if self._depot.is_live else "bundle", "site_provides": self._depot.site_provides}

    def handlers(self) -> dict[str, Any]:
        return {"supply_url": self._url, "supply_git": self._git, "supply_pip": self._pip, "supply_pkg": self._packages}

    def allow_call(self, arguments: Any) -> None:
        self._called.update(texts_in(arguments))

    def allow_states(self, scope: Scope, low: LowState) -> None:
        """They are read when the host first asks, which a converged one seldom does."""
        self._states = scope, low

    async def _wanted(self, kind: type[T], position: int | None = None) -> list[T]:
        if self._needs is None and (states := self._states):
            self._needs = await bridged(lambda: Needs(*states, self._depot.site_provides))
        wants = [want for want in (self._needs.wants if self._needs else ()) if position in (None, want.position)]
        return [need for want in wants for need in want.choices if isinstance(need, kind)]

    async def _url(self, url: str, position: int | None) -> Offer | None:
        if is_provided(self._depot.site_provides, url):
            return None
        needs = [*await self._wanted(Web, position), *await self._wanted(Web), *[Web(url)] * (url in self._called)]
        return await self._offer([need for need in needs if need.url == url][:1], url)

    async def _git(self, url: str, position: int | None) -> Offer | None:
        if is_provided(self._depot.site_provides, url):
            return None
        needs = [need for need in await self._wanted(Git, position) if need.keys == Git(url).keys]
        return await self._offer(needs[:1], url)

    async def _pip(self, position: int | None) -> Offer | None:
        needs = await self._wanted(Wheels, -1 if position is None else position)
        if is_provided(self._depot.site_provides, "pip:") or (self._needs and position in self._needs.site_states):
            return None
        return await self._offer(needs, "what pip is asked for")

    async def _offer(self, needs: list[Any], what: str) -> Offer:
        if not needs:
            raise HostError(
                f"{shown(what)} is not supplied: no state of this host names it, and it stays off the network"
            )
        need: Need = needs[0]
        return self._shelved(await _in_thread(lambda local: self._depot.get(need, local)))

    async def _packages(self, installed: str) -> dict[str, Any]:
        """The files for all of the host's package states, why some have none, and which of its sources it may use."""
        needs = together(await self._wanted(Packages), str(installed))
        outcomes = await _in_thread(
            lambda local: [each for need in needs for each in settled(need, self._depot, local)]
        )
        items = {item.name: item for _, found in outcomes if isinstance(found, list) for item in found}
        return {
            "files": self._shelved(list(items.values())),
            "missing": {need.packages[0].name: why for need, why in outcomes if isinstance(why, str)},
            "sources": self._needs.site_repositories if self._needs else self._depot.site_provides,
        }

    def _shelved(self, items: list[Item]) -> Offer:
        for item in items:
            self._shelf.put_located(item.path, item.size, item.sha256)
        return [(item.name, item.size, item.sha256, item.about) for item in items]


async def _in_thread(work: Callable[[Reader], T]) -> T:
    """A thread of its own: the loop's few are for name look-ups. If this is cancelled, the work is stopped."""
    local, thread = local_reader(), ThreadPoolExecutor(1)
    try:
        return await asyncio.wrap_future(thread.submit(work, local))
    finally:
        local.context.processes.stopping = True
        thread.shutdown(wait=False)
