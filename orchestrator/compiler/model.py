"""The high state: declarations as they were written, after includes."""

from dataclasses import dataclass
from typing import Any

from orchestrator.errors import Problem
from orchestrator.render.document import Origin

# In the order in which Salt weighs them when it sorts.
ORDERING_REQUISITES = (
    "onfail",
    "onfail_any",
    "onfail_all",
    "require",
    "require_any",
    "onchanges",
    "onchanges_any",
    "watch",
    "watch_any",
    "prereq",
)
FORWARD_REQUISITES = (*ORDERING_REQUISITES, "listen", "use")
REQUISITES = frozenset(FORWARD_REQUISITES) | {f"{kind}_in" for kind in FORWARD_REQUISITES}


@dataclass(frozen=True, slots=True)
class Unmatched(Problem):
    """A requisite or `extend` names a state, `target`, that is not in the run."""

    target: str = ""

    @classmethod
    def at(cls, origin: Origin, message: str, target: str) -> "Unmatched":
        found = origin.problem(message)
        return cls(message, found.file, found.line, found.excerpt, found.chain, target)


@dataclass(frozen=True, slots=True)
class Argument:
    key: str
    value: Any
    origin: Origin


@dataclass(frozen=True, slots=True)
class Declaration:
    """One module's part under an ID. `included_from` names the SLS files through which its own was first reached."""

    id: str
    module: str
    fun: str | None
    arguments: tuple[Argument, ...]
    sls: str
    saltenv: str
    origin: Origin
    included_from: tuple[str, ...] = ()
    order: int | None = None  # from its place in the files; an `order` argument wins
    noop: bool = False

    def value(self, key: str) -> Any:
        return next((argument.value for argument in reversed(self.arguments) if argument.key == key), None)


@dataclass(frozen=True, slots=True)
class HighState:
    """Extensions are applied. Excluded declarations are kept apart, since others may still name them."""

    declarations: tuple[Declaration, ...]
    excluded: tuple[Declaration, ...] = ()

    def as_salt(self) -> dict[str, Any]:
        high: dict[str, Any] = {}
        for declaration in self.declarations:
            body = high.setdefault(declaration.id, {"__sls__": declaration.sls, "__env__": declaration.saltenv})
            items: list[Any] = [{argument.key: argument.value} for argument in declaration.arguments]
            items += [{"noop": True}] * (declaration.noop and not declaration.value("noop"))
            automatic = declaration.order is not None and declaration.value("order") is None
            body[declaration.module] = [*items, declaration.fun, *[{"order": declaration.order}] * automatic]
        return high
