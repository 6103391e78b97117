"""The packages that a state or function names, and whether the host has them."""

from thin_runtime.common.errors import HostError
from thin_runtime.providers.packages import database, manager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator, Mapping

    from thin_runtime.host.access import Reader


class Wanted:
    """`version` holds conditions, or `latest`. `source` is the address of a package file."""

    def __init__(self, name: str, version: str = "", source: str = "") -> None:
        self.name = name
        self.version = version
        self.source = source

    def __str__(self) -> str:
        return f"{self.name} {self.version}".strip()


def pairs_of(argument: str, items: "Any") -> "Iterator[tuple[str, Any]]":
    if isinstance(items, str):
        items = items.replace(",", " ").split()
    for item in items if isinstance(items, (list, tuple)) else [items]:
        for name, value in item.items() if isinstance(item, dict) else [(item, None)]:
            if not isinstance(name, (str, int)) or isinstance(value, (list, dict)):
                raise HostError(f"each item of `{argument}` must be a name, or `name: text`, and not {item!r}")
            yield str(name), value


def wanted_from(
    host: "Reader", name: "str | None", version: "Any" = None, pkgs: "Any" = None, sources: "Any" = None
) -> "list[Wanted]":
    """`pkgs` or `sources`, if one is given, take the place of `name` and `version`."""
    if pkgs and sources:
        raise HostError("give `pkgs` or `sources`, not both")
    normalize = database(host).normalize
    found = {}
    if sources:
        for package, source in pairs_of("sources", sources):
            if not source:
                raise HostError(f"`sources` must give the address of {package}, as `{package}: ADDRESS`")
            found[package] = Wanted(normalize(package), source=str(source))
    elif pkgs or (name and pkgs != []):
        for package, given in pairs_of("pkgs", pkgs or {name: version}):
            package, _, inline = package.partition("=")
            found[package] = Wanted(normalize(package), str(given or inline).strip())
    return list(found.values())


def matching_versions(host: "Reader", package: Wanted, options: "Mapping[str, Any]") -> "list[str]":
    """The installed versions that meet the package's conditions."""
    installed = database(host)
    present = installed.versions.get(package.name, [])
    if not package.version or not present or package.version in present:
        return [version for version in present if package.version in ("", version)]
    from thin_runtime.providers.packages.versions import fulfils

    conditions = package.version
    if options.get("allow_updates") and not any(sign in conditions for sign in "<>!,*"):
        conditions = ">=" + conditions.lstrip("=")
    return [each for each in present if fulfils(installed.scheme, each, conditions, options.get("ignore_epoch"))]


def is_present(host: "Reader", package: Wanted, options: "Mapping[str, Any]") -> bool:
    """A provider stands in for a name only if no repository has a real package of that name."""
    installed = database(host)
    if package.name in installed.versions:
        return bool(matching_versions(host, package, options))
    if package.version or package.source or not installed.providers(host, package.name):
        return False
    return bool(options.get("resolve_capabilities")) or not manager(host, options).available([package.name])
