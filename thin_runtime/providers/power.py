"""Restarting and halting the host."""

from thin_runtime.common.errors import HostError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Reader


def power_command(host: "Reader", program: str, minutes: "int | None" = None) -> "list[str]":
    """`program` is `reboot` or `poweroff`. Raises HostError if it could not work."""
    import os

    argv = ["shutdown", "-r" if program == "reboot" else "-h", f"+{int(minutes)}"] if minutes else [program]
    if os.geteuid() != 0:
        raise HostError(f"only root can run {argv[0]}; use --sudo")
    if host.which(argv[0]) is None:
        raise HostError(f"the host has no program {argv[0]}")
    return argv


def reboot_command(host: "Reader", command: "str | None") -> "list[str]":
    return ["/bin/sh", "-c", command] if command else power_command(host, "reboot")
