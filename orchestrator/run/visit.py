"""One host from start to end. Whatever happens, it ends in a HostOutcome, and other hosts are not affected."""

import asyncio
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from typing import Any, Protocol, TypeVar

from orchestrator.errors import LinkLost, Locked, TreeError, Unreachable
from orchestrator.events import (
    CommandResult,
    HostOutcome,
    HostStarted,
    Output,
    Returned,
    Sink,
    StateResult,
    Status,
    Stream,
)
from orchestrator.inventory.target import Target
from orchestrator.report.redaction import Secrets
from orchestrator.run.settings import Settings
from orchestrator.transport.connector import Connector
from orchestrator.transport.link import Link

T = TypeVar("T")


class Job(Protocol):
    """What to do on each host. A frozen, picklable value, so that it can run in another process."""

    @property
    def verb(self) -> str: ...

    @property
    def subject(self) -> str:
        """What the verb is given, in a few words that hold no secret."""

    @property
    def dry(self) -> bool: ...

    async def perform(self, visit: "Visit") -> Status:
        """Leave results in `visit` as they come, so that a run that is cut short keeps them."""


class Workplace:
    """What the visits of one run share within one process."""

    def __init__(
        self, run: str, settings: Settings, inventory: Sequence[Target], emit: Sink, connector: Connector | None = None
    ) -> None:
        self.run = run
        self.settings = settings
        self.inventory = inventory
        self.emit = emit
        self.connector = connector or Connector(settings.login)
        self._shared: dict[object, Any] = {}

    def shared(self, key: object, make: Callable[[], T]) -> T:
        if key not in self._shared:
            self._shared[key] = make()
        value: T = self._shared[key]
        return value

    async def visit(self, job: Job, target: Target) -> HostOutcome:
        """If this is cancelled, the work on the host is stopped, and the outcome so far is returned."""
        self.emit(HostStarted(target.name))
        return await Visit(self, target).conduct(job)

    async def close(self) -> None:
        await self.connector.close()


class Visit:
    def __init__(self, workplace: Workplace, target: Target) -> None:
        self.workplace = workplace
        self.target = target
        self.secrets = Secrets(workplace.settings.show_secrets)
        self.cleanup = AsyncExitStack()
        self.began = False  # a job sets this when it first does anything on the host
        self.error: str | None = None
        self.states: list[StateResult] | None = None
        self.command: CommandResult | None = None
        self.returned: Returned | None = None
        self.warnings: list[str] = []
        self._link: Link | None = None
        for password in (target.passwd, target.sudo_password, target.priv_passwd):
            self.secrets.add(password)

    async def link(self, anew: bool = False) -> Link:
        if self._link is None or anew:
            self._link = await self.workplace.connector.connect(self.target)
            self.cleanup.callback(self._link.close)
        return self._link

    def stream(self, stream: Stream, data: bytes) -> None:
        if self.workplace.settings.stream:
            self.workplace.emit(self.secrets.output(Output(self.target.name, stream, data)))

    async def conduct(self, job: Job) -> HostOutcome:
        started, limit = time.monotonic(), self.workplace.settings.host_timeout
        work = asyncio.create_task(self._perform(job))
        try:
            await asyncio.wait([work], timeout=limit)
            why = f"timed out after {limit:g} s" if limit else ""
        except asyncio.CancelledError as cancelled:
            why = str(cancelled) or "interrupted"
        work.cancel()
        while not work.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([work])
        if work.cancelled():
            status: Status = "unknown" if self.began else "unreachable"
            ending = HostOutcome(self.target.name, status, why if self.began else f"{why}, before any work began")
        else:
            ending = work.result()
        for output in self.secrets.rest():
            self.workplace.emit(output)
        return self.secrets.outcome(self._with_results(ending, time.monotonic() - started))

    async def _perform(self, job: Job) -> HostOutcome:
        name = self.target.name
        try:
            async with self.cleanup:
                return HostOutcome(name, await job.perform(self), self.error)
        except TreeError as error:
            return HostOutcome(name, "invalid", str(error))
        except Locked as error:
            return HostOutcome(name, "locked", str(error))
        except Unreachable as error:
            return HostOutcome(name, "unknown" if self.states else "unreachable", str(error))
        except LinkLost as error:
            return HostOutcome(name, "unknown" if self.began else "unreachable", str(error))
        except Exception:
            return HostOutcome(name, "unknown", f"a bug in orch:\n{traceback.format_exc()}", bug=True)

    def _with_results(self, ending: HostOutcome, seconds: float) -> HostOutcome:
        return replace(
            ending,
            states=None if self.states is None else tuple(self.states),
            command=self.command,
            returned=self.returned,
            warnings=tuple(dict.fromkeys(self.warnings)),
            duration_ms=round(seconds * 1000, 1),
        )
