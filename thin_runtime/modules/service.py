"""Functions for services, on systemd, OpenRC and SysV init."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.providers.services import init_system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader, Writer


def _act(
    host: "Writer", verb: str, name: str, no_block: bool, unmask: bool = False, unmask_runtime: bool = False
) -> bool:
    init = init_system(host)
    for runtime, asked in ((False, unmask), (True, unmask_runtime)):
        if asked and init.is_masked(name, runtime):
            init.set_mask(host, name, False, runtime)
    if not init.look(name).exists:  # looking also makes systemd read a changed unit file
        raise HostError(f"there is no service {name}")
    init.act(host, verb, name, no_block)
    return True


@function("service.start", effect=WRITES)
def start(host: "Writer", name: str, no_block: bool = False, **unmasking: bool) -> bool:
    """Start the service. `unmask` and `unmask_runtime` lift a mask first, here and in the functions like it."""
    return _act(host, "start", name, no_block, **unmasking)


@function("service.stop", effect=WRITES)
def stop(host: "Writer", name: str, no_block: bool = False) -> bool:
    """Stop the service."""
    return _act(host, "stop", name, no_block)


@function("service.restart", effect=WRITES)
def restart(host: "Writer", name: str, no_block: bool = False, **unmasking: bool) -> bool:
    """Restart the service."""
    return _act(host, "restart", name, no_block, **unmasking)


@function("service.full_restart", effect=WRITES)
def full_restart(host: "Writer", name: str) -> bool:
    """Stop the service, and start it."""
    return _act(host, "full-restart", name, False)


@function("service.reload", effect=WRITES)
def reload(host: "Writer", name: str, no_block: bool = False, **unmasking: bool) -> bool:
    """Have the service read its configuration again."""
    return _act(host, "reload", name, no_block, **unmasking)


@function("service.force_reload", effect=WRITES)
def force_reload(host: "Writer", name: str, no_block: bool = False, **unmasking: bool) -> bool:
    """Reload the service, or restart it if it cannot reload."""
    return _act(host, "force-reload", name, no_block, **unmasking)


@function("service.enable", effect=WRITES)
def enable(host: "Writer", name: str, no_block: bool = False, **unmasking: bool) -> bool:
    """Make the service start at boot."""
    return _act(host, "enable", name, no_block, **unmasking)


@function("service.disable", effect=WRITES)
def disable(host: "Writer", name: str, no_block: bool = False) -> bool:
    """Keep the service from starting at boot."""
    return _act(host, "disable", name, no_block)


@function("service.mask", effect=WRITES)
def mask(host: "Writer", name: str, runtime: bool = False) -> bool:
    """Keep systemd from starting the unit; with `runtime`, until the next boot."""
    init_system(host).set_mask(host, name, True, runtime)
    return True


@function("service.unmask", effect=WRITES)
def unmask(host: "Writer", name: str, runtime: bool = False) -> bool:
    """Lift a mask."""
    init_system(host).set_mask(host, name, False, runtime)
    return True


@function("service.systemctl_reload", effect=WRITES)
def systemctl_reload(host: "Writer") -> bool:
    """Have systemd read its unit files again."""
    from thin_runtime.providers.services.systemd import reload_units

    reload_units(host)
    return True


@function("service.status", effect=READS)
def status(host: "Reader", name: str, sig: "str | None" = None) -> "bool | dict[str, bool]":
    """Whether the service runs. A name with a wildcard gives a mapping."""
    init = init_system(host)
    if not any(sign in name for sign in "*?["):
        return init.look(name, sig).running
    from fnmatch import filter as matching

    return {each: init.look(each, sig).running for each in matching(init.names(), name) if not each.endswith("@")}


@function("service.available", effect=READS)
def available(host: "Reader", name: str) -> bool:
    """Whether there is such a service."""
    return init_system(host).look(name).exists


@function("service.missing", effect=READS)
def missing(host: "Reader", name: str) -> bool:
    """Whether there is no such service."""
    return not available(host, name)


@function("service.enabled", effect=READS)
def enabled(host: "Reader", name: str, **unused: "Any") -> bool:
    """Whether the service starts at boot, or is static."""
    return init_system(host).look(name).enabled is not False


@function("service.disabled", effect=READS)
def disabled(host: "Reader", name: str) -> bool:
    """The opposite of `service.enabled`."""
    return not enabled(host, name)


@function("service.masked", effect=READS)
def masked(host: "Reader", name: str, runtime: bool = False) -> bool:
    """Whether the unit has a lasting mask, or with `runtime` one until the next boot."""
    return init_system(host).is_masked(name, runtime)


@function("service.offline", effect=READS)
def offline(host: "Reader") -> bool:
    """Whether systemd is installed but not running, as in a chroot."""
    return init_system(host).offline


@function("service.get_all", effect=READS)
def get_all(host: "Reader") -> "list[str]":
    """The names of all services."""
    return init_system(host).names()


@function("service.get_enabled", effect=READS)
def get_enabled(host: "Reader") -> "list[str]":
    """The services that start at boot."""
    return init_system(host).names("enabled")


@function("service.get_disabled", effect=READS)
def get_disabled(host: "Reader") -> "list[str]":
    """The services that could start at boot, and do not."""
    return init_system(host).names("disabled")


@function("service.get_static", effect=READS)
def get_static(host: "Reader") -> "list[str]":
    """The units that cannot be enabled."""
    return init_system(host).names("static")


@function("service.get_running", effect=READS)
def get_running(host: "Reader") -> "list[str]":
    """The services that run."""
    return init_system(host).names("running")


@function("service.show", effect=READS)
def show(host: "Reader", name: str) -> "dict[str, str]":
    """All that systemd knows of the unit."""
    from thin_runtime.providers.services.systemd import unit_name

    lines = host.run(["systemctl", "show", "--", unit_name(name)]).check().out.splitlines()
    return {key: value for key, _, value in (line.partition("=") for line in lines)}
