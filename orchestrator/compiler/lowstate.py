"""From the high state to the low state: one chunk for each state and name, linked and in order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from orchestrator.compiler.arguments import check_arguments
from orchestrator.compiler.drafts import Draft, Reference, drafts_of
from orchestrator.compiler.listeners import Listener, listeners_of
from orchestrator.compiler.model import Argument, HighState
from orchestrator.compiler.order import Step, ordered, written_order
from orchestrator.compiler.requisites import Directory, lend_arguments, narrow_sls_links, resolve, reverse_in_forms
from orchestrator.errors import Problem, TreeError
from orchestrator.render.document import Origin
from orchestrator.runtime import runtime
from thin_runtime.common.binding import suggestion
from thin_runtime.common.scheduler import APPLY


@dataclass(frozen=True, slots=True)
class Chunk:
    """`arguments` include `name` and no requisites. `links` give the requisites as positions in the low state."""

    id: str
    sls: str
    saltenv: str
    function: str
    arguments: dict[str, Any]
    requisites: Mapping[str, Sequence[Reference]]
    links: dict[str, list[int]]
    noop: bool
    one_of_names: bool
    order: Any
    origin: Origin
    written: Mapping[str, Argument]  # for the place of each argument

    @property
    def name(self) -> str:
        return str(self.arguments["name"])

    def as_salt(self) -> dict[str, Any]:
        module, _, fun = self.function.partition(".")
        head = {"__id__": self.id, "__sls__": self.sls, "__env__": self.saltenv, "state": module, "fun": fun}
        requisites = {kind: [each.as_written() for each in references] for kind, references in self.requisites.items()}
        return {**head, **self.arguments, **requisites, "order": self.order, **({"noop": True} if self.noop else {})}


@dataclass(frozen=True, slots=True)
class LowState:
    """`chunks` are in run order. A step is an action of `thin_runtime.common.scheduler` and a position."""

    chunks: tuple[Chunk, ...]
    steps: tuple[tuple[int, int], ...]
    listeners: tuple[Listener, ...]
    warnings: tuple[Problem, ...]


@cache
def _watching_modules() -> frozenset[str]:
    return frozenset(name.partition(".")[0] for name in runtime().index["watcher"])


def lower(
    high: HighState,
    problems: list[Problem],
    own_states: Mapping[str, str] | None = None,
    only: Sequence[str] = (),
    noop: bool = False,
) -> LowState:
    """Raises TreeError with `problems` and all that are found here."""
    low = lower_regardless(high, problems, own_states, only, noop)
    if problems:
        raise TreeError(problems)
    return low


def lower_regardless(
    high: HighState, problems: list[Problem], own_states: Mapping[str, str] | None, only: Sequence[str], noop: bool
) -> LowState:
    """Mistakes go to `problems`. With any, the result is only to be looked at, never run.

    `own_states` holds the text of each of the tree's own state modules. `only` holds
    the IDs to keep, with all that they need.
    """
    own, incomplete = own_states or {}, bool(problems)
    warnings: list[Problem] = []
    drafts = [draft for declaration in high.declarations for draft in drafts_of(declaration, problems)]
    for draft in drafts:
        draft.noop |= noop
        check_arguments(draft, own.get(draft.declaration.module), problems, warnings)
    directory = Directory(drafts)
    excluded = [draft for declaration in high.excluded for draft in drafts_of(declaration, [])]
    everything = Directory([*drafts, *excluded]) if excluded else directory
    # When a file did not render, a requisite on its states is no second mistake.
    unmatched = [] if incomplete else problems
    lend_arguments(drafts, everything)
    reverse_in_forms(drafts, everything, unmatched)
    resolve(
        drafts, directory, lambda module: "mod_watch" in own.get(module, "") or module in _watching_modules(), unmatched
    )
    if only:
        drafts = _needed_for(only, drafts, unmatched)
    steps = _steps(drafts, directory, problems, warnings)
    in_order = [step.draft for step in steps if step.action == APPLY]
    positions = {draft: position for position, draft in enumerate(in_order)}
    listeners = listeners_of(in_order, directory, warnings)
    _hold_back_behind_prereqs(in_order)
    return LowState(
        tuple(_chunk(draft, positions) for draft in in_order),
        tuple((step.action, positions[step.draft]) for step in steps),
        tuple(listeners),
        tuple(dict.fromkeys(warnings)),
    )


def _steps(
    drafts: Sequence[Draft], directory: Directory, problems: list[Problem], warnings: list[Problem]
) -> list[Step]:
    """Formulas whose files include each other were written when `sls:` did not reach into includes."""
    try:
        return ordered(drafts)
    except TreeError as error:
        cycles = error.problems
    narrow_sls_links(drafts, directory)
    try:
        steps = ordered(drafts)
    except TreeError:
        problems += cycles
        return [Step(APPLY, draft) for draft in drafts]
    words = "`sls:` requisites form a cycle through includes, so in this run each stands for its file's own states only"
    warnings.append(replace(cycles[0], message=words))
    return steps


def _needed_for(ids: Sequence[str], drafts: Sequence[Draft], problems: list[Problem]) -> list[Draft]:
    known = {draft.declaration.id for draft in drafts}
    for id_ in set(ids) - known:
        problems.append(Problem(f"no state has the ID `{id_}`{suggestion(id_, known)}"))
    preceders: dict[Draft, list[Draft]] = {}
    for draft in drafts:
        for target in draft.links.get("prereq", ()):
            preceders.setdefault(target, []).append(draft)
    pending = [draft for draft in drafts if draft.declaration.id in ids]
    needed: set[Draft] = set()
    while pending:
        draft = pending.pop()
        if draft not in needed:
            needed.add(draft)
            pending += [*preceders.get(draft, ()), *(target for targets in draft.links.values() for target in targets)]
    return [draft for draft in drafts if draft in needed]


def _hold_back_behind_prereqs(drafts: Sequence[Draft]) -> None:
    """If a state that must precede a change fails, the change is not made."""
    for draft in drafts:
        for target, origin in draft.links.get("prereq", {}).items():
            target.links.setdefault("require", {})[draft] = origin


def _chunk(draft: Draft, positions: Mapping[Draft, int]) -> Chunk:
    declaration = draft.declaration
    return Chunk(
        declaration.id,
        declaration.sls,
        declaration.saltenv,
        draft.function,
        {"name": draft.name, **{key: argument.value for key, argument in draft.arguments.items()}},
        draft.requisites,
        {kind: [positions[target] for target in targets] for kind, targets in draft.links.items()},
        draft.noop,
        draft.name_order > 0,
        written_order(draft),
        declaration.origin,
        draft.arguments,
    )
