"""All of one host's packages together: they share most of their dependencies."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from orchestrator.downloads.model import Depot, Item, Packages
from thin_runtime.common.errors import HostError
from thin_runtime.host.access import Reader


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
