"""Installing and removing, for states and functions alike."""

from thin_runtime.common.errors import HostError, Missing
from thin_runtime.providers.packages import database, manager
from thin_runtime.providers.packages.base import Transaction
from thin_runtime.providers.packages.versions import compare, fulfils, newest
from thin_runtime.providers.staging import Staging
from thin_runtime.providers.upkeep import keep_up

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping, Sequence

    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.providers.packages.base import Manager
    from thin_runtime.providers.packages.wanted import Wanted

_HEAD_SIZES = (1 << 20, 32 << 20)  # nearly every package file names its version within the first


class Index:
    """The first state of a run that needs the package index refreshes it, and so does the first after a new source."""

    def __init__(self) -> None:
        self.due = True


def refresh_if_due(host: "Reader", options: "Mapping[str, Any]") -> None:
    """`refresh` among the options is true for always, and false for never."""
    index, wish = host.kept(Index), options.get("refresh")
    if wish or (wish is None and index.due):
        was_due, index.due = index.due, False  # a failure fails this state alone
        if not keep_up(host, "pkg.refresh_db", **options):
            index.due = was_due


def source_version(host: "Reader", package: "Wanted", verify_ssl: bool) -> "str | None":
    """The version of the package's file; None with a manager that cannot tell."""
    pieces, head = host.sources.open(package.source, skip_verify=True, verify_ssl=verify_ssl).pieces(), b""
    for size in _HEAD_SIZES:
        for piece in pieces:
            head += piece
            if len(head) >= size:
                break
        version = manager(host).file_version(head)
        if version != "":
            return version
    raise HostError(f"{package.source} is not a package file")


def exact_versions(tool: "Manager", packages: "Sequence[Wanted]") -> "dict[str, str]":
    """For each name, the newest version on offer that meets its conditions; empty if it has none."""
    tool.confirm_names([package.name for package in packages])
    limited = [package.name for package in packages if package.version]
    offered = tool.available(limited) if limited else {}
    scheme, ignore_epoch = database(tool.host).scheme, tool.options.get("ignore_epoch")
    chosen = {}
    for package in packages:
        versions = offered.get(package.name, [])
        fitting = (each for each in versions if fulfils(scheme, each, package.version, ignore_epoch))
        chosen[package.name] = package.version if package.version in versions else newest(scheme, fitting)
        if package.version and not chosen[package.name]:
            raise Missing(f"no repository has {package}" + (f", only {', '.join(versions)}" if versions else ""))
    return chosen


def install(writer: "Writer", packages: "Sequence[Wanted]", options: "Mapping[str, Any]") -> Transaction:
    tool = manager(writer, options)
    if options.get("debconf"):
        writer.call("debconf.set_file", [options["debconf"]])
    held = sorted(tool.holds().intersection(package.name for package in packages))
    if held and not (tool.moves_holds or options.get("update_holds")):
        raise HostError(f"{', '.join(held)} is held; `update_holds: true` lets this state change it")
    with Staging(writer) as staging:
        commands = _install_commands(tool, packages, staging)
        tool.set_holds(writer, held, False)
        try:
            return _in_turn(writer, tool, commands)
        finally:
            tool.set_holds(writer, held, True)


def _install_commands(tool: "Manager", packages: "Sequence[Wanted]", staging: Staging) -> "list[list[str]]":
    tool.checked(package.name for package in packages)
    if packages[0].source:
        verify_ssl = tool.options.get("verify_ssl", True)
        paths = [staging.fetch(package.name + tool.file_suffix, package.source, verify_ssl) for package in packages]
        return [tool.install_command(paths, files=True)]
    installed, versions = database(tool.host), exact_versions(tool, packages)
    downgrade = any(
        compare(installed.scheme, version, present) < 0
        for name, version in versions.items()
        for present in installed.versions.get(name, ())
        if version
    )
    return tool.install_commands(versions, downgrade)


def _in_turn(writer: "Writer", tool: "Manager", commands: "Sequence[Sequence[str]]") -> Transaction:
    total = Transaction({})
    for argv in commands:
        done = tool.transact(writer, argv)
        total = Transaction({**total.changes, **done.changes}, done.error)
        if done.error:
            break
    return total


def remove(writer: "Writer", names: "Sequence[str]", purge: bool, options: "Mapping[str, Any]") -> Transaction:
    """`names` come from the database. With dpkg, a purge lists packages and their remnants apart, as in Salt."""
    tool, before = manager(writer, options), database(writer)
    done = tool.transact(writer, tool.remove_command(names, purge))
    if purge and before.scheme == "debian":
        left = database(writer).remnants
        gone = {name: {"old": before.remnants[name], "new": ""} for name in before.remnants if name not in left}
        done.changes = {"installed": done.changes, "removed": gone} if done.changes or gone else {}
    return done
