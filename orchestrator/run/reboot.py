"""Waits for a host that a state has rebooted."""

import asyncio
import time
from contextlib import suppress
from typing import Any

from orchestrator.errors import LinkLost, Locked, Unreachable
from orchestrator.events import Notice
from orchestrator.run.host import Host, expect
from thin_runtime.common.errors import HostError

_POLL_SECONDS = 2
_ATTEMPT_SECONDS = 20


async def await_return(host: Host, boot: str, patience: float) -> None:
    """Reboot, and return with the runtime started anew on a later boot than `boot`.

    Raises HostError if the host refuses, and LinkLost if time runs out.
    """
    visit = host.visit
    with suppress(LinkLost, asyncio.TimeoutError):  # the host may go down before it answers
        await asyncio.wait_for(host.session.ask("reboot"), _ATTEMPT_SECONDS)
    visit.workplace.emit(Notice(f"waiting for {visit.target.name} to reboot"))
    until, last = time.monotonic() + patience, "it did not go down"
    while time.monotonic() < until:
        await asyncio.sleep(_POLL_SECONDS)
        try:
            if await asyncio.wait_for(_boot_now(host), _ATTEMPT_SECONDS) != boot:
                return
        except (Unreachable, LinkLost, Locked, HostError, asyncio.TimeoutError) as error:
            last = str(error) or "it does not answer"
        with suppress(LinkLost):
            await host.session.close()
    raise LinkLost(f"the host was not back from its reboot within {patience:g} s: {last}")


async def _boot_now(host: Host) -> Any:
    await host.session.close()
    await host.start(reconnect=True)
    return expect(await host.session.ask("boot"), str)
