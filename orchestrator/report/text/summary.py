"""The last lines of a report, which lead with what went wrong."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from orchestrator.events import GOOD, HostOutcome, RunFinished, RunStarted, Status
from orchestrator.report.folding import counted, folded
from orchestrator.report.printable import one_line, printable
from orchestrator.report.shapes import WORST_FIRST, notable, verdict
from orchestrator.report.text.results import WORDS, cause
from orchestrator.report.text.style import Paint, duration, indented


def status_word(status: Status, dry: bool) -> str:
    return "would change" if dry and status == "changed" else status


def tally(counts: Mapping[Status, int], dry: bool = False) -> str:
    return ", ".join(f"{counts[status]} {status_word(status, dry)}" for status in WORST_FIRST if counts.get(status))


def verdicts(outcome: HostOutcome) -> Counter[str]:
    counts = Counter(map(verdict, notable(outcome)))
    counts["unchanged"] = len(outcome.states or ()) - counts.total()
    return counts


def states_tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{counts[kind]} {word}" for kind, word in WORDS.items() if counts.get(kind))


def run_title(run: RunStarted) -> str:
    dry = "--test" if run.dry and run.command != "show" else ""
    return one_line(" ".join(filter(None, ["orch", run.command, run.subject, dry])))


class Summary:
    def __init__(self, run: RunStarted, paint: Paint) -> None:
        self._run = run
        self._paint = paint
        self._places = {host: place for place, host in enumerate(run.hosts)}
        self._causes: dict[Status, dict[str, list[str]]] = {status: {} for status in WORST_FIRST}
        self._warnings: dict[str, list[str]] = {}
        self.states: Counter[str] = Counter()

    def add(self, outcome: HostOutcome, states: Counter[str]) -> None:
        why = "" if outcome.status in GOOD else cause(outcome)
        self._causes[outcome.status].setdefault(why, []).append(outcome.host)
        self.states.update(states)
        for warning in dict.fromkeys(outcome.warnings):
            self._warnings.setdefault(warning, []).append(outcome.host)

    def place(self, host: str) -> int:
        return self._places.get(host, len(self._places))

    def names(self, hosts: Iterable[str], width: int | None = None) -> str:
        return folded(sorted(hosts, key=self.place), width)

    def warnings(self, paint: Paint) -> Iterator[str]:
        for warning, hosts in self._warnings.items():
            where = "" if len(hosts) == len(self._places) else f" (on {self.names(hosts, 80)})"
            yield f"{paint('warning', 'warning:')} {indented(printable(warning)).lstrip()}{where}\n"

    def rows(self, most: int | None = None) -> Iterator[str]:
        """One for each status and cause. `most` limits the rows of one status."""
        words = {status: status_word(status, self._run.dry) for status, causes in self._causes.items() if causes}
        width = max(map(len, words.values()), default=0)
        for status, word in words.items():
            causes = sorted(self._causes[status].items(), key=lambda item: min(map(self.place, item[1])))
            if most is not None and len(causes) > most + 1:
                causes[most:] = [("other causes", [host for _, hosts in causes[most:] for host in hosts])]
            for why, hosts in causes:
                names = self.names(hosts, 200 if status in GOOD or most else None)
                yield f"{self._paint(status, word.ljust(width))}  {names}{': ' * bool(why)}{why}\n"

    def totals(self, end: RunFinished) -> str:
        parts = [f"{counted(sum(end.counts.values()), 'host')}: {tally(end.counts, self._run.dry)}."]
        if total := self.states.total():
            parts.append(f"{counted(total, 'state')}: {states_tally(self.states)}.")
        footer = f"{run_title(self._run)}: exit {end.exit_code} in {duration(end.duration_ms)}, run {one_line(end.run)}"
        return f"{' '.join(parts)}\n{self._paint('aside', footer)}\n"
