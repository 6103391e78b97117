"""What is said of the tree as a whole, whichever branches the trials took."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches

from orchestrator.check.findings import Finding
from orchestrator.check.salt_names import salt_names, why_unknown
from orchestrator.check.states import STEPS, is_own
from orchestrator.check.trial import Trial, python_mistakes
from orchestrator.check.witness import NotingSite
from orchestrator.compiler.compile import own_states
from orchestrator.errors import Problem, excerpt
from orchestrator.fileserver.tree import Environments
from orchestrator.render.scope import Scope
from orchestrator.render.top import Rule
from orchestrator.runtime import find, runtime
from thin_runtime.common.binding import suggestion
from thin_runtime.common.registry import WRITES

_CALL = re.compile(r"""(?<![\w.])salt(?:\[\s*['"](\w+\.\w+)['"]\s*\]|\.(\w+\.\w+))\s*\(""")
_STATE = re.compile(r"^  ([a-z_]+\.[a-z_]+):?\s*?(#.*)?$", re.MULTILINE)
_COMMENT = re.compile(r"\{#.*?(#\}|\Z)|\{%[-+]?\s*raw\s*-?%\}.*?(endraw|\Z)", re.DOTALL)


def unknown_names(site: NotingSite, scope: Scope) -> Iterator[Finding]:
    """In the files' text: typos of states and functions, and what orch lacks. One for Windows is no mistake."""
    states, own = runtime().index["state"], own_states(site)
    for file, text in site.texts.items():
        code = "" if file.endswith(".py") else _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
        for call in _CALL.finditer(code):
            name = call[1] or call[2]
            if not scope.knows(name) and not re.search(rf"""{re.escape(name)}['"]\s+(not\s+)?in\s+salt""", code):
                yield from _if_mistaken(
                    "function", name, scope.functions(), file, text, code.count("\n", 0, call.start())
                )
        for state in _STATE.finditer(code) if file.endswith(".sls") else ():
            if state[1] not in states and state[1] not in STEPS and not is_own(state[1], own):
                yield from _if_mistaken("state", state[1], states, file, text, code.count("\n", 0, state.start()))


def _if_mistaken(kind: str, name: str, known: Iterable[str], file: str, text: str, above: int) -> Iterator[Finding]:
    salt = salt_names()
    if name in (salt.states if kind == "state" else salt.functions) or get_close_matches(name, known, cutoff=0.87):
        problem = Problem(why_unknown(kind, name, known), file, above + 1, excerpt(text, above + 1))
        yield Finding("warning", problem, doubt="no sample host came by this line")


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


def grains_of_the_site(trials: Sequence[Trial]) -> Iterator[Finding]:
    """What the tree does only for hosts that have them was not seen."""
    sampled = [trial for trial in trials if trial.platform]
    named = {name for trial in sampled for rendering in trial.renderings.values() for name in rendering.grains}
    if missing := sorted(named.difference(*(trial.grains for trial in sampled))):
        words = f"the tree reads grains that no sample has: {', '.join(missing)}; give them with --grains"
        yield Finding("note", Problem(words))
