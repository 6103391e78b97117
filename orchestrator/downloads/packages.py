"""All of one host's packages together: they share most of their dependencies."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from orchestrator.downloads.model import LATEST, Depot, Item, Package, Packages
from thin_runtime.common.errors import HostError
from thin_runtime.host.access import Reader
from thin_runtime.providers.packages.versions import fulfils


def lacking(need: Packages, scheme: str, installed: Mapping[str, str]) -> list[Package]:
    """Without those that the host is known to have, in a version that will do."""

    def is_there(package: Package) -> bool:
        version = installed.get(package.name)
        if version is None or package.file or package.version == LATEST:
            return False
        return not package.version or fulfils(scheme, version, package.version)

    return [package for package in need.packages if not is_there(package)]


def together(needs: Sequence[Packages], installed: str) -> list[Packages]:
    """One need for each set of options."""
    merged: dict[object, Packages] = {}
    for need in needs:
        before = merged[need.options].packages if need.options in merged else ()
        packages = tuple(sorted({*before, *need.packages}, key=lambda package: (package.name, package.version)))
        merged[need.options] = replace(need, packages=packages, installed=installed)
    return list(merged.values())


def settled(need: Packages, depot: Depot, local: Reader) -> Iterator[tuple[Packages, list[Item] | str]]:
    """The files, or why there are none. A need that fails is halved until only the guilty packages are left."""
    names = [package.name for package in need.packages]
    try:
        if len(set(names)) < len(names):
            raise HostError("two versions of one package cannot be resolved together")
        yield need, depot.get(need, local)
    except HostError as error:
        half = len(need.packages) // 2
        if not half:
            yield need, str(error)
        for packages in (need.packages[:half], need.packages[half:]) if half else ():
            yield from settled(replace(need, packages=packages), depot, local)
