"""States that follow the newest versions. A dry run does not refresh the index, and predicts from it as it is."""

from thin_runtime.common.plans import Change, Done, Failed, Unchanged
from thin_runtime.common.registry import state, watcher
from thin_runtime.providers.packages import database, manager
from thin_runtime.providers.packages.installing import refresh_if_due
from thin_runtime.providers.packages.wanted import Wanted, wanted_from
from thin_runtime.states.pkg import options_among
from thin_runtime.states.pkg.changing import plan_install

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Outcome, Plan
    from thin_runtime.host.access import Reader, Writer


@state(
    "pkg.latest",
    lacks=(
        "sources",
        "downloadonly",
        "debconf",
        "reinstall",
        "repo",
        "root",
        "sysupgrade",
        "diff_attr",
        "ignore_repo_failure",
    ),
    ignores=("watch_flags", "version", "hold", "normalize", "ignore_epoch", "split_arch", "report_reboot_exit_codes"),
)
@watcher("pkg.latest")
def latest(
    host: "Reader",
    name: str,
    pkgs: "list[str | dict[str, Any]] | None" = None,
    refresh: "bool | None" = None,
    cache_valid_time: "int | None" = None,
    fromrepo: "str | None" = None,
    enablerepo: "str | list[str] | None" = None,
    disablerepo: "str | list[str] | None" = None,
    disableexcludes: "str | None" = None,
    setopt: "str | list[str] | None" = None,
    skip_verify: "bool | None" = None,
    install_recommends: "bool | None" = None,
    no_recommends: "bool | None" = None,
    only_upgrade: "bool | None" = None,
    resolve_capabilities: "bool | None" = None,
    update_holds: "bool | None" = None,
    force_yes: "bool | None" = None,
    force_conf_new: "bool | None" = None,
    env: "dict[str, str] | list[dict[str, str]] | None" = None,
    lock_timeout: "float | None" = None,
) -> "Plan":
    """Install the package `name`, or those in `pkgs`, and keep them at the newest version on offer.

    With `only_upgrade`, packages that are not installed are left out. The other arguments are those of
    `pkg.installed`. The index is refreshed once a run, before the state looks at it.
    """
    options = options_among(locals())
    return plan_install(host, [Wanted(each.name, "latest") for each in wanted_from(host, name, None, pkgs)], options)


@state(
    "pkg.uptodate",
    lacks=(
        "download_only",
        "downloadonly",
        "dryrun",
        "minimal",
        "novendorchange",
        "no_recommends",
        "root",
        "setopt",
        "diff_attr",
    ),
    ignores=("resolve_capabilities", "normalize", "obsoletes"),
)
def uptodate(
    host: "Reader",
    name: str,
    refresh: bool = False,
    pkgs: "list[str] | None" = None,
    dist_upgrade: "bool | None" = None,
    cache_valid_time: "int | None" = None,
    fromrepo: "str | None" = None,
    enablerepo: "str | list[str] | None" = None,
    disablerepo: "str | list[str] | None" = None,
    skip_verify: "bool | None" = None,
    allow_downgrades: "bool | None" = None,
    force_yes: "bool | None" = None,
    force_conf_new: "bool | None" = None,
    lock_timeout: "float | None" = None,
) -> "Plan":
    """Upgrade every installed package that is not held, or only those in `pkgs`. `name` is not used.

    `dist_upgrade` lets apt and zypper add and remove packages for it. The index is refreshed only with `refresh`.
    """
    options = options_among(locals())
    refresh_if_due(host, options)
    upgrades, installed = manager(host, options).upgrades(), database(host)
    if pkgs is not None:
        chosen = [each.name for each in wanted_from(host, None, None, pkgs) if each.name in upgrades]
        if chosen:
            return plan_install(host, [Wanted(each, upgrades[each]) for each in chosen], {**options, "refresh": False})
    if pkgs is not None or not upgrades:
        return Unchanged("there is nothing to upgrade")

    def apply(writer: "Writer") -> "Outcome":
        tool = manager(writer, options)
        done = tool.transact(writer, tool.upgrade_command())
        return Failed(done.error, done.changes) if done.error else Done("upgraded the packages", done.changes)

    predicted = {package: {"old": installed.version(package), "new": new} for package, new in upgrades.items()}
    return Change(f"upgrade {', '.join(sorted(upgrades))}", predicted, apply, {("anything", ""): True})
