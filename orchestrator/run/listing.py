"""`orch show hosts`: the inventory as orch reads it. No host is contacted."""

import getpass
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
        target = visit.target
        place = {"host": target.host, "port": target.port or 22, "user": target.user or getpass.getuser()}
        visit.returned = Returned({**place, "groups": list(target.groups)})
        return "ok"
