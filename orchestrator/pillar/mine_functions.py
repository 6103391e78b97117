"""`mine.get`. There is no store: as in salt-ssh, the inventory's hosts are asked when a template wants to know."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from orchestrator.inventory.target import Target
from orchestrator.matching import BadExpression, Expression, Subject, matches
from orchestrator.programs import kept
from orchestrator.render.functions import controller_function
from orchestrator.render.scope import Scope
from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.merging import copied


class _OnlyTheHostKnows(Exception):
    pass


class _Partial(dict[str, Any]):
    """What the inventory says of a host. To read anything else raises."""

    def get(self, key: str, default: Any = None) -> Any:
        if key not in self:
            raise _OnlyTheHostKnows
        return self[key]

    def values(self) -> Any:
        raise _OnlyTheHostKnows


@dataclass(frozen=True, slots=True)
class _Answer:
    value: Any
    allowed: Expression
    allowed_kind: str


_UNDECLARED = _Answer(None, "not *", "compound")


@controller_function("mine.get")
def get(
    scope: Scope,
    tgt: Expression,
    fun: str | list[str],
    tgt_type: str = "glob",
    exclude_minion: bool = False,
    expr_form: str | None = None,
) -> dict[str, Any]:
    """For each inventory host that `tgt` matches, the result of `fun`, a name in its `mine_functions`.

    With several functions, the result has one such mapping for each. A host that cannot answer is an error.
    """
    if scope.peers is None:
        raise HostError("mine.get cannot be used in pillar, in a mine function or without an inventory")
    if isinstance(fun, list) or "," in fun:
        names = fun.split(",") if isinstance(fun, str) else fun
        return {name: found for name in names if (found := get(scope, tgt, name, tgt_type, exclude_minion, expr_form))}
    kind, peers = expr_form or tgt_type, scope.peers
    key = repr((tgt, kind, fun))
    try:
        candidates = kept(peers, key, lambda: _candidates(peers.targets, tgt, kind, scope))
        asked = [target for target in candidates if not (exclude_minion and target.name == scope.target.name)]
        answers = peers.each(asked, partial(_answer, tgt, kind, fun), key)
        if any(answer == _UNDECLARED for answer in answers.values()):  # it may be a copy, from another process
            scope.warn(f"mine.get leaves out the hosts whose mine_functions do not have `{fun}`")
        subject = scope.subject
        return {
            name: copied(answer.value)
            for name, answer in answers.items()
            if answer is not None and matches(answer.allowed, subject, answer.allowed_kind)
        }
    except BadExpression as error:
        raise HostError(f"mine.get: {error}") from None


def _candidates(targets: Sequence[Target], expression: Expression, kind: str, scope: Scope) -> list[Target]:
    """A host that the inventory alone rules out is not contacted."""

    def possible(target: Target) -> bool:
        grains = _Partial({**target.grains, "id": target.name})
        try:
            return matches(expression, Subject(target.name, grains, _Partial(), target.groups, nodegroups), kind)
        except _OnlyTheHostKnows:
            return True

    nodegroups = scope.subject.nodegroups
    return list(filter(possible, targets))


def _answer(expression: Expression, kind: str, name: str, peer: Scope) -> _Answer | None:
    """None from a host that does not match after all."""
    try:
        if not matches(expression, peer.subject, kind):
            return None
    except BadExpression as error:
        raise HostError(str(error)) from None
    tables = (peer.target.mine_functions, peer.pillar.get("mine_functions"), peer.opts.get("mine_functions"))
    defined = [table[name] for table in tables if isinstance(table, dict) and name in table]
    if not defined and not (peer.opts.get("__cli") == "salt-ssh" and "." in name):  # salt-ssh runs any function
        return _UNDECLARED
    items = as_list(defined[0] if defined else None)
    args = [item for item in items if not isinstance(item, dict)]
    kwargs = {key: value for item in items if isinstance(item, dict) for key, value in item.items()}
    function, allowed = kwargs.pop("mine_function", name), kwargs.pop("allow_tgt", "*")
    allowed_kind = kwargs.pop("allow_tgt_type", "glob")
    return _Answer(replace(peer, peers=None).call(function, args, kwargs), allowed, allowed_kind)


@controller_function("saltutil.runner")
def runner(
    scope: Scope, name: str, arg: list[Any] | None = None, kwarg: dict[str, Any] | None = None, **kwargs: Any
) -> Any:
    """Of Salt's runners, only `mine.get`."""
    if name != "mine.get":
        raise HostError(f"there is no master to run `{name}`; saltutil.runner has only mine.get")
    return scope.call(name, arg or (), {**(kwarg or {}), **kwargs})


@controller_function("mine.update", "mine.flush", open_to_hosts=True)
def update(scope: Scope, clear: bool = False, mine_functions: dict[str, Any] | None = None) -> bool:
    """Does nothing: `mine.get` asks the hosts anew in each run."""
    return True


@controller_function("minion.list")
def minions(scope: Scope) -> dict[str, list[str]]:
    """The inventory's hosts, as the `minions` whose keys a master has accepted."""
    names = sorted(target.name for target in scope.peers.targets) if scope.peers else [scope.target.name]
    return {"minions": names, "minions_pre": [], "minions_rejected": [], "minions_denied": []}
