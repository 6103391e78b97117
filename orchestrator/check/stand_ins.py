"""The hosts that a tree is checked for: those that are known, and made-up ones for the top file's other targets."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from orchestrator.inventory.target import Target
from orchestrator.matching import wanted_terms
from orchestrator.render.top import Rule
from orchestrator.run.samples import ANY_HOST, PLATFORMS, USUAL_PLATFORMS, sample_grains
from thin_runtime.common.merging import merged

SAMPLE = Target("sample.example.org", "sample.example.org")
_RELEASE_GRAINS = ("os", "os_family", "osfinger", "osrelease", "osmajorrelease", "oscodename")

platform_grains = cache(sample_grains)


@dataclass(frozen=True, slots=True, eq=False)
class StandIn:
    """A host. `platforms` are the samples to try below its `grains`; with none, those are all of its own.

    `assumed` means that nobody said which of them the host has. `rule` is a target of the top file that it is
    given even if it does not match.
    """

    target: Target
    grains: Mapping[str, Any]
    platforms: tuple[str, ...]
    assumed: bool
    made_up: bool
    rule: Rule | None = None

    def grains_on(self, platform: str | None) -> Mapping[str, Any]:
        return {**platform_grains(platform), **self.grains} if platform else self.grains


class Cast:
    """`saved` holds grains by host. `platforms` are those that the user named."""

    def __init__(self, saved: Mapping[str, Mapping[str, Any]], platforms: Sequence[str]) -> None:
        self._saved = saved
        self._named = tuple(dict.fromkeys(platforms))
        for platform in platforms:
            platform_grains(platform)  # a wrong name is refused even if no host needs it

    def known(self, inventory: Sequence[Target] | None) -> list[StandIn]:
        if inventory is not None:
            return [self._stand_in(target, made_up=False) for target in inventory]
        saved = [self._stand_in(Target(name, name), made_up=False) for name in self._saved if name != ANY_HOST]
        return saved or [self._stand_in(SAMPLE, made_up=True)]

    def made_up_for(self, rule: Rule) -> StandIn:
        """A host that the rule's target is likely to match."""
        target, release = SAMPLE, {}
        for matcher, pattern, delimiter in reversed(wanted_terms(rule.target, rule.kind)):
            *path, value = pattern.split(delimiter)
            if matcher in ("bare", "glob", "list", "pcre"):
                name = _name_like(pattern, matcher == "pcre")
                target = replace(target, name=name, host=name, groups=(*target.groups, name))
            elif matcher.startswith("pillar") and path:
                target = replace(target, pillar=merged(dict(target.pillar), _nested(path, _name_like(value))))
            elif matcher.startswith("grain") and path and path[0] in platform_grains(PLATFORMS[0]):
                release[path[0]] = value
            elif matcher.startswith("grain") and path:
                target = replace(target, grains=merged(dict(target.grains), _nested(path, _name_like(value))))
        stand_in = self._stand_in(target, made_up=True)
        if not release:
            return replace(stand_in, rule=rule)
        others = () if self._named or not stand_in.platforms else PLATFORMS
        return replace(stand_in, platforms=tuple(dict.fromkeys((*stand_in.platforms, *others))))

    def _stand_in(self, target: Target, made_up: bool) -> StandIn:
        grains = self._saved.get(target.name, self._saved.get(ANY_HOST, {}))
        if "os" in grains and "pythonversion" in grains:  # saved from a host, and not a few that somebody wrote
            return StandIn(target, grains, (), False, made_up)
        given = {key: str(value) for key, value in {**grains, **target.grains}.items() if key in _RELEASE_GRAINS}
        for choices in (self._named, USUAL_PLATFORMS, PLATFORMS):
            if fitting := tuple(each for each in choices if given.items() <= _release(each).items()):
                return StandIn(target, grains, fitting, choices is not self._named, made_up)
        return StandIn(target, grains, self._named[:1] or USUAL_PLATFORMS[:1], True, made_up)


@cache
def _release(platform: str) -> dict[str, str]:
    return {key: str(platform_grains(platform).get(key)) for key in _RELEASE_GRAINS}


def _nested(path: Sequence[str], value: Any) -> Any:
    return {path[0]: _nested(path[1:], value)} if path else value


def _name_like(pattern: str, is_regex: bool = False) -> str:
    """Text that a glob, list or simple regular expression matches."""
    if is_regex:
        pattern = re.sub(r"\((?:\?:)?([^|()]*)[^()]*\)", r"\1", pattern).partition("|")[0]
        pattern = re.sub(r"\\d|\\w|\.[*+]", "1", pattern)
        pattern = re.sub(r"[\\^$+*?]|\{[\d,]*\}", "", pattern)
    name = re.sub(r"\[(\w)[^\]]*\]", r"\1", pattern).partition(",")[0]
    return SAMPLE.name if name == "*" else re.sub(r"^\*", "sample", name).replace("*", "1").replace("?", "1")
