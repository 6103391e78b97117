"""The requisite rules: given the results so far, does a state run? No I/O, so `orchestrate` uses it too."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Container, Mapping, Sequence

    Links = Mapping[str, Sequence[int]]

# The steps of a run. A probe plans the target of a `prereq` without applying it.
APPLY, PROBE, PROBE_CHAIN = range(3)

RUN, SKIP, BLOCK = "run", "skip", "block"


class Result:
    """How a state ended. `result` is None for "would change"; `ran` is false if its requisites passed it over."""

    __slots__ = ("changes", "comment", "noop", "ran", "result", "triggers")

    def __init__(
        self,
        result: "bool | None",
        comment: str,
        changes: "dict[str, Any] | None" = None,
        noop: bool = False,
        ran: bool = True,
    ) -> None:
        self.result = result
        self.comment = comment
        self.changes = changes or {}
        self.noop = noop
        self.ran = ran
        self.triggers = True

    @property
    def changed(self) -> bool:
        """Whether the state changed, or would change, something without failing."""
        return self.result is None or (self.result and bool(self.changes))


class Verdict:
    """`watched` says that the state's watcher is due. `remark` is for the state's comment."""

    __slots__ = ("action", "remark", "watched")

    def __init__(self, action: str, remark: str = "", watched: bool = False) -> None:
        self.action = action
        self.remark = remark
        self.watched = watched

    def result(self) -> Result:
        """The result of a state that does not run."""
        return Result(self.action == SKIP, self.remark, ran=False)


_PLAIN_RUN = Verdict(RUN)


class Ledger:
    """The results of one run, by each state's position in the low state."""

    def __init__(self, labels: "Sequence[str]") -> None:
        self._labels = labels
        self.results: "dict[int, Result]" = {}
        self.probes: "dict[int, Result]" = {}

    def verdict(self, links: "Links", owed: "Container[str]" = ()) -> Verdict:
        """`owed` holds the kinds of trigger (`watch`, `onchanges`) that an earlier run left unanswered."""
        if not links:
            return _PLAIN_RUN
        failed = self._failed(links)
        if failed:
            return Verdict(BLOCK, f"not run, because a requisite failed: {self._named(failed)}")
        if not self._onfail_holds(links):
            return Verdict(SKIP, "not run, because its onfail requisites did not fail")
        for kind, results in (("prereq", self.probes), ("onchanges", self.results)):
            targets = self._targets(links, kind)
            if targets and kind not in owed:
                fired, withheld = self.triggers(targets, results)
                if not fired:
                    return Verdict(SKIP, withheld or f"not run, because none of its {kind} requisites changes")
        fired, withheld = self.triggers(self._targets(links, "watch"), self.results)
        return Verdict(RUN, withheld, fired or "watch" in owed)

    def triggers(self, targets: "Sequence[int]", results: "Mapping[int, Result]") -> "tuple[bool, str]":
        """Whether any target fires; and if only `noop` kept them from it, words that say so."""
        changed = [target for target in targets if target in results and results[target].changed]
        changed = [target for target in changed if results[target].triggers]
        if not changed or not all(results[target].noop for target in changed):
            return bool(changed), ""
        return False, f"would have been triggered by {self._named(changed)}, but for noop"

    @staticmethod
    def _targets(links: "Links", kind: str) -> "list[int]":
        return [*links.get(kind, ()), *links.get(kind + "_any", ())]

    def _failed(self, links: "Links") -> "list[int]":
        failed = [target for target in links.get("prereq", ()) if self._blocked_probe(target)]
        for kind in ("require", "watch", "require_any", "watch_any"):
            # A probe is judged before the states that precede its target have run.
            known = [(target, self.results[target]) for target in links.get(kind, ()) if target in self.results]
            if not (kind.endswith("_any") and any(result.ran and result.result is not False for _, result in known)):
                failed += [target for target, result in known if result.result is False]
        return failed

    def _blocked_probe(self, target: int) -> bool:
        return target in self.probes and self.probes[target].result is False

    def _onfail_holds(self, links: "Links") -> bool:
        for kind, enough in (("onfail", any), ("onfail_any", any), ("onfail_all", all)):
            if links.get(kind) and not enough(self._may_have_failed(target) for target in links[kind]):
                return False
        return True

    def _may_have_failed(self, target: int) -> bool:
        """As in Salt, a dry run shows the reaction to a pending change, which could fail."""
        result = self.results.get(target)
        return result is not None and (result.result is False or (result.result is None and not result.noop))

    def _named(self, positions: "Sequence[int]") -> str:
        labels = sorted({self._labels[position] for position in positions})
        return ", ".join(labels[:10]) + (f" and {len(labels) - 10} more" if len(labels) > 10 else "")
