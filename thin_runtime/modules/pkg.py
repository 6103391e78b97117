"""Functions for the host's packages. Further keyword arguments are those of the state `pkg.installed`."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.providers.packages import database, manager
from thin_runtime.providers.packages.databases import field
from thin_runtime.providers.packages.wanted import Wanted, is_present, wanted_from

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping, Sequence

    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.providers.packages.apt import Apt
    from thin_runtime.providers.packages.base import Transaction


def _one_or_all(names: "Sequence[str]", answers: "dict[str, Any]") -> "Any":
    return answers[names[0]] if len(names) == 1 and names[0] in answers else answers or ""


def _expanded(patterns: "Sequence[str]", names: "Sequence[str]") -> "list[str]":
    if not any("*" in pattern for pattern in patterns):
        return list(patterns)
    from fnmatch import filter as matching

    return [name for pattern in patterns for name in (matching(names, pattern) if "*" in pattern else [pattern])]


def _changes(done: "Transaction") -> "dict[str, Any]":
    if done.error:
        raise HostError(done.error + (f"\nIt did change: {', '.join(done.changes)}" if done.changes else ""))
    return done.changes


def _refresh(host: "Reader", refresh: bool, options: "Mapping[str, Any]") -> None:
    from thin_runtime.providers.packages.installing import refresh_if_due

    refresh_if_due(host, {**options, "refresh": bool(refresh)})


@function("pkg.version", effect=READS)
def version(host: "Reader", *names: str, versions_as_list: bool = False, **unused: "Any") -> "Any":
    """The installed version, or an empty string. Several names, or one with `*`, give a mapping."""
    installed = database(host)
    found = {name: installed.version(name) for name in _expanded(names, list(installed.versions))}
    if versions_as_list:
        return _one_or_all(names, {name: text.split(",") if text else [] for name, text in found.items()})
    return _one_or_all(names, found)


@function("pkg.version_cmp", effect=READS)
def version_cmp(host: "Reader", pkg1: "str | float", pkg2: "str | float", ignore_epoch: bool = False) -> int:
    """-1, 0 or 1 as the first version is older than the second, the same or newer, by the host's rules."""
    from thin_runtime.providers.packages.versions import compare

    return compare(database(host).scheme, str(pkg1), str(pkg2), ignore_epoch)


@function("pkg.normalize_name", effect=READS)
def normalize_name(host: "Reader", name: str) -> str:
    """The name without the host's own architecture."""
    return database(host).normalize(name)


@function("pkg.list_pkgs", effect=READS)
def list_pkgs(host: "Reader", versions_as_list: bool = False, removed: bool = False, **unused: "Any") -> "Any":
    """The version of each installed package; with `removed`, of each that left its configuration behind."""
    installed = database(host)
    found = {name: [version] for name, version in installed.remnants.items()} if removed else installed.versions
    return {name: list(found[name]) if versions_as_list else ",".join(found[name]) for name in sorted(found)}


@function("pkg.latest_version", "pkg.available_version", effect=READS)
def latest_version(
    host: "Reader", *names: str, refresh: bool = True, show_installed: bool = False, **options: "Any"
) -> "Any":
    """The version that installing would bring; empty if the host has it. A dry run does not refresh the index."""
    _refresh(host, refresh, options)
    tool, normalize = manager(host, options), database(host).normalize
    found = (tool.candidates if show_installed else tool.newer)([normalize(name) for name in names])
    return _one_or_all(names, {name: found.get(normalize(name), "") for name in names})


@function("pkg.upgrade_available", effect=READS)
def upgrade_available(host: "Reader", name: str, **options: "Any") -> bool:
    """Whether a newer version is on offer."""
    return bool(latest_version(host, name, **options))


@function("pkg.list_repo_pkgs", effect=READS)
def list_repo_pkgs(host: "Reader", *names: str, **options: "Any") -> "dict[str, list[str]]":
    """The versions on offer of each named package."""
    if not names:
        raise HostError("pkg.list_repo_pkgs needs the names of packages")
    return manager(host, options).available(names)


@function("pkg.list_upgrades", effect=READS)
def list_upgrades(host: "Reader", refresh: bool = True, **options: "Any") -> "dict[str, str]":
    """The new version of each package that can be upgraded."""
    _refresh(host, refresh, options)
    return manager(host, {"dist_upgrade": database(host).scheme == "debian", **options}).upgrades()


@function("pkg.list_holds", effect=READS)
def list_holds(host: "Reader", **unused: "Any") -> "list[str]":
    """The names of the held packages."""
    return sorted(manager(host).holds())


@function("pkg.owner", effect=READS)
def owner(host: "Reader", *paths: str) -> "Any":
    """The package that a file belongs to, or an empty string. Several paths give a mapping."""
    return _one_or_all(paths, {path: manager(host).owner(path) for path in paths})


@function("pkg.file_dict", effect=READS)
def file_dict(host: "Reader", *packages: str) -> "dict[str, Any]":
    """The paths of each package under `packages`, and `errors`."""
    tool = manager(host)
    listings = {name: tool.look(tool.files_command(name)) for name in tool.checked(packages)}
    return {
        "errors": [done.err or done.out for done in listings.values() if not done.ok],
        "packages": {name: done.out.splitlines() for name, done in listings.items() if done.ok},
    }


