"""Functions that restart or halt the host."""

from thin_runtime.common.registry import WRITES, function
from thin_runtime.providers.power import power_command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Writer


def _soon(host: "Writer", program: str, minutes: "int | None") -> str:
    argv = power_command(host, program, minutes)
    if minutes:
        return host.change(argv).check().err
    host.context.processes.detach(host.launch(["/bin/sh", "-c", 'sleep 2; exec "$@"', "sh", *argv]))
    return f"{program} starts in 2 seconds"  # time for this answer to leave


@function("system.reboot", effect=WRITES)
def reboot(host: "Writer", at_time: "int | None" = None) -> str:
    """Reboot now, or in `at_time` minutes. It does not wait; the state `system.reboot` does."""
    return _soon(host, "reboot", at_time)


@function("system.poweroff", "system.shutdown", "system.halt", effect=WRITES)
def poweroff(host: "Writer", at_time: "int | None" = None) -> str:
    """Turn the host off now, or in `at_time` minutes."""
    return _soon(host, "poweroff", at_time)
