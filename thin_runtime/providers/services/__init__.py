"""Init systems behind one interface."""

from thin_runtime.common.errors import HostError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Reader, Writer

SETTLING_SECONDS = 0.25  # time for a service that cannot start at all to show it


class Service:
    """`enabled` is None for a service that has no such switch, and starts when something needs it.

    One that is `starting`, perhaps between two crashes, is neither running nor stopped.
    """

    def __init__(
        self, exists: bool, running: bool = False, enabled: "bool | None" = False, starting: bool = False
    ) -> None:
        self.exists = exists
        self.running = running
        self.enabled = enabled
        self.starting = starting


class Init:
    """The verbs of `act` are start, stop, restart, reload, force-reload, full-restart, enable and disable."""

    offline = False  # it is installed, but is not what runs this host, as in a chroot

    def __init__(self, host: "Reader") -> None:
        self.host = host

    def look(self, name: str, sig: "str | None" = None) -> Service:
        raise NotImplementedError

    def names(self, only: str = "") -> "list[str]":
        """All services, or `only` the enabled, disabled, static or running ones."""
        raise NotImplementedError

    def command(self, verb: str, name: str, no_block: bool) -> "list[str]":
        raise NotImplementedError

    def act(self, writer: "Writer", verb: str, name: str, no_block: bool = False) -> None:
        writer.change(self.command(verb, checked(name), no_block)).check()

    def confirm_running(self, name: str, sig: "str | None", delay: "float | None") -> None:
        """Raise if a service that was just started is not running after `delay` seconds, or after a moment."""
        self.host.sleep(delay or SETTLING_SECONDS)
        if not self.look(name, sig).running:
            raise HostError(f"{name} started, but is not running any more")

    def is_masked(self, name: str, runtime: bool) -> bool:
        return False

    def set_mask(self, writer: "Writer", name: str, masked: bool, runtime: bool) -> None:
        raise HostError("only systemd can mask a service")


def checked(name: object) -> str:
    """No name may pass for an option, a path or a pattern."""
    text = str(name)
    if not text or text[0] in "-." or any(sign in "/*?[" or sign.isspace() for sign in text):
        raise HostError(f"`{text}` is not the name of a service")
    return text


def init_system(host: "Reader") -> Init:
    booted = host.files.kind("/run/systemd/system") is not None
    if booted or (host.which("systemctl") and not host.files.kind("/run/openrc") and not _runs_sysvinit(host)):
        from thin_runtime.providers.services.systemd import OfflineSystemd, Systemd

        return Systemd(host) if booted else OfflineSystemd(host)
    from thin_runtime.providers.services.scripts import OpenRC, SysV

    return OpenRC(host) if host.which("rc-service") else SysV(host)


def _runs_sysvinit(host: "Reader") -> bool:
    return host.files.kind("/etc/inittab") is not None and host.files.kind("/sbin/init") == "file"