@function("pkg.file_list", effect=READS)
def file_list(host: "Reader", *packages: str) -> "dict[str, list[str]]":
    """The paths of the packages under `files`, and `errors`."""
    found = file_dict(host, *packages)
    return {"errors": found["errors"], "files": [path for paths in found["packages"].values() for path in paths]}


@function("pkg.refresh_db", effect=WRITES)
def refresh_db(host: "Writer", failhard: bool = False, **options: "Any") -> "Any":
    """Refresh the package index. With apt, say for each list whether it was fetched, current (None) or neither."""
    return manager(host, {**options, "failhard": failhard}).refresh(host)


@function("pkg.install", effect=WRITES)
def install(
    host: "Writer",
    name: "str | None" = None,
    refresh: bool = False,
    version: "str | None" = None,
    pkgs: "Any" = None,
    sources: "Any" = None,
    **options: "Any",
) -> "dict[str, Any]":
    """Install or upgrade packages, and give the old and new version of each that changed."""
    from thin_runtime.providers.packages import installing

    _refresh(host, refresh, options)
    several = pkgs or (None if version or sources else name)  # a name may be a list with commas
    packages = wanted_from(host, name, version, several, sources)
    packages = [Wanted(each.name) if each.version == "latest" else each for each in packages]
    if not options.get("reinstall"):
        packages = [each for each in packages if not (each.version and is_present(host, each, options))]
    return _changes(installing.install(host, packages, options)) if packages else {}


def _uninstall(host: "Writer", names: "Any", purge: bool, options: "Mapping[str, Any]") -> "dict[str, Any]":
    from thin_runtime.providers.packages import installing

    installed = database(host)
    known = [*installed.versions, *(installed.remnants if purge else ())]
    present = sorted(set(known).intersection(_expanded([p.name for p in wanted_from(host, None, None, names)], known)))
    return _changes(installing.remove(host, present, purge, options)) if present else {}


@function("pkg.remove", effect=WRITES)
def remove(host: "Writer", name: "str | None" = None, pkgs: "Any" = None, **options: "Any") -> "dict[str, Any]":
    """Remove packages. A name may hold `*`."""
    return _uninstall(host, pkgs or name, False, options)


@function("pkg.purge", effect=WRITES)
def purge(host: "Writer", name: "str | None" = None, pkgs: "Any" = None, **options: "Any") -> "dict[str, Any]":
    """Remove packages with their configuration files. A name may hold `*`."""
    return _uninstall(host, pkgs or name, True, options)


@function("pkg.upgrade", effect=WRITES)
def upgrade(host: "Writer", refresh: bool = True, dist_upgrade: bool = False, **options: "Any") -> "dict[str, Any]":
    """Upgrade all packages, or only `name` or `pkgs`."""
    _refresh(host, refresh, options)
    chosen = options.pop("pkgs", None) or options.pop("name", None)
    if chosen:
        names = [each.name for each in wanted_from(host, None, None, chosen) if each.name in database(host).versions]
        return install(host, pkgs=manager(host, options).newer(names), **options)
    tool = manager(host, {**options, "dist_upgrade": dist_upgrade})
    return _changes(tool.transact(host, tool.upgrade_command()))


def _apt(host: "Reader", function: str) -> "Apt":
    from thin_runtime.providers.packages.apt import Apt

    tool = manager(host)
    if not isinstance(tool, Apt):
        raise HostError(f"{function} needs apt")
    return tool


@function("pkg.autoremove", effect=WRITES)
def autoremove(host: "Writer", list_only: bool = False, purge: bool = False) -> "Any":
    """With apt, remove the dependencies that nothing needs any more, or with `list_only` name them."""
    tool = _apt(host, "pkg.autoremove")
    argv = tool.autoremove_command(purge)
    return sorted(tool.simulate(argv)[1]) if list_only else _changes(tool.transact(host, argv))


@function("pkg.get_selections", effect=READS)
def get_selections(host: "Reader", pattern: str = "*", state: "str | None" = None) -> "dict[str, list[str]]":
    """With apt, the packages by what is wished for them: install, hold, deinstall or purge."""
    records = _apt(host, "pkg.get_selections").dpkg.records
    found: "dict[str, list[str]]" = {}
    for name in sorted(records.keys() & _expanded([pattern], list(records))):
        found.setdefault(field(records[name], "Status").split()[0], []).append(name)
    return {wish: names for wish, names in found.items() if state in (None, wish)}


def _set_holds(host: "Writer", packages: "Sequence[Wanted]", hold: bool) -> "dict[str, Any]":
    from thin_runtime.providers.packages.holding import hold_report

    if not packages:
        raise HostError("give `name`, `pkgs` or `sources`")
    tool, names = manager(host), [package.name for package in packages]
    changing = [name for name in names if (name in tool.holds()) != hold]
    tool.set_holds(host, changing, hold)
    return hold_report(names, changing, hold)


@function("pkg.hold", effect=WRITES)
def hold(host: "Writer", name: "str | None" = None, pkgs: "Any" = None, sources: "Any" = None) -> "dict[str, Any]":
    """Hold packages at their installed version."""
    return _set_holds(host, wanted_from(host, name, None, pkgs, sources), True)


@function("pkg.unhold", effect=WRITES)
def unhold(host: "Writer", name: "str | None" = None, pkgs: "Any" = None, sources: "Any" = None) -> "dict[str, Any]":
    """Release held packages."""
    return _set_holds(host, wanted_from(host, name, None, pkgs, sources), False)
