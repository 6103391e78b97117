"""pkg.installed. All that a converged run does not need is in `changing`."""

from thin_runtime.common.plans import Unchanged
from thin_runtime.common.registry import state, watcher
from thin_runtime.providers.packages.wanted import is_present, wanted_from
from thin_runtime.states.pkg import Claims, options_among

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader


@state(
    "pkg.installed",
    lacks=("pkg_verify", "downloadonly", "diff_attr", "only_upgrade", "root", "sysupgrade", "ignore_repo_failure"),
    ignores=(
        "skip_suggestions",
        "normalize",
        "batch",
        "force",
        "update",
        "refresh_modules",
        "report_reboot_exit_codes",
        "split_arch",
        "with_origin",
    ),
)
@watcher("pkg.installed")
def installed(
    host: "Reader",
    name: str,
    version: "str | float | None" = None,
    pkgs: "list[str | dict[str, Any]] | None" = None,
    sources: "list[dict[str, str]] | None" = None,
    refresh: "bool | None" = None,
    cache_valid_time: "int | None" = None,
    fromrepo: "str | None" = None,
    repo: "str | None" = None,
    enablerepo: "str | list[str] | None" = None,
    disablerepo: "str | list[str] | None" = None,
    disableexcludes: "str | None" = None,
    setopt: "str | list[str] | None" = None,
    skip_verify: "bool | None" = None,
    verify_ssl: "bool | None" = None,
    install_recommends: "bool | None" = None,
    no_recommends: "bool | None" = None,
    allow_updates: "bool | None" = None,
    ignore_epoch: "bool | None" = None,
    resolve_capabilities: "bool | None" = None,
    reinstall: "bool | None" = None,
    hold: "bool | None" = None,
    update_holds: "bool | None" = None,
    force_yes: "bool | None" = None,
    force_conf_new: "bool | None" = None,
    debconf: "str | None" = None,
    env: "dict[str, str] | list[dict[str, str]] | None" = None,
    lock_timeout: "float | None" = None,
) -> "Plan":
    """Make sure that the package `name` is installed, or those in `pkgs`, or the package files in `sources`.

    `version`, or the value of an item of `pkgs`, is exact, a wildcard (`1.*`), conditions (`>=1.2,<2`) or `latest`.
    With `allow_updates` a newer one will do. Each item of `sources` is `name: address`. A virtual name is met by a
    package that provides it.

    The first state of a run that installs something refreshes the index; `refresh` makes this state do so always, or
    never. `hold` holds or releases the packages. `update_holds` lets dnf and zypper change a held package, as apt
    does anyway. Edited configuration files are kept unless `force_conf_new` is set. `debconf` is the address of
    answers to load first. The state waits `lock_timeout` seconds (900) for a busy package manager.
    """
    options = options_among(locals())
    packages = wanted_from(host, name, version, pkgs, sources)
    plain = hold is None and not (reinstall or sources or host.pending or host.kept(Claims).shares)
    if plain and all(package.version != "latest" and is_present(host, package, options) for package in packages):
        return Unchanged(f"{', '.join(map(str, packages))}: installed" if packages else "no package is named")
    from thin_runtime.states.pkg.changing import plan_install

    return plan_install(host, packages, options)
