"""Fetching all that the surveyed hosts want."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from orchestrator.bundle.manifest import Entry
from orchestrator.bundle.stock import stock_entry
from orchestrator.bundle.survey import Remarks, Surveyed
from orchestrator.downloads.model import EVERY_PACKAGE, Depot, Git, Item, Need, Package, Packages, Web, Wheels
from orchestrator.downloads.packages import settled, together
from orchestrator.downloads.workshop import local_reader
from thin_runtime.common.errors import HostError

_AT_ONCE = 4
_KINDS = {Web: "url", Git: "git", Wheels: "wheel", Packages: "package"}

Outcomes = list[tuple[Need, list[Item] | str]]  # the files, or why there are none


@dataclass(frozen=True, slots=True)
class Extras:
    """What the operator knows that the hosts will want, although no rendering from outside shows it."""

    urls: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()


class Gathering:
    """`entries` are the index of downloads, and `missing` says what is known to be lacking."""

    def __init__(self, depot: Depot, doubts: Remarks, progress: Callable[[str], None]) -> None:
        self._depot = depot
        self._doubts = doubts
        self._progress = progress
        self._local = local_reader()
        self._entries: dict[str, dict[str, Any]] = {}
        self.items: dict[Entry, Item] = {}
        self.missing = Remarks()

    @property
    def entries(self) -> list[dict[str, Any]]:
        return [self._entries[key] for key in sorted(self._entries)]

    def run(self, hosts: Sequence[Surveyed], extras: Extras) -> None:
        asked: list[tuple[Surveyed | None, tuple[Need, ...]]] = [(None, (Web(url),)) for url in extras.urls]
        asked += [(host, choices) for host in hosts for choices in _wishes(host, extras)]
        distinct = list(dict.fromkeys(choices for _, choices in asked))
        if distinct:
            self._progress(f"fetching {len(distinct)} downloads and sets of packages")
        with ThreadPoolExecutor(_AT_ONCE) as threads:
            try:
                outcomes = dict(zip(distinct, threads.map(self._fetch, distinct), strict=True))
            except BaseException:
                self._local.context.processes.stopping = True
                raise
        stocked: set[tuple[Need, ...]] = set()
        for host, choices in asked:
            for need, found in outcomes[choices]:
                if isinstance(found, str):
                    self._lack(host, need, found)
                elif choices not in stocked:
                    self._stock(host, need, found)
            stocked.add(choices)

    def _fetch(self, choices: tuple[Need, ...]) -> Outcomes:
        if isinstance(choices[0], Packages):
            return list(settled(choices[0], self._depot, self._local))
        errors = []
        for need in choices:
            try:
                return [(need, self._depot.get(need, self._local))]
            except HostError as error:
                errors.append(str(error))
        return [(choices[0], "; ".join(errors))]

    def _stock(self, host: Surveyed | None, need: Need, items: list[Item]) -> None:
        entry = stock_entry(need, items)
        self._entries[ascii(entry)] = entry
        for item in items:
            name = host.secrets.text(item.name) if host and not item.purl else item.name
            kind = "index" if isinstance(need, Packages) and not item.purl else _KINDS[type(need)]
            self.items[Entry(kind, name, item.size, item.sha256, item.purl)] = item

    def _lack(self, host: Surveyed | None, need: Need, why: str) -> None:
        if host is None:
            return self.missing.add("", f"--add-url: {why}")
        wants = [want for want in host.needs.wants if set(need.keys) <= set(want.choices[0].keys)]
        words = host.about(wants[0].position, why) if wants else f"--add-package: {why}"
        if isinstance(need, Packages) and host.needs.declared.at_site and need.packages[0].name != EVERY_PACKAGE:
            return self._doubts.add(host.host, f"{words}; it is left to the site's own repository")
        return (self._doubts if wants and all(want.optional for want in wants) else self.missing).add(host.host, words)


def _wishes(host: Surveyed, extras: Extras) -> Iterator[tuple[Need, ...]]:
    needs = host.needs
    yield from (want.choices for want in needs.wants if not isinstance(want.choices[0], Packages))
    packages = [want.choices[0] for want in needs.wants if isinstance(want.choices[0], Packages)]
    yield from ((need,) for need in together(packages, host.installed))
    for name in extras.packages:
        yield (Packages((Package(name),), needs.platform, needs.declared.repositories, (), host.installed),)
