"""A reboot in the middle of a run."""

from thin_runtime.common.plans import Change, Done
from thin_runtime.common.registry import state
from thin_runtime.host.records import boot_id
from thin_runtime.providers.power import reboot_command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader, Writer


@state("system.reboot")
def reboot(host: "Reader", name: str, timeout: float = 600, command: "str | None" = None) -> "Plan":
    """Reboot the host, wait up to `timeout` seconds for it, and go on with the next state.

    It acts on every run that its requisites and guards allow, so give it `onchanges` or `onlyif`. `command`
    is a shell command to use in place of `reboot`. Later states were rendered before the reboot.
    """
    reboot_command(host, command)

    def apply(writer: "Writer") -> Done:
        writer.context.rebooting = {"rebooting": boot_id(), "patience": float(timeout), "command": command}
        return Done("asked the host to reboot", {"reboot": True})

    return Change("reboot the host", {"reboot": True}, apply)
