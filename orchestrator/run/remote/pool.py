"""Worker processes on this machine."""

import asyncio
import logging
from functools import partial

from orchestrator.errors import Unreachable
from orchestrator.events import HostOutcome, Notice
from orchestrator.inventory.target import Target
from orchestrator.run.remote.dispatch import Dispatcher, Hand
from orchestrator.run.remote.messages import Line, Order
from orchestrator.run.remote.processes import Processes
from orchestrator.run.visit import Job, Workplace

_log = logging.getLogger(__name__)
_START_SECONDS = 60


class Pool(Dispatcher):
    """With no worker left, or none that would start, the remaining hosts are visited in this process."""

    def __init__(self, job: Job, home: Workplace, size: int) -> None:
        super().__init__(job, home)
        self._lines = [Line(partial(self._heard, at), partial(self._ended, at)) for at in range(size)]
        self._hands = [Hand("worker process for this host", line.send, line.close) for line in self._lines]
        self._lines[0].send(self.briefing({}))
        self._processes = Processes(self._lines)
        self._closing = False
        self._starting = asyncio.create_task(self._start())

    async def _start(self) -> None:
        _log.info("starting %d worker processes", len(self._hands))
        try:
            await self._processes.start()
            for hand in self._hands:
                await asyncio.wait_for(hand.heard_from.wait(), _START_SECONDS)
        except (OSError, asyncio.TimeoutError) as error:
            self.home.emit(Notice(f"worker processes did not start ({str(error) or 'timed out'}); going on without"))
            self._closing = True
            for hand in self._hands:
                self.lose(hand, "did not start")

    def _heard(self, at: int, frame: bytes) -> None:
        self.heard(self._hands[at], frame)

    def _ended(self, at: int) -> None:
        if not self._closing:
            self.home.emit(Notice("a worker process ended; the run goes on without it"))
        self.lose(self._hands[at], "ended")

    async def visit(self, job: Job, target: Target) -> HostOutcome:
        await asyncio.shield(self._starting)
        if all(hand.lost for hand in self._hands):
            return await self.home.visit(job, target)
        return await super().visit(job, target)

    async def find(self, order: Order) -> Hand:
        if left := [hand for hand in self._hands if not hand.lost]:
            return min(left, key=lambda hand: len(hand.errands))
        raise Unreachable("no worker process is left")

    async def close(self) -> None:
        self._closing = True
        self._starting.cancel()
        await super().close()
        await self._processes.close()
        await self.home.close()
