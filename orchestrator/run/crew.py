"""Who visits the hosts. The fleet decides which host starts when, and does not mind where the visit runs."""

from collections.abc import Sequence
from typing import Protocol

from orchestrator.events import HostOutcome, Sink
from orchestrator.inventory.target import Target
from orchestrator.run.settings import Settings
from orchestrator.run.visit import Job, Workplace


class Crew(Protocol):
    async def visit(self, job: Job, target: Target) -> HostOutcome:
        """Never raises. When cancelled, it stops the work on the host and returns the outcome so far."""

    async def close(self) -> None: ...


def crew_for(
    run: str, job: Job, targets: Sequence[Target], settings: Settings, inventory: Sequence[Target], emit: Sink
) -> Crew:
    return Workplace(run, settings, inventory, emit)
