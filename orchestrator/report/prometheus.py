"""Metrics for the textfile collector of Prometheus's node exporter."""

from collections.abc import Iterable, Iterator

from orchestrator.events import GOOD, HostOutcome, RunFinished, RunStarted
from orchestrator.report.document import Document
from orchestrator.report.printable import printable
from orchestrator.report.shapes import WORST_FIRST
from orchestrator.report.text.results import WORDS
from orchestrator.report.text.summary import verdicts


def _label(name: str, value: str) -> str:
    escaped = printable(value).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'{name}="{escaped}"'


class PrometheusReport(Document):
    """A metric's lines must stand together, so a few numbers are kept for each host."""

    def __init__(self, run: RunStarted) -> None:
        super().__init__(run)
        labels = {"command": run.command, "subject": run.subject, "dry": str(run.dry).lower()}
        self._labels = ",".join(_label(*label) for label in labels.items())
        self._hosts: dict[str, tuple[bool, float, tuple[int, ...]]] = {}

    def add(self, outcome: HostOutcome) -> None:
        counts = verdicts(outcome)
        states = () if outcome.states is None else tuple(counts[kind] for kind in WORDS)
        self._hosts[f",{_label('host', outcome.host)}"] = outcome.status in GOOD, outcome.duration_ms / 1000, states

    def whole(self, end: RunFinished) -> Iterator[str]:
        gauge, hosts, seconds = self._gauge, sorted(self._hosts.items()), end.duration_ms / 1000
        yield from gauge("run_timestamp_seconds", "When the run ended.", [("", self.run.started_at + seconds)])
        yield from gauge("run_duration_seconds", "How long the run took.", [("", seconds)])
        yield from gauge("run_exit_code", "The run's exit code.", [("", end.exit_code)])
        statuses = ((f',status="{status}"', end.counts.get(status, 0)) for status in WORST_FIRST)
        yield from gauge("hosts", "Hosts, by how they ended.", statuses)
        successes = ((host, int(good)) for host, (good, _, _) in hosts)
        yield from gauge("host_success", "1 if the host ended ok or changed.", successes)
        durations = ((host, took) for host, (_, took, _) in hosts)
        yield from gauge("host_duration_seconds", "How long the host took.", durations)
        states = (
            (f'{host},result="{kind}"', count)
            for host, (_, _, counts) in hosts
            for kind, count in zip(WORDS, counts, strict=False)
        )
        yield from gauge("host_states", "The host's states, by result.", states)

    def _gauge(self, name: str, meaning: str, samples: Iterable[tuple[str, float]]) -> Iterator[str]:
        yield f"# HELP orch_{name} {meaning}\n# TYPE orch_{name} gauge\n"
        for labels, value in samples:
            yield f"orch_{name}{{{self._labels}{labels}}} {round(value, 3)}\n"
