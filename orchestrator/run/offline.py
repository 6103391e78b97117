"""A host that cannot be reached, for checking a tree and for bundling it. Its calls get harmless answers."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from typing import Any, TypeVar

from orchestrator.bridge import bridged
from orchestrator.fileserver.site import Site
from orchestrator.inventory.target import Target
from orchestrator.pillar.build import build_pillar
from orchestrator.render.scope import Scope
from orchestrator.report.redaction import Secrets
from orchestrator.runtime import find

T = TypeVar("T")

# By how the function's return type begins.
_EMPTY: dict[str, Any] = {"bool": False, "int": 0, "float": 0.0, "list": [], "tuple": [], "dict": {}, "None": None}
_ANSWERS: dict[str, Any] = {
    "cmd.retcode": 1,
    "cmd.run_all": {"pid": 0, "retcode": 1, "stdout": "", "stderr": ""},
    "group.info": {},
    "user.info": {},
    "network.ip_addrs": ["192.0.2.10"],
}


class OfflineHost:
    """`guessed` lists the functions that only the real host could have answered, in the order of the calls.

    While it is empty, what was rendered is what a host with these grains would get.
    """

    def __init__(self, site: Site, target: Target, grains: Mapping[str, Any]) -> None:
        self.site = site
        self.target = target
        self.secrets = Secrets(False)
        self.guessed: list[str] = []
        self.warnings: list[str] = []
        short, _, domain = target.name.partition(".")
        named = {"host": short, "nodename": short, "localhost": short, "fqdn": target.name, "domain": domain}
        self.grains: dict[str, Any] = deepcopy({**named, **grains, **target.grains, "id": target.name})

    def open(self, with_pillar: bool = True) -> Scope:
        """What this host's templates see, as for a real run. Only under `bridged`. Raises TreeError."""
        spec, target = self.site.spec, self.target
        opts = deepcopy({**spec.options, **target.minion_opts})
        opts.update(id=target.name, test=False, saltenv=spec.saltenv)
        scope = Scope(
            self.site, target, self.answer, self.secrets.add, self, self.grains, {}, opts, warn=self.warnings.append
        )
        if with_pillar:
            scope = scope.with_pillar(build_pillar(scope))
            self.secrets.add_named(scope.pillar)
        return scope

    def answer(self, name: str, args: Sequence[Any], kwargs: Mapping[str, Any], position: int | None) -> Any:
        self.guessed.append(name)
        if name in _ANSWERS:
            return deepcopy(_ANSWERS[name])
        if name == "environ.get":
            return args[1] if len(args) > 1 else kwargs.get("default", "")
        return deepcopy(_EMPTY.get(returned_kind(name), ""))

    @property
    def targets(self) -> Sequence[Target]:
        """With `each`, this is `Peers`: the mine is empty."""
        self.guessed.append("mine.get")
        return ()

    def each(self, targets: Sequence[Target], work: Callable[[Scope], Any], key: str) -> dict[str, Any]:
        return {}


def returned_kind(function: str) -> str:
    """How its return type begins, such as `list`."""
    entry = find("function", function)
    returns = entry.call.__annotations__.get("return", "") if entry else ""
    return getattr(returns, "__name__", str(returns)).partition("[")[0].partition(" ")[0]


def offline(work: Callable[[], T]) -> T:
    """Run `work` under `bridged`, from code that has no event loop."""
    return asyncio.run(bridged(work))
