"""Whether a trial's finding would hold on a real host, or may come from what had to be made up."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches

from orchestrator.check.findings import Finding, Severity
from orchestrator.check.stand_ins import StandIn
from orchestrator.check.trial import PILLAR, Trial
from orchestrator.check.witness import Rendering
from orchestrator.compiler.model import Unmatched
from thin_runtime.common.lazy_grains import SLOW

# No data makes a template fail in these ways.
_IN_THE_TEXT = re.compile(r"bad Jinja|there is no function|wrong arguments for|orch has no renderer|orch cannot use")
# Nor do two unlike answers of a host both make it fail in these.
_NOT_BY_ANSWERS = re.compile(r"bad YAML|'dict object' has no attribute|'\w+' is undefined")
_NO_SUCH_KEY = re.compile(r"has no attribute '([^']*)'|there is no key `([^`]*)`|KeyError: '([^']*)'")
_EMPTY_PART = re.compile(r"None|\w//|/\.|[-_/]($|[;`.])")  # as a missing grain leaves in a name
_MARKUP = re.compile(r"\{[{%]")
_MADE_UP_ADDRESS = "192.0.2.1"
_NAME_GRAINS = frozenset({"id", "host", "fqdn", "domain", "nodename", "localhost"})
_MACHINE_GRAINS = frozenset({"fqdn_ip4", "fqdn_ip6", "fqdns", "disks", "ssds", "cpu_flags", *SLOW["network"].split()})
_WRONG_SHAPE = re.compile(r"has no element|'None' has no|NoneType|IndexError|ValueError|sequence was empty")

# What the user can settle, by naming hosts, grains or platforms, is a warning. What only a host can is a note.
Doubt = tuple[Severity, str] | None


class Doubts:
    """`texts` holds the files that were read, and `pillar_text` all pillar files; None if no pillar was given."""

    def __init__(self, trials: Sequence[Trial], texts: Mapping[str, str], pillar_text: str | None) -> None:
        self._texts = texts
        self._pillar_text = pillar_text
        self._keys = {trial: {finding.key for finding in trial.findings} for trial in trials}
        self._places = {trial: {key[:2] for key in keys} for trial, keys in self._keys.items()}
        self._lines: dict[str, list[str]] = {}
        self._of_host: dict[StandIn, list[Trial]] = {}
        self._declared: dict[StandIn, set[str]] = {}  # the IDs and SLS names of each made-up host
        for trial in trials:
            self._of_host.setdefault(trial.stand_in, []).append(trial)
            if trial.stand_in.made_up:
                self._declared.setdefault(trial.stand_in, set()).update(*(state[:2] for state in trial.states))

    def weighed(self, finding: Finding, trial: Trial) -> Finding:
        """The finding as it is to be reported."""
        if finding.severity == "note" or (finding.rendering and _IN_THE_TEXT.match(finding.problem.message)):
            return finding
        of_samples = self._from_platform, self._from_grains, self._from_machine
        for source in (self._from_answers, *of_samples, self._from_pillar, self._from_name):
            if doubt := source(finding, trial):
                return replace(finding, severity=doubt[0], doubt=doubt[1])
        return finding

    def _from_here_on(self, finding: Finding) -> Sequence[str]:
        file, number = finding.place
        if file not in self._lines:
            self._lines[file] = self._texts.get(file, "").split("\n")
        return self._lines[file][number - 1 : number + 50] if number else ()

    def _line(self, finding: Finding) -> str:
        return "".join(self._from_here_on(finding)[:1])

    def _is_computed(self, finding: Finding) -> bool:
        """Whether it may depend on data: it stopped a template, or Jinja makes its line or the value below that."""
        line, *below = self._from_here_on(finding) or [""]
        if finding.rendering or _MARKUP.search(line):
            return True
        is_about_value = line.rstrip().endswith(":") and not re.match("there is no st|orch lacks", finding.key[2])
        for each in filter(str.strip, below) if is_about_value else ():
            if _MARKUP.search(each) or _depth(each) <= _depth(line):
                return _depth(each) > _depth(line) or each.lstrip().startswith("{%")
        return False

    def _is_fine_in(self, other: Trial, finding: Finding) -> bool:
        """For a finding that `other` lacks: whether that trial came by the same line."""
        rendering = other.renderings.get(finding.rendering or finding.place[0])
        if rendering is None or rendering.failed:
            return False
        words = re.findall(r"\w+", self._line(finding).partition(" #")[0].lower())
        return self._is_computed(finding) or all(word in rendering.words for word in words)

    def _behind(self, finding: Finding, trial: Trial) -> list[Rendering]:
        """The renderings whose data can have caused it."""
        files = [finding.rendering or finding.place[0], PILLAR] if self._is_computed(finding) else []
        if finding.given_by:
            files.append(finding.given_by)
        if isinstance(finding.problem, Unmatched):
            word, line = re.compile(rf"(?<![\w/.-]){re.escape(finding.problem.target)}(?![\w/.-])"), self._line(finding)
            files += [file for file in trial.renderings if word.search(self._texts.get(file, "").replace(line, ""))]
        return [trial.renderings[file] for file in files if file in trial.renderings]

    def _from_answers(self, finding: Finding, trial: Trial) -> Doubt:
        is_unmatched = isinstance(finding.problem, Unmatched)
        if is_unmatched and trial.blind:
            return "note", "a file that was not rendered may declare it"
        twin = next((it for it in self._of_host[trial.stand_in] if it.platform == trial.platform and it != trial), None)
        asked = {name for rendering in self._behind(finding, trial) for name in rendering.asked}
        if twin and finding.key not in self._keys[twin]:
            if twin.compiled if is_unmatched else self._is_fine_in(twin, finding):
                asked = asked or set(trial.asked)
        elif "mine.get" not in asked and (
            _NOT_BY_ANSWERS.match(finding.key[2]) or not (finding.rendering or is_unmatched)
        ):
            return None
        return ("note", f"this may come from a made-up answer to {', '.join(sorted(asked))}") if asked else None

    def _from_platform(self, finding: Finding, trial: Trial) -> Doubt:
        """Nobody said that the tree is for every sample platform, so it is no error to serve only some."""
        others = [it for it in self._of_host[trial.stand_in] if it.platform != trial.platform and it.full == trial.full]
        spared = [it for it in others if finding.place not in self._places[it]]
        if isinstance(finding.problem, Unmatched):
            spared = [it for it in spared if it.compiled]
        if finding.key[2].startswith("there is no SLS") and "did you mean" not in finding.key[2]:
            works_elsewhere = any(it.compiled for it in spared)  # as when one platform needs another formula
        else:
            works_elsewhere = any(self._is_fine_in(it, finding) for it in spared)
        if works_elsewhere and self._is_refusal(finding):
            return "note", "the tree refuses this platform"
        if works_elsewhere and trial.stand_in.assumed and finding.severity == "error":
            return "warning", "the tree may not be meant for that; name your platforms with --platform"
        return None

    def _from_grains(self, finding: Finding, trial: Trial) -> Doubt:
        """A sample has none of the grains that a site sets. One that is all but a usual grain is a typo."""
        named = {name for rendering in self._behind(finding, trial) for name in rendering.grains}
        missing, key, message = named - trial.grains, _missing_key(finding), finding.key[2]
        if not (missing and trial.platform) or message.endswith("is undefined"):
            return None
        if get_close_matches(key, trial.grains, cutoff=0.85) if key in missing else key and "dict object" in message:
            return None
        shows = finding.rendering or isinstance(finding.problem, Unmatched) or "grains" in self._line(finding)
        names = key if key in missing else "`, `".join(sorted(missing))
        words = f"the sample grains have no `{names}`; give real ones with --grains"
        return ("warning", words) if shows or _EMPTY_PART.search(message) else None

    def _from_machine(self, finding: Finding, trial: Trial) -> Doubt:
        """Templates take names apart and look for interfaces, and a sample's are not the site's."""
        invented = _MACHINE_GRAINS | (_NAME_GRAINS if trial.stand_in.made_up else frozenset())
        named = {name for rendering in self._behind(finding, trial) for name in rendering.grains & invented}
        if not (trial.platform and finding.rendering):
            return None
        if not _WRONG_SHAPE.search(finding.key[2]) and not self._is_refusal(finding):
            named = {name for name in named - _NAME_GRAINS if name in self._line(finding) and _missing_key(finding)}
        words = f"the grain `{min(named, default='')}` is made up; give real ones with -i and --grains"
        return ("warning", words) if named else None

    def _from_pillar(self, finding: Finding, trial: Trial) -> Doubt:
        """Only a host that is known has all of its pillar."""
        behind, key = self._behind(finding, trial), _missing_key(finding)
        reads_it = any(each.reads_pillar for each in behind) or finding.key[2].endswith("in the pillar")
        if finding.rendering == PILLAR or not reads_it or any(key in each.grains for each in behind):
            return None
        if trial.pillar_gap:
            return "note", "a part of the pillar is not known"
        if self._pillar_text is None:
            needs_it = (key and "did you mean" not in finding.key[2]) or self._is_refusal(finding)
            return ("warning", "no pillar was given, and one may mend this") if needs_it else None
        is_vague = trial.stand_in.made_up and not all(rule.matched for rule in trial.pillar_rules)
        if is_vague and key and all(part in self._pillar_text for part in key.split(":")):
            return "warning", "the pillar's top file may give a real host that key; name the hosts with -i"
        return None

    def _from_name(self, finding: Finding, trial: Trial) -> Doubt:
        problem, name = finding.problem, trial.stand_in.target.name
        said = problem.message if self._is_computed(finding) else ""
        if trial.platform and _MADE_UP_ADDRESS in said:
            return "warning", "this address is made up; give real grains with --grains"
        if not trial.stand_in.made_up:
            return None
        if any(part in said and part not in self._line(finding) for part in name.partition(".")[::2]):
            return "warning", f"the host {name} is made up; name real ones with -i"
        if isinstance(problem, Unmatched) and problem.target not in self._declared[trial.stand_in]:
            elsewhere = any(problem.target in declared for declared in self._declared.values())
            return (
                ("warning", "another target of the top file gives that; name the hosts with -i") if elsewhere else None
            )
        return None

    def _is_refusal(self, finding: Finding) -> bool:
        return finding.rendering is not None and re.search(r"\braise\s*\(", self._line(finding)) is not None


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def _missing_key(finding: Finding) -> str:
    found = _NO_SUCH_KEY.search(finding.problem.message)
    return "".join(found.groups("")) if found else ""
