"""States that change in every run: either they are not idempotent, or something keeps undoing them."""

import json
from dataclasses import dataclass
from functools import lru_cache

from orchestrator.history.reader import History, StoredRun
from orchestrator.report.folding import folded
from orchestrator.report.printable import headline

IN_A_ROW = 3
_LOOK_BACK = 20  # runs; those that did not reach a host do not count for it

Key = tuple[str, str]


@dataclass(frozen=True, slots=True)
class Recurring:
    function: str
    id: str
    hosts: tuple[str, ...]

    def __str__(self) -> str:
        state = f"{headline(self.id)} ({headline(self.function)})"
        return f"{state} changed in each of the last {IN_A_ROW} runs on {folded(self.hosts, 100)}"


@lru_cache(maxsize=256)  # hosts mostly have the same changes
def _keys(changed: str | None) -> frozenset[Key]:
    return frozenset((function, id_) for function, id_ in json.loads(changed or "[]"))


def recurring(history: History, run: StoredRun) -> list[Recurring]:
    """Those that changed in this run, and in the ones before it on the same host."""
    suspects = {host: (_keys(changed), 1) for host, changed in history.changes(run.number) if changed}
    found: dict[Key, list[str]] = {}
    for earlier in history.earlier(run, _LOOK_BACK):
        if not suspects:
            break
        for host, changed in history.changes(earlier.number):
            keys, times = suspects.pop(host, (frozenset(), 0))
            keys = keys and keys & _keys(changed)
            if keys and times + 1 < IN_A_ROW:
                suspects[host] = keys, times + 1
            else:
                for key in keys:
                    found.setdefault(key, []).append(host)
    return [Recurring(*key, tuple(hosts)) for key, hosts in sorted(found.items())]
