"""`orch show hosts`: the inventory as orch reads it. No host is contacted."""

from dataclasses import dataclass
from typing import ClassVar

from orchestrator.events import Returned, Status
from orchestrator.run.visit import Visit


@dataclass(frozen=True, slots=True)
class ListingJob:
    verb: ClassVar[str] = "show"
    subject: ClassVar[str] = "hosts"
    dry: ClassVar[bool] = True

    async def perform(self, visit: Visit) -> Status:
        host, port, user = visit.workplace.connector.resolved(visit.target)
        visit.returned = Returned({"host": host, "port": port, "user": user, "groups": list(visit.target.groups)})
        return "ok"
