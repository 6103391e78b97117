"""States that take packages off the host."""

from thin_runtime.common.plans import Change, Done, Failed, Unchanged
from thin_runtime.common.registry import state, watcher
from thin_runtime.providers.packages import database
from thin_runtime.providers.packages.wanted import matching_versions, wanted_from
from thin_runtime.states.pkg import options_among

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Sequence

    from thin_runtime.common.plans import Effects, Outcome, Plan
    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.providers.packages.wanted import Wanted


@state("pkg.removed", lacks=("root",), ignores=("normalize", "refresh", "split_arch"))
@watcher("pkg.removed")
def removed(
    host: "Reader",
    name: str,
    version: "str | float | None" = None,
    pkgs: "list[str | dict[str, Any]] | None" = None,
    ignore_epoch: "bool | None" = None,
    env: "dict[str, str] | list[dict[str, str]] | None" = None,
    lock_timeout: "float | None" = None,
) -> "Plan":
    """Make sure that the package `name`, or those in `pkgs`, are not installed. What depends on them goes too.

    With `version`, a package is removed only if its version matches.
    """
    return _plan(host, options_among(locals()), wanted_from(host, name, version, pkgs), purge=False)


@state("pkg.purged", lacks=("root",), ignores=("normalize", "refresh", "split_arch"))
@watcher("pkg.purged")
def purged(
    host: "Reader",
    name: str,
    version: "str | float | None" = None,
    pkgs: "list[str | dict[str, Any]] | None" = None,
    ignore_epoch: "bool | None" = None,
    env: "dict[str, str] | list[dict[str, str]] | None" = None,
    lock_timeout: "float | None" = None,
) -> "Plan":
    """As `pkg.removed`, and the packages' configuration files go too, also those of one that was removed before."""
    return _plan(host, options_among(locals()), wanted_from(host, name, version, pkgs), purge=True)


def _still_there(
    host: "Reader", packages: "Sequence[Wanted]", options: "dict[str, Any]", purge: bool
) -> "list[Wanted]":
    def is_there(package: "Wanted") -> bool:
        if host.pending.get(("package", package.name)) and not package.version:
            return True
        return bool(matching_versions(host, package, options)) or (purge and package.name in database(host).remnants)

    return list(filter(is_there, packages))


def _plan(host: "Reader", options: "dict[str, Any]", packages: "Sequence[Wanted]", purge: bool) -> "Plan":
    present = _still_there(host, packages, options, purge)
    if not present:
        return Unchanged(f"{', '.join(map(str, packages))}: not installed" if packages else "no package is named")
    names, verb = [package.name for package in present], "purge" if purge else "remove"

    def apply(writer: "Writer") -> "Outcome":
        from thin_runtime.providers.packages.installing import remove

        done = remove(
            writer, [target for each in present for target in _targets(writer, each, options)], purge, options
        )
        left = ", ".join(map(str, _still_there(writer, present, options, purge)))
        if done.error or left:
            return Failed(done.error or f"the package manager succeeded, but did not {verb} {left}", done.changes)
        return Done(f"{verb}d {', '.join(names)}", done.changes)

    effects: "Effects" = {("package", name): None for name in names}
    predicted = {name: {"old": database(host).version(name), "new": ""} for name in names}
    return Change(f"{verb} {', '.join(names)}", predicted, apply, effects)


def _targets(host: "Reader", package: "Wanted", options: "dict[str, Any]") -> "list[str]":
    """Of several installed versions, as of a kernel, only those that match are removed."""
    from thin_runtime.providers.packages import manager

    if package.version and len(database(host).versions.get(package.name, ())) > 1:
        return [manager(host).target(package.name, version) for version in matching_versions(host, package, options)]
    return [package.name]
