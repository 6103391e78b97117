"""Lays the parts of a pillar over each other, in time linear in their size however many they are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from orchestrator.errors import Problem, TreeError
from thin_runtime.common.merging import joined

STRATEGIES = ("smart", "recurse", "overwrite", "aggregate", "none")


@dataclass(frozen=True, slots=True)
class Merger:
    strategy: str
    lists: bool

    @classmethod
    def of(cls, opts: Mapping[str, Any]) -> "Merger":
        strategy = opts.get("pillar_source_merging_strategy", "smart")
        if strategy not in STRATEGIES:
            raise TreeError(Problem(f"pillar_source_merging_strategy is one of {', '.join(STRATEGIES)}"))
        return cls(strategy, bool(opts.get("pillar_merge_lists")) and strategy != "none")

    def all(self, layers: Sequence[dict[Any, Any]]) -> dict[Any, Any]:
        """What `merging.merge` would give, layer by layer. No layer is changed, but the result shares their parts."""
        values: dict[Any, list[Any]] = {}
        for layer in layers:
            for key, value in layer.items():
                values.setdefault(key, []).append(value)
        return {key: self._one(each) for key, each in values.items()}

    def _one(self, values: list[Any]) -> Any:
        kind = dict if isinstance(values[-1], dict) else type(values[-1])
        if len(values) == 1 or self.strategy in ("overwrite", "aggregate"):
            return values[-1]
        alike = list(takewhile(lambda value: isinstance(value, kind), reversed(values)))[::-1]
        if kind is dict:
            return self.all(alike)
        return joined(*alike) if kind is list and self.lists else values[-1]
