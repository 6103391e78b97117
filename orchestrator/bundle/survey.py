"""Rendering for the site's hosts from outside, to learn what they will download."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from orchestrator.compiler.compile import Selection, low_state
from orchestrator.compiler.lowstate import LowState
from orchestrator.downloads.model import Platform
from orchestrator.downloads.needs import Needs
from orchestrator.errors import Problem, TreeError
from orchestrator.fileserver.site import Site
from orchestrator.inventory.target import Target
from orchestrator.report.folding import folded
from orchestrator.report.redaction import Secrets
from orchestrator.run.offline import OfflineHost, offline
from orchestrator.run.samples import ANY_HOST, PLATFORMS, processor_of, sample_grains

_USUAL = "debian-12"
_TELLING = ("os", "os_family", "osrelease", "osmajorrelease", "oscodename", "osfinger")


@dataclass(frozen=True, slots=True)
class Knowledge:
    """What is known of the hosts besides the inventory. `installed` is as a receipt has it."""

    grains: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    installed: Mapping[str, str] = field(default_factory=dict)
    platforms: tuple[str, ...] = ()


class Remarks:
    """Sentences, each said once for all the hosts that it is true of."""

    def __init__(self) -> None:
        self._hosts: dict[str, dict[str, None]] = {}

    def add(self, host: str, words: str) -> None:
        self._hosts.setdefault(words, {})[host] = None

    def __bool__(self) -> bool:
        return bool(self._hosts)

    def with_hosts(self) -> list[str]:
        return [f"{folded(hosts, 120)}: {words}" if any(hosts) else words for words, hosts in self._hosts.items()]

    def alone(self) -> tuple[str, ...]:
        """Hosts' names stay out of the part of a bundle that anyone can read."""
        return tuple(self._hosts)


@dataclass(frozen=True, slots=True)
class Surveyed:
    host: str
    low: LowState
    needs: Needs
    installed: str
    secrets: Secrets

    def about(self, position: int, words: str) -> str:
        chunk = self.low.chunks[position]
        return self.secrets.text(f"{chunk.function} `{chunk.id}` in {chunk.sls}: {words}")


class Survey:
    """`doubts` are what could not be resolved. `broken` are the errors of hosts whose states do not compile."""

    def __init__(self, site: Site, selection: Selection, knowledge: Knowledge, site_provides: Sequence[str]) -> None:
        self._site = site
        self._selection = selection
        self._knowledge = knowledge
        self._site_provides = site_provides
        self.hosts: list[Surveyed] = []
        self.platforms: dict[str, Platform] = {}
        self.doubts = Remarks()
        self.broken = Remarks()

    def run(self, targets: Sequence[Target]) -> None:
        def render_all() -> None:
            for target in targets:
                for grains in self._possible_grains(target):
                    self._render(OfflineHost(self._site, target, grains))

        offline(render_all)

    def _possible_grains(self, target: Target) -> list[dict[str, Any]]:
        """A host whose system is not known may be any of the platforms that were named."""
        saved = self._knowledge.grains
        known = {**saved.get(target.name, saved.get(ANY_HOST, {})), **target.grains}
        architecture = processor_of(str(known.get("osarch") or known.get("cpuarch") or ""))
        named = [sample_grains(each) for each in self._knowledge.platforms]
        samples = [each for each in named if _agrees(each, known) and architecture in ("", each["cpuarch"])]
        if not samples:
            usual = [sample_grains(f"{name}/{architecture}") for name in (_USUAL, *reversed(PLATFORMS))]
            samples = [max(usual, key=lambda each: sum(str(each.get(key)) == str(known.get(key)) for key in _TELLING))]
            if "os" not in known or not known.keys() & set(_TELLING[2:]):
                advice = "give --platform, --grains or --receipt"
                self.doubts.add(
                    target.name, f"the platform is not known, so {Platform.of(samples[0])} is assumed; {advice}"
                )
        return [{**sample, **known} for sample in samples]

    def _render(self, host: OfflineHost) -> None:
        name, platform = host.target.name, Platform.of(host.grains)
        self.platforms[str(platform)] = platform
        try:
            scope = host.open()
            low = low_state(scope, self._selection)
            for chunk in low.chunks:
                host.secrets.add_named(chunk.arguments)
            needs = Needs(scope, low, self._site_provides)
        except TreeError as error:
            headlines = host.secrets.error("\n".join(problem.headline for problem in error.problems[:10]))
            if host.guessed:  # the real answers may well do better
                self.doubts.add(
                    name, f"the states do not render without the host, so nothing was gathered: {headlines}"
                )
            else:
                self.broken.add(name, headlines)
        else:
            surveyed = Surveyed(name, low, needs, self._knowledge.installed.get(name, ""), host.secrets)
            self.hosts.append(surveyed)
            for position, words in needs.doubts:
                self.doubts.add(name, surveyed.about(position, words))
        if host.guessed:
            calls = ", ".join(sorted(set(host.guessed)))
            self.doubts.add(name, f"templates call {calls}; what depends on the host's real answers may be missing")

    def error(self) -> TreeError:
        return TreeError(map(Problem, self.broken.with_hosts()))


def _agrees(sample: Mapping[str, Any], known: Mapping[str, Any]) -> bool:
    keys = ("os", "os_family", "osmajorrelease", "oscodename")
    return all(str(sample.get(key)) == str(known[key]) for key in keys if key in known)
