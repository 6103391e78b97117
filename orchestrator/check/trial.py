"""One try of a tree: for one host, on one platform, with one kind of made-up answers."""

import ast
from collections.abc import Iterable
from dataclasses import replace

from orchestrator.check.answers import AnsweringHost
from orchestrator.check.findings import Finding
from orchestrator.check.sources import SourceJudge
from orchestrator.check.stand_ins import StandIn
from orchestrator.check.states import is_own, judge_state
from orchestrator.check.witness import NotingSite, Rendering, Witness
from orchestrator.compiler.compile import Selection, own_states
from orchestrator.compiler.gather import gather
from orchestrator.compiler.includes import Include
from orchestrator.compiler.lowstate import lower_regardless
from orchestrator.errors import Problem, TreeError, excerpt
from orchestrator.pillar.build import build_pillar
from orchestrator.render.positions import Source
from orchestrator.render.scope import Scope
from orchestrator.render.top import Rule, rules
from orchestrator.report.redaction import Secrets

PILLAR = "the pillar"  # stands for all of its files, among the renderings


class Trial:
    """Making one builds the pillar and reads the top files. Only under `bridged`.

    `blind` means that a file's content is not known, and `pillar_gap` that the same goes for the pillar.
    """

    def __init__(
        self, site: NotingSite, secrets: Secrets, stand_in: StandIn, platform: str | None, full: bool = False
    ) -> None:
        self.stand_in = stand_in
        self.platform = platform
        self.full = full
        self.findings: list[Finding] = []
        self.rules: list[Rule] = []
        self.pillar_rules: list[Rule] = []
        self.states: set[tuple[str, str, str]] = set()  # SLS, ID and function
        self.compiled = False  # whether requisites were judged
        self.blind = False
        self.pillar_gap = False
        self._site = site
        self._host = AnsweringHost(site, stand_in.target, stand_in.grains_on(platform), full)
        self._host.secrets = secrets
        self.grains = frozenset(self._host.grains)
        self.asked = self._host.guessed
        self.renderings: dict[str, Rendering] = {}
        self.scope = self._with_pillar(replace(self._host.open(with_pillar=False), pass_over=self._pass_over))
        self._witness = Witness(self.scope, site.states, site, self.asked)
        self._witness.renderings = self.renderings

    def _with_pillar(self, scope: Scope) -> Scope:
        """After a mistake in the pillar, the states are still looked at."""
        witness = Witness(scope, self._site.pillar, self._site, self.asked)
        try:
            with witness.watching(PILLAR):
                scope = scope.with_pillar(build_pillar(scope))
            self._host.secrets.add_named(scope.pillar)
            self.pillar_gap, self.blind = self.blind or self._site.lacks_pillar, False
        except TreeError as error:
            self.findings += [Finding("error", problem, PILLAR) for problem in error.problems]
            self.pillar_gap = True
        self.renderings[PILLAR] = replace(witness.renderings[PILLAR], reads_pillar=False)
        try:
            self.pillar_rules = rules(witness, scope, self._site.pillar, scope.opts.get("pillarenv"))
        except TreeError:  # there is no pillar, or building it has said the same
            pass
        return scope

    def _pass_over(self, renderer: str, source: Source) -> None:
        if renderer == "py":
            words = "this is Python, which a check does not run"
            self.findings += python_mistakes(source.file, source.text)
        else:
            words = f"a check does not decrypt, so what {renderer} hides here is not known"
        self.blind |= renderer == "py" or "\n-----BEGIN " in source.text
        self.findings.append(Finding("note", Problem(words, source.file)))

    def read_top(self) -> bool:
        """Whether it could be read."""
        try:
            self.rules = rules(self._witness, self.scope, self._site.states, self._site.spec.saltenv)
        except TreeError as error:
            self._add_errors(error.problems)
            return False
        return True

    def run(self, selection: Selection) -> None:
        """After `read_top`, unless the selection names SLS files."""
        forced = self.stand_in.rule.target if self.stand_in.rule else None
        wanted = [Include(self._site.saltenv, sls, None) for sls in selection.sls] or [
            Include(each.saltenv, each.sls, each.origin, ignore_missing=each.ignore_missing)
            for rule in self.rules
            if rule.matched or rule.target == forced
            for each in rule.assigns
        ]
        problems: list[Problem] = []
        try:
            high = gather(self._witness, self._site.states, wanted, problems, selection.noop, selection.exclude)
        except TreeError as error:
            return self._add_errors(error.problems)
        own, self.compiled = own_states(self._site), not problems
        low = lower_regardless(high, problems, own, selection.only, False)
        self._add_errors(problems)
        # A listener whose target is missing fails at the end of the run.
        failing = {listener.problem for listener in low.listeners if self.compiled}
        self.findings += [Finding("error" if each.message in failing else "warning", each) for each in low.warnings]
        sources = SourceJudge(self.scope, low, self._witness)
        for chunk in low.chunks:
            self._host.secrets.add_named(chunk.arguments)
            self.states.add((chunk.sls, chunk.id, chunk.function))
            self.findings += judge_state(chunk, self.scope, own)
            self.findings += () if is_own(chunk.function, own) else sources.judge(chunk)
        return None

    def _add_errors(self, problems: Iterable[Problem]) -> None:
        stopped = {(problem.place, problem.message): file for file, problem in self._witness.failures}
        self.findings += [Finding("error", each, stopped.get((each.place, each.message))) for each in problems]


def python_mistakes(file: str, text: str) -> list[Finding]:
    try:
        ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line = getattr(error, "lineno", None)
        return [
            Finding("error", Problem(f"bad Python: {getattr(error, 'msg', error)}", file, line, excerpt(text, line)))
        ]
    return []
