"""What the reports that are written whole, at the end of a run, have in common."""

from collections.abc import Iterator

from orchestrator.events import HostOutcome, RunFinished, RunStarted
from orchestrator.report.spool import Spool, Ticket


class Document:
    """Each host's part is made as the host ends, and spooled. The parts are then put in inventory order."""

    def __init__(self, run: RunStarted) -> None:
        self.run = run
        self.spool = Spool()
        self._tickets: dict[str, Ticket] = {}

    def add(self, outcome: HostOutcome) -> None:
        self._tickets[outcome.host] = self.spool.put(self.part(outcome))

    def part(self, outcome: HostOutcome) -> str:
        raise NotImplementedError

    def whole(self, end: RunFinished) -> Iterator[str]:
        raise NotImplementedError

    def parts(self, separator: str = "") -> Iterator[str]:
        hosts = (host for host in {**dict.fromkeys(self.run.hosts), **self._tickets} if host in self._tickets)
        for number, host in enumerate(hosts):
            if number:
                yield separator
            yield self.spool.get(self._tickets[host])
