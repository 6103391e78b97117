"""What is said of the tree as a whole, whichever branches the trials took."""

import re
from collections.abc import Iterator, Sequence

from orchestrator.check.findings import Finding
from orchestrator.check.salt_names import salt_names, why_unknown
from orchestrator.check.trial import Trial, python_mistakes
from orchestrator.check.witness import NotingSite
from orchestrator.errors import Problem, excerpt
from orchestrator.fileserver.tree import Environments
from orchestrator.render.scope import Scope
from orchestrator.render.top import Rule
from orchestrator.runtime import find
from thin_runtime.common.binding import suggestion
from thin_runtime.common.registry import WRITES

_CALL = re.compile(r"""(?<![\w.])salt(?:\[\s*['"](\w+\.\w+)['"]\s*\]|\.(\w+\.\w+))\s*\(""")
_COMMENT = re.compile(r"\{#.*?(#\}|\Z)|\{%[-+]?\s*raw\s*-?%\}.*?(endraw|\Z)", re.DOTALL)


def calls_in_other_branches(site: NotingSite, scope: Scope) -> Iterator[Finding]:
    """Functions that do not exist. One for another system, such as Windows, is no mistake."""
    for file, text in site.texts.items():
        code = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text) if "salt" in text else ""
        for call in () if file.endswith(".py") else _CALL.finditer(code):
            name = call[1] or call[2]
            if scope.knows(name) or re.search(rf"""{re.escape(name)}['"]\s+(not\s+)?in\s+salt""", code):
                continue
            if name in salt_names().functions or suggestion(name, scope.functions()):
                line = code.count("\n", 0, call.start()) + 1
                words = f"{why_unknown('function', name, scope.functions())} (in a branch that no sample took)"
                yield Finding("warning", Problem(words, file, line, excerpt(text, line)))


def own_python(site: NotingSite) -> Iterator[Finding]:
    """A broken module fails only the states and templates that use it."""
    for path, source in site.python.items():
        tree = next(tree for tree in site.states.trees.values() if tree.is_file(path))
        yield from (Finding("warning", each.problem) for each in python_mistakes(tree.shown(path), source.decode()))


def missing_in_top(rules: Sequence[Rule], environments: Environments, noun: str) -> Iterator[Finding]:
    """For the targets that no trial matched."""
    for each in (each for rule in rules for each in rule.assigns):
        tree = environments[each.saltenv]
        if each.origin and tree.roots and not each.ignore_missing and not tree.sls_matching(each.sls):
            words = f"there is no {noun} `{each.sls}` in {', '.join(map(str, tree.roots))}"
            yield Finding("error", each.origin.problem(words + suggestion(each.sls, tree.sls_names)))


def asked_of_hosts(trials: Sequence[Trial]) -> Iterator[Finding]:
    asked: dict[str, set[str]] = {}
    for trial in trials:
        for file, rendering in trial.renderings.items():
            for name in rendering.asked:
                asked.setdefault(name, set()).add(file)
    for name, files in sorted(asked.items()):
        entry = find("function", name)
        if entry and entry.effect == WRITES:
            words = f"it calls {name}, which changes the host, so a dry run of it fails"
            yield from (Finding("warning", Problem(words, file)) for file in files)
    if asked:
        yield Finding("note", Problem(f"templates got made-up answers to {', '.join(sorted(asked))}"))
