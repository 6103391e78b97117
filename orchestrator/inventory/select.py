"""Chooses hosts from an inventory, before any is contacted."""

from collections.abc import Sequence

from orchestrator.errors import UsageError
from orchestrator.inventory.target import Target
from orchestrator.matching import Subject, matches


def select(targets: Sequence[Target], expression: str | None) -> tuple[Target, ...]:
    chosen = tuple(
        target
        for target in targets
        if expression is None or matches(expression, Subject(target.name, target.grains, target.pillar, target.groups))
    )
    if not chosen:
        raise UsageError(f"no host matches `{expression}`" if targets else "the inventory holds no host")
    return chosen
