"""A host whose runtime is up: its grains, its pillar, and calls in both directions."""

import os
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from orchestrator import yaml_io
from orchestrator.bridge import bridged, wait_for
from orchestrator.errors import LinkLost, Locked
from orchestrator.fileserver.shelf import Shelf
from orchestrator.fileserver.site import Site
from orchestrator.fileserver.spec import TreeSpec
from orchestrator.pillar.build import build_pillar
from orchestrator.render.functions import CONTROLLER_FUNCTIONS, OPEN_TO_HOSTS
from orchestrator.render.grains import grains_of
from orchestrator.render.plain import plain
from orchestrator.render.scope import Scope, shown_options
from orchestrator.run.mine import Mine
from orchestrator.run.visit import Visit
from orchestrator.transport.session import Session
from thin_runtime.common.errors import HostError

if TYPE_CHECKING:
    from orchestrator.downloads.counter import Counter

_MOST_WARNINGS = 1000


class Host:
    """`may_write` is false for a dry run and for `show`. `wait_lock` is None if no lock is to be taken."""

    def __init__(self, visit: Visit, tree: TreeSpec, may_write: bool, wait_lock: float | None = None) -> None:
        self.visit = visit
        self.site = visit.workplace.shared((Site, repr(tree)), lambda: Site(tree))
        self.session = Session(visit.target)
        self.shelf = Shelf(self.site, visit.secrets.text)
        self.retcode = 0  # of the last function that the host ran
        self.hold: object = None  # why the host is on hold, for a run that takes no lock
        self._may_write = may_write
        self._wait_lock = wait_lock
        self._scope: Scope | None = None
        target = visit.target
        self.opts = {
            **deepcopy(dict(tree.options)),
            **deepcopy(dict(target.minion_opts)),
            "id": target.name,
            "test": not may_write,
            "saltenv": tree.saltenv,
            "state_dir": target.state_dir,
            "stream": visit.workplace.settings.stream,
            "show_secrets": visit.workplace.settings.show_secrets,
        }
        self.downloads: Counter | None = None
        if tree.depot is not None:
            from orchestrator.downloads import counter

            self.downloads = counter.Counter(tree.depot, self.shelf)
            self.opts.update(self.downloads.options())

    async def start(self, reconnect: bool = False) -> dict[str, Any]:
        """Start the runtime, and give the grains that it reports. Raises Unreachable or Locked."""
        python, target = self.site.python, self.visit.target
        link = await self.visit.link(anew=reconnect)
        self.session = Session(target)
        self.visit.cleanup.push_async_callback(self.session.close)
        self.session.handlers.update(pillar=self._pillar, call=self._call, load_yaml=_load_yaml, dump_yaml=_dump_yaml)
        self.session.handlers.update(self.shelf.handlers())
        self.session.handlers.update(self.downloads.handlers() if self.downloads else {})
        self.session.listeners["output"] = lambda fd, data: self.visit.stream("stderr" if fd == 2 else "stdout", data)
        answer = await self.session.open(
            link,
            self._may_write,
            opts={**shown_options(self.opts), "controller_functions": sorted(OPEN_TO_HOSTS)},
            grains={**target.grains, "id": target.name},
            lock=None if self._wait_lock is None else (self._holder(), self._wait_lock),
            tree_python=python,
        )
        if "locked" in expect(answer, dict):
            raise Locked(str(answer["locked"]))
        self.hold = answer.get("hold")
        grains: dict[str, Any] = expect(answer.get("grains"), dict)
        return grains

    def _holder(self) -> str:
        return f"run {self.visit.workplace.run} by {operator()}"

    async def open(self, with_pillar: bool = True) -> Scope:
        """Start the runtime, and give what this host's templates see."""
        visit = self.visit
        reported = await self.start()
        for words in expect(reported.pop("_errors", []), list):  # of the tree's own grains, which stop no host
            self._warn(str(words))
        grains = grains_of(visit.target, reported, self._call_host)
        mine = visit.workplace.shared((Mine, self.site), lambda: Mine(visit.workplace, self._open_peer))
        scope = Scope(
            self.site, visit.target, self._call_host, visit.secrets.add, mine, grains, {}, self.opts, warn=self._warn
        )
        if with_pillar:
            scope = scope.with_pillar(await bridged(lambda: build_pillar(scope)))
            visit.secrets.add_named(scope.pillar)
        self._scope = scope
        return scope

    async def _open_peer(self, visit: Visit) -> Scope:
        return await Host(visit, self.site.spec, may_write=False).open()

    async def call(self, name: str, args: Sequence[Any], kwargs: Mapping[str, Any], position: int | None = None) -> Any:
        """Raises HostError."""
        if position is None:  # a state's template may have come from the host itself
            self.shelf.allow([args, kwargs])
        if self.downloads and position is None:
            self.downloads.allow_call([args, kwargs])
        answer = expect(await self.session.ask("call", name=name, args=args, kwargs=kwargs, position=position), dict)
        self.retcode = answer.get("retcode", 0)
        return answer.get("value")

    def _call_host(self, name: str, args: Sequence[Any], kwargs: Mapping[str, Any], position: int | None) -> Any:
        return wait_for(self.call(name, args, kwargs, position))

    async def _pillar(self) -> dict[str, Any]:
        pillar: dict[str, Any] = plain(self._scope.pillar) if self._scope else {}
        return pillar

    def _warn(self, words: str) -> None:
        if len(self.visit.warnings) < _MOST_WARNINGS:
            self.visit.warnings.append(words[:2000])

    async def _call(self, name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
        scope = self._scope
        if scope is None or name not in OPEN_TO_HOSTS or name not in CONTROLLER_FUNCTIONS:
            raise HostError(f"{name} can be called from a template, but not from the host")
        confined = replace(scope, trusted=False, peers=None, call_host=_no_call_back)
        return await bridged(lambda: confined.call(name, args, kwargs))


def _no_call_back(name: str, *_: object) -> Any:
    raise HostError(f"{name} cannot be reached through the controller")


def operator() -> str:
    """Who runs orch, and where."""
    import getpass

    try:
        user = getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        user = str(os.getuid())
    return f"{user}@{os.uname().nodename}"


def expect(value: Any, *kinds: type) -> Any:
    """A host may send anything."""
    if not isinstance(value, kinds):
        raise LinkLost(f"the host broke the protocol: it sent {type(value).__name__} for {kinds[0].__name__}")
    return value


async def _load_yaml(text: str, name: str) -> Any:
    try:
        return yaml_io.load(text)
    except yaml_io.YamlError as error:
        raise HostError(f"{name}:{error.line}: {error.message}") from None


async def _dump_yaml(data: Any, options: dict[str, Any]) -> str:
    from orchestrator.render.dumping import serialize_yaml

    return serialize_yaml(data, **options)
