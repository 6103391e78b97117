"""Requests about the host itself: its hold, its owed triggers and its reboot."""

import os
import time

from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import request
from thin_runtime.engine.debts import Debts
from thin_runtime.host.access import Writer
from thin_runtime.host.records import Lock, boot_id, read_record, write_record
from thin_runtime.providers.power import reboot_command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.context import RunContext


def _state_dir(context: "RunContext") -> str:
    if context.state_dir is None:
        raise HostError("the host has no state folder that this user can write to")
    return context.state_dir


@request("hold")
def hold(context: "RunContext", reason: "str | None", by: str) -> "dict[str, Any]":
    """Place a hold, or with no reason lift it. An apply that is under way goes on, and is named."""
    state_dir = _state_dir(context)
    before = read_record(state_dir, "hold")
    text = reason and f"{reason} ({by}, {time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime())})"
    write_record(state_dir, "hold", text)
    lock = Lock()
    running = lock.take(context, f"a hold by {by}", 0, heed_hold=False) if reason else None
    lock.release()
    return {"before": before, "now": text, "running": running, "root": os.geteuid() == 0}


@request("debts")
def debts(context: "RunContext", clear: bool, by: str) -> "dict[str, Any]":
    if not clear:
        return {"owed": Debts(context.state_dir, writable=False).all()}
    refusal = Lock().take(context, f"`orch debts --clear` by {by}", 0, heed_hold=False)
    if refusal:
        return {"locked": refusal}
    try:
        owed = Debts(context.state_dir, writable=False).all()
    except HostError:
        owed = []  # a newer format, which is cleared all the same
    write_record(_state_dir(context), "debts", None)
    return {"owed": owed}


@request("boot")
def boot(context: "RunContext") -> str:
    return boot_id()


@request("reboot")
def reboot(context: "RunContext") -> None:
    """Asked for once the controller has every result so far."""
    assert context.rebooting is not None and context.may_write
    writer = Writer(context)
    done = writer.change(reboot_command(writer, context.rebooting["command"]), timeout=60)
    if done.retcode > 0:  # a signal is the shutdown itself
        done.check()
