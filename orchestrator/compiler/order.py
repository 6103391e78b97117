"""Puts states in the order that Salt 3008 runs them, without recursion and in near-linear time.

Of the states whose requisites have run, the next is the one with the lowest `order`, where a state
borrows the order of one that directly waits for it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import Any

from orchestrator.compiler.drafts import Draft
from orchestrator.compiler.model import ORDERING_REQUISITES
from orchestrator.errors import Problem, TreeError
from orchestrator.render.document import Origin
from thin_runtime.common.scheduler import APPLY, PROBE, PROBE_CHAIN

_WEIGHTS = {kind: weight for weight, kind in enumerate(ORDERING_REQUISITES)}
_AS_SALT_LINKS = sorted(ORDERING_REQUISITES, key=lambda kind: "rwpo".index(kind[0]) * 2 + kind.startswith("onc"))
_LAST = 1_000_000


@dataclass(slots=True, eq=False)
class Step:
    action: int
    draft: Draft
    followers: dict["Step", list[str]] = field(default_factory=dict)  # with the kinds of requisite
    awaited: dict["Step", tuple[str, Origin]] = field(default_factory=dict)

    def wait_for(self, earlier: "Step", kind: str, origin: Origin, written_as: str = "") -> None:
        earlier.followers.setdefault(self, []).append(kind)
        self.awaited.setdefault(earlier, (written_as or kind, origin))


def _graph(drafts: Sequence[Draft]) -> list[Step]:
    """The target of a `prereq` has two steps: a probe, then the states that precede it, then itself."""
    steps = {draft: Step(APPLY, draft) for draft in drafts}
    probes: dict[Draft, Step] = {}
    seen = set()
    for draft in drafts:
        seen.add(draft)
        for target in draft.links.get("prereq", ()):
            # Salt reports a chain that is written from the inside out in the order of its real steps.
            action = PROBE_CHAIN if target in seen and "prereq" in target.links else PROBE
            probes.setdefault(target, Step(action, target))
    for draft in drafts:
        for kind in _AS_SALT_LINKS if draft.links else ():
            for target, origin in draft.links.get(kind, {}).items():
                awaited = probes[target] if kind == "prereq" else steps[target]
                if draft in probes and draft not in target.links.get("prereq", ()):
                    probes[draft].wait_for(awaited, kind, origin)
                steps[draft].wait_for(awaited, kind, origin)
                if kind == "prereq":
                    steps[target].wait_for(steps[draft], "require", origin, "prereq")
    return [*probes.values(), *steps.values()]


def written_order(draft: Draft) -> Any:
    return draft.arguments["order"].value if "order" in draft.arguments else draft.declaration.order


class _Ranks:
    def __init__(self, drafts: Sequence[Draft]) -> None:
        self._unnumbered = 1
        for order in map(written_order, drafts):
            if isinstance(order, int) and order >= self._unnumbered:
                self._unnumbered = order + 100

    def _number(self, draft: Draft) -> float:
        order = written_order(draft)
        if isinstance(order, int | float):
            return order
        return 0 if order == "first" else self._unnumbered + _LAST * (order == "last")

    def own(self, draft: Draft) -> float:
        number = self._number(draft) + draft.name_order / 10000
        return number + self._unnumbered + _LAST if number < 0 else number

    def key(self, step: Step) -> tuple[float, float, str]:
        """A follower lends its order unless one before it waits by a weightier requisite."""
        draft = step.draft
        own = lowest = self.own(draft)
        heaviest = 0
        for follower, kinds in step.followers.items():
            for kind in kinds:
                if _WEIGHTS[kind] >= heaviest:
                    heaviest = _WEIGHTS[kind]
                    lowest = min(lowest, self._number(follower.draft))
        return lowest, own, f"{draft.declaration.module}{draft.name}{draft.declaration.fun}{draft.declaration.id}"


def ordered(drafts: Sequence[Draft]) -> list[Step]:
    """Raises TreeError with the path of each cycle."""
    steps, ranks = _graph(drafts), _Ranks(drafts)
    numbers = {step: number for number, step in enumerate(steps)}
    unmet = {step: len(step.awaited) for step in steps}
    ready = sorted((ranks.key(step), numbers[step]) for step in steps if not step.awaited)
    order = []
    while ready:
        step = steps[heappop(ready)[1]]
        order.append(step)
        for follower in step.followers:
            unmet[follower] -= 1
            if not unmet[follower]:
                heappush(ready, (ranks.key(follower), numbers[follower]))
    if len(order) < len(steps):
        raise TreeError(_cycles([step for step in steps if unmet[step]]))
    for step in steps:  # they point at each other, which only the cycle collector could undo
        step.followers.clear()
        step.awaited.clear()
    return order


def _cycles(stuck: Sequence[Step]) -> list[Problem]:
    """Each stuck step waits for another, so following them must come round."""
    problems, visited, among = [], set(), set(stuck)
    for step in stuck:
        path = []
        while step not in visited:
            visited.add(step)
            path.append(step)
            step = next(earlier for earlier in step.awaited if earlier in among)
        if step in path:
            problems.append(_explained(path[path.index(step) :]))
    return problems


def _explained(cycle: Sequence[Step]) -> Problem:
    edges = [
        (step, earlier, *step.awaited[earlier]) for step, earlier in zip(cycle, [*cycle[1:], cycle[0]], strict=True)
    ]
    lines = [f"  {step.draft} waits for {earlier.draft} ({kind}, {at.place})" for step, earlier, kind, at in edges[:40]]
    lines += [f"  ... and {len(edges) - 40} more"] * (len(edges) > 40)
    first = edges[0][3].problem("")
    return Problem("\n".join(["requisites form a cycle:", *lines]), first.file, first.line, "", first.chain)
