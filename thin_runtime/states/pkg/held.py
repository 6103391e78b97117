"""States that keep packages at their version, or let them go."""

from thin_runtime.common.plans import Change, Done, NoReaction, combine
from thin_runtime.common.registry import state, watcher
from thin_runtime.providers.packages import manager
from thin_runtime.providers.packages.holding import hold_report
from thin_runtime.providers.packages.wanted import wanted_from

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader, Writer


@state("pkg.held")
def held(
    host: "Reader",
    name: str,
    version: "str | float | None" = None,
    pkgs: "list[str | dict[str, Any]] | None" = None,
    replace: bool = False,
) -> "Plan":
    """Hold the package `name`, or those in `pkgs`, at the installed version. `replace` releases all others.

    A hold never changes what is installed, so `version` has no effect: use `pkg.installed` with `hold` for that.
    """
    names, holds = {package.name for package in wanted_from(host, name, version, pkgs)}, manager(host).holds()
    steps = [_step(names - holds, True), _step(holds - names if replace else set(), False)]
    return combine(steps, "the packages are held")


@state("pkg.unheld")
def unheld(
    host: "Reader",
    name: str,
    version: "str | float | None" = None,
    pkgs: "list[str | dict[str, Any]] | None" = None,
    all: bool = False,
) -> "Plan":
    """Release the package `name`, those in `pkgs`, or with `all` every one."""
    names, holds = {package.name for package in wanted_from(host, name, version, pkgs)}, manager(host).holds()
    return combine([_step(holds if all else holds & names, False)], "the packages are not held")


@watcher("pkg.held", "pkg.unheld", "pkg.uptodate")
def cannot_react(host: "Reader", name: str) -> "Plan":
    """Fail, as in Salt."""
    return NoReaction()


def _step(packages: "set[str]", hold: bool) -> "Change | None":
    names = sorted(packages)
    changes = hold_report(names, names, hold)

    def apply(writer: "Writer") -> Done:
        manager(writer).set_holds(writer, names, hold)
        return Done(f"{'held' if hold else 'released'} {', '.join(names)}", changes)

    return Change(f"{'hold' if hold else 'release'} {', '.join(names)}", changes, apply) if names else None
