"""The health command of a rollout."""

from dataclasses import dataclass

from orchestrator.events import GOOD, Status
from orchestrator.run.command import capture
from orchestrator.run.visit import Job, Visit


@dataclass(frozen=True, slots=True)
class CheckedJob:
    """A job, and then on the same host a shell command that must succeed for the host to count as done."""

    job: Job
    health: str

    @property
    def verb(self) -> str:
        return self.job.verb

    @property
    def subject(self) -> str:
        return self.job.subject

    @property
    def dry(self) -> bool:
        return self.job.dry

    async def perform(self, visit: Visit) -> Status:
        status = await self.job.perform(visit)
        if status not in GOOD:
            return status
        checked = await capture(visit, self.health)
        if checked.retcode == 0:
            return status
        said = (checked.stderr or checked.stdout).decode(errors="replace").strip()[-2000:]
        visit.error = f"the health command exited with {checked.retcode}" + (f": {said}" if said else "")
        return "failed"
