"""States for services, on systemd, OpenRC and SysV init. With systemd a name may be any unit, such as `job.timer`."""

from thin_runtime.common.errors import HostError, Missing
from thin_runtime.common.plans import Change, Done, Failed, NoReaction, Unchanged, combine
from thin_runtime.common.registry import state, watcher
from thin_runtime.providers.services import init_system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Outcome, Plan
    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.providers.services import Service

_OFFLINE = "nothing was done: systemd is installed, but is not running on this host"
_DONE = {"stop": "stopped", "enable": "enabled", "disable": "disabled"}


@state("service.running", ignores=("restart", "timeout"))
def running(
    host: "Reader",
    name: str,
    enable: "bool | str | None" = None,
    sig: "str | None" = None,
    init_delay: "float | None" = None,
    no_block: bool = False,
    unmask: bool = False,
    unmask_runtime: bool = False,
    reload: bool = False,
    force: bool = False,
    full_restart: bool = False,
    enabled: None = None,
) -> "Plan":
    """Make sure that the service runs. `enable` says whether it starts at boot.

    When a watched state changes, the service is restarted; with `reload` it is reloaded (`force`: force-reloaded),
    and with `full_restart` stopped and started. It must still run `init_delay` seconds after that, or after a
    moment if none is given, unless `no_block` is set. `unmask` and `unmask_runtime` lift a mask first. Without
    systemd, `sig` is a pattern to look for among the processes, in place of asking the script.
    """
    _refuse_misspelling(enabled)
    init = init_system(host)
    if init.offline:
        return Unchanged(_OFFLINE)
    steps = [_mask(host, name, False, runtime) for runtime, asked in ((False, unmask), (True, unmask_runtime)) if asked]
    service = _existing(host, name, sig)
    if not service.running:
        steps.append(_act("start", name, sig, init_delay, no_block))
    return combine([*steps, _switch(service, name, enable)], f"{name} is running")


@watcher("service.running")
def restarted(
    host: "Reader",
    name: str,
    sig: "str | None" = None,
    init_delay: "float | None" = None,
    no_block: bool = False,
    reload: bool = False,
    force: bool = False,
    full_restart: bool = False,
) -> "Plan":
    """Restart or reload the service, or start it if it does not run."""
    if init_system(host).offline:
        return Unchanged(_OFFLINE)
    if not _existing(host, name, sig).running:
        verb = "start"
    elif reload:
        verb = "force-reload" if force else "reload"
    else:
        verb = "full-restart" if full_restart else "restart"
    return _act(verb, name, sig, init_delay, no_block)


@state("service.dead", ignores=("timeout", "reload", "restart", "full_restart"))
@watcher("service.dead")
def dead(
    host: "Reader",
    name: str,
    enable: "bool | str | None" = None,
    sig: "str | None" = None,
    init_delay: "float | None" = None,
    no_block: bool = False,
    enabled: None = None,
) -> "Plan":
    """Make sure that the service does not run; one that does not exist will do. See `service.running`."""
    _refuse_misspelling(enabled)
    init = init_system(host)
    if init.offline:
        return Unchanged(_OFFLINE)
    service = init.look(name, sig)
    if not service.exists:
        if host.pending:
            return Change(f"stop {name}, if an earlier state brings it", {}, lambda _: Done("", {}))
        return Unchanged(f"there is no service {name}")
    stop = _act("stop", name, sig, init_delay, no_block) if service.running or service.starting else None
    return combine([stop, _switch(service, name, enable)], f"{name} is not running")


@state("service.enabled", ignores=("no_block", "enable"))
def enabled(host: "Reader", name: str, unmask: bool = False, unmask_runtime: bool = False) -> "Plan":
    """Make the service start at boot, and leave it running or not."""
    steps = [_mask(host, name, False, runtime) for runtime, asked in ((False, unmask), (True, unmask_runtime)) if asked]
    return combine([*steps, _switch(_existing(host, name, None), name, True)], f"{name} is enabled")


@state("service.disabled", ignores=("no_block", "enable"))
def disabled(host: "Reader", name: str) -> "Plan":
    """Keep the service from starting at boot, and leave it running or not. One that does not exist will do."""
    service = init_system(host).look(name)
    return combine([_switch(service, name, False) if service.exists else None], f"{name} is not enabled")


@state("service.masked")
def masked(host: "Reader", name: str, runtime: bool = False) -> "Plan":
    """Keep systemd from starting the unit at all; with `runtime`, until the next boot. It is not stopped."""
    return combine([_mask(host, name, True, runtime)], f"{name} is masked")


@state("service.unmasked")
def unmasked(host: "Reader", name: str, runtime: bool = False) -> "Plan":
    """Lift the unit's lasting mask, or with `runtime` the one that ends at the next boot."""
    return combine([_mask(host, name, False, runtime)], f"{name} is not masked")


@watcher("service.enabled", "service.disabled", "service.masked", "service.unmasked")
def cannot_react(host: "Reader", name: str) -> "Plan":
    """Fail, as in Salt."""
    return NoReaction()


def _refuse_misspelling(enabled: object) -> None:
    if enabled is not None:
        raise HostError("the argument is `enable`, not `enabled`")


def _existing(host: "Reader", name: str, sig: "str | None") -> "Service":
    service = init_system(host).look(name, sig)
    if not service.exists:
        raise Missing(f"there is no service {name}")
    return service


def _act(verb: str, name: str, sig: "str | None", delay: "float | None", no_block: bool) -> Change:
    changes = {name: verb != "stop"}

    def apply(writer: "Writer") -> "Outcome":
        init = init_system(writer)
        init.act(writer, verb, name, no_block)
        if verb == "stop":
            writer.sleep(float(delay or 0))
            if not no_block and init.look(name, sig).running:
                return Failed(f"{name} was stopped, but is still running")
        elif not no_block:
            init.confirm_running(name, sig, float(delay or 0))
        return Done(f"{_DONE.get(verb, verb + 'ed')} {name}", changes)

    return Change(f"{verb} {name}", changes, apply, {("service", name): verb != "stop"})


def _switch(service: "Service", name: str, wish: "Any") -> "Change | None":
    """Enabling alone restarts nothing, so it does not answer a `watch`."""
    enable = wish.lower() in ("true", "1") if isinstance(wish, str) else bool(wish)
    if wish is None or service.enabled in (enable, None):
        return None
    verb = "enable" if enable else "disable"

    def apply(writer: "Writer") -> "Outcome":
        init = init_system(writer)
        init.act(writer, verb, name)
        if init.look(name).enabled not in (enable, None):
            return Failed(f"the init system accepted the command, but did not {verb} {name}")
        return Done(f"{_DONE[verb]} {name}", {name: True})

    return Change(f"{verb} {name}", {name: True}, apply, answers_watch=False)


def _mask(host: "Reader", name: str, mask: bool, runtime: bool) -> "Change | None":
    if init_system(host).is_masked(name, runtime) == mask:
        return None
    verb = "mask" if mask else "unmask"
    changes = {"runtime masked" if runtime else "masked": {"old": not mask, "new": mask}}

    def apply(writer: "Writer") -> Done:
        init_system(writer).set_mask(writer, name, mask, runtime)
        return Done(f"{verb}ed {name}", changes)

    return Change(f"{verb} {name}", changes, apply, answers_watch=False)
