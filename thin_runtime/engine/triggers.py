"""When a trigger becomes owed, and when it is settled."""

from thin_runtime.engine.debts import Debts, debt_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Mapping, Sequence

    from thin_runtime.common.chunk import Chunk
    from thin_runtime.common.scheduler import Result
    from thin_runtime.engine.debts import Debt

_KINDS = {
    "watch": "watch",
    "watch_any": "watch",
    "onchanges": "onchanges",
    "onchanges_any": "onchanges",
    "listen": "listen",
}


class Triggers:
    def __init__(self, debts: Debts, chunks: "Sequence[Chunk]", results: "Mapping[int, Result]") -> None:
        self._debts = debts
        self._results = results
        self._positions = {chunk.key: chunk.position for chunk in chunks if chunk.key}
        self._from_earlier_runs = {id(debt): debt for debt in debts.all()}
        self._dependants: "dict[int, list[tuple[Chunk, str]]]" = {}
        self._provisional: "dict[int, list[Debt]]" = {}
        for chunk in chunks:
            for link, targets in chunk.links.items() if chunk.key and not chunk.noop else ():
                for target in targets if link in _KINDS else ():
                    self._dependants.setdefault(target, []).append((chunk, _KINDS[link]))

    def before_change(self, source: "Chunk") -> None:
        dependants = self._dependants.get(source.position, ())
        new = self._debts.take_on(debt_of(dependant, kind, source) for dependant, kind in dependants)
        self._provisional.setdefault(source.position, []).extend(new)

    def after_change(self, source: "Chunk", result: "Result") -> None:
        """Nothing is owed for a change that did not come about."""
        provisional = self._provisional.pop(source.position, [])
        if not (result.changes and result.triggers):
            self._debts.settle(provisional)

    def due(self, chunk: "Chunk", listening: bool) -> "list[Debt]":
        """What this turn of the state answers. A debt waits while the state that caused it fails."""
        if not chunk.key or chunk.noop:
            return []
        debts = self._debts.of(chunk.key)
        return [debt for debt in debts if (debt["kind"] == "listen") == listening and not self._source_failed(debt)]

    def _source_failed(self, debt: "Debt") -> bool:
        result = self._results.get(self._positions.get(debt["source"], -1))
        return result is not None and result.result is False

    def inherited(self, debts: "Sequence[Debt]") -> "list[Debt]":
        return [debt for debt in debts if id(debt) in self._from_earlier_runs]

    def starting(self, debts: "list[Debt]") -> None:
        """A command that has started is never run again for the same debt; a service restart may be."""
        self._debts.settle([debt for debt in debts if not debt["service"]], surely=True)

    def answered(self, chunk: "Chunk", debts: "list[Debt]") -> None:
        still_owed = {id(debt) for debt in self._debts.of(chunk.key)} if debts else ()
        self._debts.settle([debt for debt in debts if id(debt) in still_owed])

    def unanswered(self) -> "list[str]":
        self._debts.tidy()
        return sorted({f"{debt['title']} is owed a trigger from {debt['cause']}" for debt in self._debts.all()})
