"""The reference pages of states and execution functions, from their signatures and docstrings."""

import inspect
import json
from collections.abc import Iterable, Iterator
from typing import Any

from orchestrator.check.kinds import annotation_text
from orchestrator.check.salt_names import salt_names
from orchestrator.check.states import STEPS
from orchestrator.compiler.arguments import signature_of
from orchestrator.render.functions import CONTROLLER_FUNCTIONS, find_controller_function
from orchestrator.runtime import find, runtime
from thin_runtime.common.binding import ENGINE_ARGUMENTS
from thin_runtime.common.registry import Entry
from tools.markdown import code, page, prose, table

_EFFECTS = """| mark | meaning |
| --- | --- |
| pure | needs only grains, pillar and options, so a template's call stays on the controller |
| controller | answered by the controller, from the tree or the inventory |
| reads | asks the host, and changes nothing |
| writes | changes the host; a dry run, `noop` and `orch show` refuse it |
| opaque | runs your own command, in a dry run too |"""


def _by_module(names: Iterable[str]) -> dict[str, list[str]]:
    modules: dict[str, list[str]] = {}
    for name in sorted(names):
        modules.setdefault(name.partition(".")[0], []).append(name)
    return modules


def _short(names: Iterable[str]) -> list[str]:
    return [name.partition(".")[2] for name in names]


def _state(name: str) -> Entry:
    entry = find("state", name)
    assert entry is not None
    return entry


def _function(name: str) -> Entry:
    entry = find_controller_function(name) if name in CONTROLLER_FUNCTIONS else find("function", name)
    assert entry is not None
    return entry


def _functions() -> set[str]:
    return {*runtime().index["function"], *CONTROLLER_FUNCTIONS}


def _parameters(entry: Entry) -> list[inspect.Parameter]:
    return list(inspect.signature(entry.call).parameters.values())[1:]


def _value(default: Any) -> str:
    """As one would write it in YAML."""
    return json.dumps(None if type(default) is object else default, default=str)


def _row(parameter: inspect.Parameter) -> tuple[str, str, str]:
    if parameter.kind == parameter.VAR_KEYWORD:
        return "any other", "", ""
    kind = annotation_text(parameter.annotation).removesuffix(" | None")
    default = parameter.default
    shown = "required" if default is parameter.empty else "" if default is None else f"`{_value(default)}`"
    return f"`{parameter.name}`", f"`{kind}`", "the ID" if parameter.name == "name" else shown


def _with_aliases(names: list[str], entries: Iterable[Entry]) -> Iterator[tuple[list[str], Entry]]:
    alike: dict[Entry, list[str]] = {}
    for name, entry in zip(names, entries, strict=True):
        alike.setdefault(entry, []).append(name)
    return ((each, entry) for entry, each in alike.items())


def _state_sections(names: list[str]) -> Iterator[str]:
    for (name, *aliases), entry in _with_aliases(names, map(_state, names)):
        yield f"## {name}"
        yield f"Also called {code(aliases)}." if aliases else ""
        yield prose(inspect.getdoc(entry.call) or "")
        if signature_of(name) is entry:
            yield table(("argument", "type", "default"), map(_row, _parameters(entry)))
        yield f"Salt's, but an error here: {code(entry.lacks)}." if entry.lacks else ""
        yield f"Accepted, with no effect: {code(entry.ignores)}." if entry.ignores else ""


def _in_call(parameter: inspect.Parameter) -> str:
    plain = str(parameter.replace(annotation=parameter.empty, default=parameter.empty))
    kind = annotation_text(parameter.annotation).removesuffix(" | None")
    typed = plain if kind == "Any" else f"{plain}: {kind}"
    return typed if parameter.default is parameter.empty else f"{typed} = {_value(parameter.default)}"


def _function_sections(names: list[str]) -> Iterator[str]:
    for (name, *aliases), entry in _with_aliases(names, map(_function, names)):
        mark = "controller" if name in CONTROLLER_FUNCTIONS else entry.effect
        yield f"## {name}"
        yield f"`{name}({', '.join(map(_in_call, _parameters(entry)))})` ({mark})"
        yield prose(inspect.getdoc(entry.call) or "") + (f" Also called {code(aliases)}." if aliases else "")


def _index(folder: str, modules: dict[str, list[str]]) -> str:
    rows = ((f"[{module}]({folder}/{module}.md)", code(_short(names))) for module, names in modules.items())
    return table(("module", folder), rows)


def _lacking(theirs: Iterable[str], ours: Iterable[str], noun: str) -> Iterator[str]:
    have = set(ours)
    missing, modules = _by_module(set(theirs) - have), _by_module(have)
    yield f"Whole modules: {code(module for module in missing if module not in modules)}."
    partly = ((f"`{module}`", code(_short(names))) for module, names in missing.items() if module in modules)
    yield table(("module", f"{noun} that orch lacks"), partly)


def _lacking_page() -> Iterator[str]:
    salt, states = salt_names(), runtime().index["state"]
    yield (
        f"What Salt {salt.version} ships for Linux, and orch does not have. A tree that uses one of these gets an "
        "error, and [`orch check`](../check.md) finds it beforehand. A tree can bring "
        "[its own states and modules](../tree-python.md)."
    )
    yield "## States"
    yield from _lacking(salt.states, [*states, *STEPS], "states")
    yield "## Arguments of states"
    lacking = ((name, entry.lacks) for name in sorted(states) if (entry := signature_of(name)) and entry.lacks)
    yield table(("state", "arguments that orch lacks"), ((f"`{name}`", code(each)) for name, each in lacking))
    yield "## Execution functions"
    yield from _lacking(salt.functions, _functions(), "functions")
    yield salt.credit


def pages() -> dict[str, str]:
    """By their paths in docs/reference."""
    states, functions = _by_module(runtime().index["state"]), _by_module(_functions())
    lacking = "[What Salt has and orch lacks](lacking.md) is a page of its own."
    of_states = [
        f"Names, defaults and the shapes of `changes` are Salt's. {lacking}",
        _index("states", states),
        f"Every state also takes requisites, `names`, `noop`, and {code(sorted(ENGINE_ARGUMENTS))}: "
        "see [the language](../language.md). Types are written as in Python, so a `dict` is a mapping.",
    ]
    of_functions = [
        "Templates call these as `salt['module.function'](...)`, and so can `orch call`, guards, slots and "
        f"`module.run`. {lacking}",
        _index("functions", functions),
        "Each has one of these marks.",
        _EFFECTS,
    ]
    return {
        "states.md": page("States", of_states),
        "functions.md": page("Execution functions", of_functions),
        "lacking.md": page("What Salt has and orch lacks", _lacking_page()),
        **{f"states/{it}.md": page(f"The {it} states", _state_sections(names)) for it, names in states.items()},
        **{f"functions/{it}.md": page(f"The {it} functions", _function_sections(of)) for it, of in functions.items()},
    }
