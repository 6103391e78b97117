"""All that one host's templates can see and call. Nothing in here is shared with another host."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Protocol

from orchestrator.fileserver.site import Site
from orchestrator.fileserver.tree import Tree
from orchestrator.inventory.target import Target
from orchestrator.matching import Subject
from orchestrator.render.functions import CONTROLLER_FUNCTIONS, OPEN_TO_HOSTS, find_controller_function
from orchestrator.render.limits import memory_uncapped
from orchestrator.render.own_modules import own_functions
from orchestrator.render.plain import plain
from orchestrator.render.positions import Source
from orchestrator.runtime import find, runtime
from thin_runtime.common.binding import call_function
from thin_runtime.common.data import HostData
from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import PURE

# Function, arguments, keywords, and the position of the state whose template calls. Raises HostError.
HostCall = Callable[[str, Sequence[Any], Mapping[str, Any], int | None], Any]

# Options that may hold tokens, or name other hosts or the controller's keys.
_HIDDEN_OPTIONS = ("ext_pillar", "nodegroups", "gpg_", "age_")
# Salt's defaults for the options that formulas read. Under `salt-call`, they use all of their features.
SALT_OPTIONS: dict[str, Any] = {
    "__cli": "salt-call",
    "__role": "minion",
    "cachedir": "/var/cache/salt/minion",
    "conf_file": "/etc/salt/minion",
    "config_dir": "/etc/salt",
    "file_client": "local",
    "hash_type": "sha256",
    "master": "salt",
    "pillarenv": None,
    "pki_dir": "/etc/salt/pki/minion",
    "renderer": "jinja|yaml",
    "root_dir": "/",
    "user": "root",
}


def shown_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that a host and its templates may see, over Salt's defaults."""
    shown = {key: value for key, value in options.items() if not str(key).startswith(_HIDDEN_OPTIONS)}
    return {**SALT_OPTIONS, **shown}


class NeedsHost(BaseException):
    """A file template called the host before the run, when it could not yet see what earlier states do."""


class Peers(Protocol):
    """The inventory's hosts, for `mine.get`."""

    @property
    def targets(self) -> Sequence[Target]: ...

    def each(self, targets: Sequence[Target], work: Callable[["Scope"], Any], key: str) -> dict[str, Any]:
        """`work` on each of these hosts at once, by name. It is done once in a run for each host and `key`."""


def _refuse(*_: object) -> Any:
    raise NeedsHost


@lru_cache(maxsize=4)
def _with_built_in(functions: frozenset[str]) -> frozenset[str]:
    return functions.union(runtime().index["function"], CONTROLLER_FUNCTIONS)


class _Visible(HostData):
    """A host's data as its templates and pure functions see it."""

    def __init__(self, scope: "Scope") -> None:
        self._scope = scope

    @property
    def grains(self) -> dict[str, Any]:
        return self._scope.grains

    @property
    def pillar(self) -> dict[str, Any]:
        return self._scope.pillar

    @cached_property
    def opts(self) -> dict[str, Any]:
        return {**deepcopy(shown_options(self._scope.opts)), "saltenv": self._scope.site.saltenv}


@dataclass(frozen=True)
class Scope(HostData):
    site: Site
    target: Target
    call_host: HostCall
    note_secret: Callable[[Any], None]  # to be told of every value that was decrypted
    peers: Peers | None = None
    host_grains: dict[str, Any] = field(default_factory=dict)
    host_pillar: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    position: int | None = None
    warn: Callable[[str], None] = lambda message: None  # adds to the warnings in this host's report
    trusted: bool = True  # false for a template that came from the host or a URL
    # `orch check` runs none of a tree's Python and needs no key: it is told of each such file instead.
    pass_over: Callable[[str, Source], None] | None = None

    @property
    def grains(self) -> dict[str, Any]:
        return self.host_grains

    @property
    def pillar(self) -> dict[str, Any]:
        return self.host_pillar

    @property
    def opts(self) -> dict[str, Any]:
        return self.options

    @cached_property
    def visible(self) -> HostData:
        return _Visible(self)

    @property
    def subject(self) -> Subject:
        return Subject(self.target.name, self.grains, self.pillar, self.target.groups, self.opts.get("nodegroups", {}))

    def with_pillar(self, pillar: dict[str, Any]) -> "Scope":
        return replace(self, host_pillar=pillar)

    def ahead_of_run(self) -> "Scope":
        """A scope in which a call to the host raises NeedsHost."""
        return replace(self, call_host=_refuse)

    def for_state(self, position: int) -> "Scope":
        return replace(self, position=position)

    def distrusted(self) -> "Scope":
        """A scope with copies of this host's data, and only the controller's functions that are open to hosts."""

        def call_host(*call: Any) -> Any:
            with memory_uncapped():
                return self.call_host(*call)

        grains, pillar = plain(self.grains), plain(self.pillar)
        return replace(self, trusted=False, call_host=call_host, peers=None, host_grains=grains, host_pillar=pillar)

    def source(self, tree: Tree, path: str) -> Source:
        storable = tree in self.site.states.trees.values() and self.opts.get("template_cache", True)
        return Source(tree.shown(path), tree.text(path), bool(storable))

    def functions(self) -> frozenset[str]:
        return _with_built_in(own_functions(self.site))

    def knows(self, function: str) -> bool:
        functions = self.functions()
        return function in functions or ("." in function and f"{function.partition('.')[0]}.*" in functions)

    def call(self, function: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        """Answered here if it is pure or the controller's own, and by the host otherwise. Raises HostError."""
        if function in own_functions(self.site):
            return self.ask_host(function, args, kwargs)
        if function in (CONTROLLER_FUNCTIONS if self.trusted else OPEN_TO_HOSTS):
            return call_function(function, find_controller_function(function), self, args, kwargs)
        entry = find("function", function)
        if entry is None and function in CONTROLLER_FUNCTIONS:
            raise HostError(f"a template that comes from the host or a URL may not call {function}")
        if entry is not None and entry.effect == PURE:
            return call_function(function, entry, self.visible, args, kwargs)
        return self.ask_host(function, args, kwargs)

    def ask_host(self, function: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        return self.call_host(function, plain(args), plain(kwargs), self.position)
