"""Tries a tree for each host and platform, and says each finding once."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.check import whole
from orchestrator.check.doubts import Doubts
from orchestrator.check.findings import SEVERITIES, Finding, Verdict
from orchestrator.check.salt_names import why_unknown
from orchestrator.check.stand_ins import Cast, StandIn
from orchestrator.check.trial import Trial
from orchestrator.check.witness import NotingSite
from orchestrator.compiler.compile import Selection
from orchestrator.errors import Problem
from orchestrator.fileserver.spec import TreeSpec
from orchestrator.inventory.target import Target
from orchestrator.render.top import Rule
from orchestrator.report.redaction import Secrets
from orchestrator.run.offline import offline

_MOST_MADE_UP = 200


def check(
    tree: TreeSpec,
    selection: Selection,
    cast: Cast,
    inventory: Sequence[Target] | None = None,
    every_target: bool = True,
    show_secrets: bool = False,
) -> Verdict:
    """With `every_target`, a host is made up for each target of the top file that matches no known one."""
    checker = _Checker(tree, selection, cast, inventory, Secrets(show_secrets))
    return offline(lambda: checker.verdict(every_target))


class _Checker:
    def __init__(
        self, tree: TreeSpec, selection: Selection, cast: Cast, inventory: Sequence[Target] | None, secrets: Secrets
    ) -> None:
        self._site = NotingSite(tree)
        self._selection = selection
        self._cast = cast
        self._inventory = inventory
        self._secrets = secrets
        self._trials: list[Trial] = []
        self._alike: dict[StandIn, list[str]] = {}  # the names of the hosts that each one's trials speak for
        self._by_likeness: dict[object, StandIn] = {}
        self._rules: dict[tuple[str, str], Rule] = {}
        self._matched: set[tuple[str, str]] = set()
        self._findings: list[Finding] = []

    def verdict(self, every_target: bool) -> Verdict:
        known = self._cast.known(self._inventory)
        for stand_in in known:
            self._try_host(stand_in)
        if every_target:
            self._try_other_targets()
        found = self._merged([*self._weighed(), *((each, None) for each in self._of_the_whole())])
        return Verdict(
            tuple(map(self._masked, found)),
            tuple(stand_in.target.name for stand_in in known if not stand_in.made_up),
            tuple(dict.fromkeys(trial.platform for trial in self._trials if trial.platform)),
            len(self._site.texts),
            len({state for trial in self._trials if not trial.full for state in trial.states}),
        )

    def _trial(self, stand_in: StandIn, platform: str | None, full: bool = False) -> Trial:
        self._site.read.clear()
        trial = Trial(self._site, self._secrets, stand_in, platform, full)
        if self._selection.sls or trial.read_top():
            trial.run(self._selection)
        for rule in trial.rules:
            self._rules.setdefault(_key(rule), rule)
            self._matched.update([_key(rule)] * rule.matched)
        return trial

    def _try_host(self, stand_in: StandIn) -> None:
        """A host that fares on its first platform just as an earlier one did is taken to do so on the others."""
        first, *others = stand_in.platforms or (None,)
        trial = self._trial(stand_in, first)
        likeness = (
            stand_in.platforms,
            frozenset(trial.renderings),
            frozenset(finding.key for finding in trial.findings),
            frozenset(_key(rule) for rule in trial.rules if rule.matched),
        )
        earlier = self._by_likeness.setdefault(likeness, stand_in)
        self._alike.setdefault(earlier, []).append(stand_in.target.name)
        if earlier is stand_in:
            trials = [trial, *(self._trial(stand_in, platform) for platform in others)]
            self._trials += [*trials, *(self._trial(stand_in, each.platform, True) for each in trials if each.asked)]

    def _try_other_targets(self) -> None:
        tried: set[object] = set()
        for key, rule in list(self._rules.items()):
            given = tuple((each.saltenv, each.sls) for each in rule.assigns)
            if key in self._matched or given in tried or not given:
                continue
            if len(tried) < _MOST_MADE_UP:
                tried.add(given)
                stand_in = self._matching(self._cast.made_up_for(rule), rule)
                if stand_in:
                    self._try_host(stand_in)
                    continue
            words = f"no sample host matches `{rule.target}`, so what it is given was not checked; try -i or --grains"
            self._findings.append(Finding("note", rule.origin.problem(words)))

    def _matching(self, stand_in: StandIn, rule: Rule) -> StandIn | None:
        """With only the platforms on which the rule matches, if it names any."""

        def matches(platform: str | None) -> bool:
            trial = Trial(self._site, self._secrets, stand_in, platform)
            return trial.read_top() and any(each.matched and _key(each) == _key(rule) for each in trial.rules)

        if stand_in.rule:
            return stand_in
        if not stand_in.platforms:
            return stand_in if matches(None) else None
        platforms = tuple(filter(matches, stand_in.platforms))
        return replace(stand_in, platforms=platforms) if platforms else None

    def _weighed(self) -> Iterator[tuple[Finding, Trial | None]]:
        doubts = Doubts(self._trials, self._site.texts, self._pillar_text())
        for trial in self._trials:
            yield from ((doubts.weighed(finding, trial), trial) for finding in trial.findings)

    def _pillar_text(self) -> str | None:
        """All that the pillar's files hold, or None if nothing gives any pillar."""
        trees = self._site.pillar.trees.values()
        files = [path for tree in trees for name, path in tree.listing("").files.items() if name.endswith(".sls")]
        texts = (Path(file).read_text("utf-8", "replace") for file in files if os.access(file, os.R_OK))
        return "\n".join(texts) if files or self._inventory else None

    def _of_the_whole(self) -> Iterator[Finding]:
        yield from self._findings
        yield from self._given_nothing()
        yield from whole.missing_in_top(list(self._rules.values()), self._site.states, "SLS")
        yield from whole.missing_in_top(self._trials[0].pillar_rules, self._site.pillar, "pillar file")
        yield from whole.own_python(self._site)
        yield from whole.asked_of_hosts(self._trials)
        yield from whole.grains_of_the_site(self._trials)
        met = {finding.place for trial in self._trials for finding in trial.findings}
        yield from (it for it in whole.unknown_names(self._site, self._trials[0].scope) if it.place not in met)
        if self._site.lacks_pillar:
            yield Finding("note", Problem("a check runs no ext_pillar command, so their part of the pillar is missing"))

    def _given_nothing(self) -> Iterator[Finding]:
        """Such a host is `invalid` in an apply. With sample grains, its real ones may still match."""
        for stand_in, names in self._alike.items():
            trials = [trial for trial in self._trials if trial.stand_in is stand_in]
            if self._selection.sls or any(trial.states or trial.findings for trial in trials):
                continue
            if not self._rules:
                yield Finding("error", Problem("the top file assigns nothing to any host"))
            elif not stand_in.made_up and not any(rule.matched and rule.assigns for it in trials for rule in it.rules):
                words = f"the top file assigns nothing to {', '.join(names[:20])}{', ...' * (len(names) > 20)}"
                yield Finding("warning" if stand_in.platforms else "error", Problem(words))

    def _merged(self, weighed: Iterable[tuple[Finding, Trial | None]]) -> list[Finding]:
        """Where trials weigh one mistake differently, the gravest counts."""
        groups: dict[tuple[str, int, str], list[tuple[Finding, Trial | None]]] = {}
        for finding, trial in weighed:
            groups.setdefault(finding.key, []).append((finding, trial))
        found = []
        for _, group in sorted(groups.items()):
            gravest = min((finding for finding, _ in group), key=lambda each: SEVERITIES.index(each.severity))
            trials = [trial for finding, trial in group if trial and finding.severity == gravest.severity]
            found.append(replace(gravest, only_on=self._only_on(trials)))
        return sorted(found, key=lambda finding: SEVERITIES.index(finding.severity))

    def _only_on(self, trials: Sequence[Trial]) -> tuple[str, ...]:
        def hosts(among: Sequence[Trial]) -> list[str]:
            real = dict.fromkeys(each.stand_in for each in among if not each.stand_in.made_up)
            return [name for stand_in in real for name in self._alike[stand_in]]

        def platforms(among: Sequence[Trial]) -> list[str]:
            return list(dict.fromkeys(each.platform for each in among if each.platform))

        stand_ins = {trial.stand_in for trial in trials}
        all_of_theirs = [trial for trial in self._trials if trial.stand_in in stand_ins]
        return (
            *(hosts(trials) if len(hosts(trials)) < len(hosts(self._trials)) else ()),
            *(platforms(trials) if len(platforms(trials)) < len(platforms(all_of_theirs)) else ()),
        )

    def _masked(self, finding: Finding) -> Finding:
        problem, mask = finding.problem, self._secrets.error
        message = problem.message
        if unknown := re.match(r"there is no function `([\w.]+)`(; did you mean `[\w.]+`\?)?", message):
            known = self._trials[0].scope.functions()
            message = why_unknown("function", unknown[1], known) + message[unknown.end() :]
        mask(str(problem))  # the message may hold a value that only the quoted lines show to be a secret
        return replace(
            finding,
            doubt=self._secrets.text(finding.doubt),
            problem=Problem(mask(message), problem.file, problem.line, mask(problem.excerpt), problem.chain),
        )


def _key(rule: Rule) -> tuple[str, str]:
    return f"{rule.origin.document.file} {rule.origin.path[0]}", rule.target
