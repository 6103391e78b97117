"""Merging neighbouring package states into one transaction, where that cannot alter a result."""

from thin_runtime.common.plans import Change, Unchanged
from thin_runtime.common.scheduler import APPLY, RUN
from thin_runtime.engine.perform import Performance

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable

    from thin_runtime.common.chunk import Chunk
    from thin_runtime.common.plans import Batch
    from thin_runtime.common.scheduler import Ledger
    from thin_runtime.host.context import RunContext

_RUNS_ALONE = ("check_cmd", "creates", "failhard", "onlyif", "parallel", "reload_grains", "retry", "runas", "unless")
_PLAIN_LINKS = {"require"}


def may_lead(context: "RunContext", chunk: "Chunk") -> bool:
    """Its guards and requisites have had their say already."""
    arguments = chunk.arguments
    if not context.opts.get("state_aggregate", True) or not arguments.get("aggregate", True):
        return False
    alone = ("check_cmd", "parallel", "reload_grains", "retry", "runas")
    return not arguments.get("failhard", context.opts.get("failhard")) and not any(map(arguments.get, alone))


def _may_follow(context: "RunContext", ledger: "Ledger", leader: "Chunk", chunk: "Chunk") -> bool:
    if chunk.function != leader.function or chunk.noop or chunk.has_slots or not may_lead(context, chunk):
        return False
    if any(key in chunk.arguments for key in _RUNS_ALONE) or not _PLAIN_LINKS.issuperset(chunk.links):
        return False
    if chunk.position in ledger.probes or chunk.position in ledger.results:
        return False
    met = all(target in ledger.results for target in chunk.links.get("require", ()))
    return met and ledger.verdict(chunk.links).action == RUN


def followers(
    context: "RunContext", ledger: "Ledger", leader: "Chunk", batch: "Batch", steps: "Iterable[tuple[int, int]]"
) -> "list[tuple[Chunk, Batch]]":
    """The states straight after `leader` that can share its transaction."""
    found = []
    for action, position in steps:
        chunk = context.chunks[position]
        if action != APPLY or not _may_follow(context, ledger, leader, chunk):
            break
        plan = Performance(context, chunk).plan()
        if isinstance(plan, Change) and plan.batch is not None and plan.batch.key == batch.key:
            found.append((chunk, plan.batch))
        elif not isinstance(plan, Unchanged):
            break
    return found
