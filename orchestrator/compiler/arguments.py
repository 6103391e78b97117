"""Checks a state's arguments against its signature.

Salt ignores unknown arguments and public trees carry harmless ones, so those only warn. A near miss of one
that holds a state back, or that gives a file its content, does not compile.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from orchestrator.compiler.drafts import Draft
from orchestrator.compiler.model import REQUISITES, Argument
from orchestrator.errors import Problem
from orchestrator.runtime import find
from thin_runtime.common.binding import ENGINE_ARGUMENTS, GUARDS, suggestion
from thin_runtime.common.registry import Entry

_CONTENT = ("source", "contents", "contents_pillar", "contents_grains")
_HOLDING_BACK = (*GUARDS, "noop", *sorted(REQUISITES - {"use"}))  # `user` is no typo of `use`
_RETRY = {"attempts": (int,), "interval": (int, float), "splay": (int, float), "until": (bool,)}


@lru_cache(maxsize=1024)
def signature_of(function: str) -> Entry | None:
    """A state that only waits, such as `cmd.wait`, has the arguments of the one that it then runs."""
    entry, watcher = find("state", function), find("watcher", function)
    if entry and watcher and entry.takes_any and entry.parameters == {"name"}:
        acting = find("state", f"{function.partition('.')[0]}.{watcher.call.__name__}")
        return acting if acting and acting.call is watcher.call else entry
    return entry


def check_arguments(draft: Draft, own_source: str | None, problems: list[Problem], warnings: list[Problem]) -> None:
    """`own_source` is the text of the tree's own module of that name, which may take any word that it holds."""
    entry = signature_of(draft.function) if own_source is None else None
    for key, argument in draft.arguments.items():
        if key in ENGINE_ARGUMENTS:
            if complaint := _wrong_shape(key, argument.value):
                problems.append(argument.origin.problem(complaint))
        elif own_source and re.search(rf"\b{re.escape(key)}\b", own_source):
            continue
        elif entry is None or not (key in entry.parameters or key in entry.ignores or key in entry.lacks):
            _check_unknown(draft, argument, entry, problems, warnings)


def _check_unknown(
    draft: Draft, argument: Argument, entry: Entry | None, problems: list[Problem], warnings: list[Problem]
) -> None:
    key = argument.key
    has_content = any(name in draft.arguments for name in _CONTENT)
    content = () if entry is None or has_content else tuple(name for name in _CONTENT if name in entry.parameters)
    meant = _near_miss(key, _HOLDING_BACK + content)
    if meant and _could_be(meant, argument.value):
        problems.append(argument.origin.problem(f"{draft.function} has no argument `{key}`; did you mean `{meant}`?"))
    elif entry is not None and not _passes_on(draft, entry):
        advice = _nearest_argument(key, entry)
        warnings.append(argument.origin.problem(f"{draft.function} ignores the unknown argument `{key}`{advice}"))


@lru_cache(maxsize=4096)
def _nearest_argument(key: str, entry: Entry) -> str:
    return suggestion(key, entry.parameters | ENGINE_ARGUMENTS)


def _passes_on(draft: Draft, entry: Entry) -> bool:
    """A state that can take `template` has a use for further arguments only as that template's variables."""
    return entry.takes_any and ("template" not in entry.parameters or "template" in draft.arguments)


def _could_be(meant: str, value: Any) -> bool:
    """`required: true` or `create: false` is somebody's own argument, not a requisite or a path."""
    if meant in REQUISITES:
        return isinstance(value, list | dict)
    return meant != "creates" or isinstance(value, str | list)


@lru_cache(maxsize=4096)
def _near_miss(word: str, choices: Iterable[str]) -> str | None:
    plain = word.lower().replace("-", "_")
    distances = {choice: _distance(plain, choice) for choice in choices if abs(len(choice) - len(plain)) <= 2}
    for choice in sorted(distances, key=distances.__getitem__):
        other_word = plain == choice[2:] or (plain[1:] == choice[1:] and plain != choice)  # `changes`, `match`
        if not other_word and (distances[choice] <= 1 + (len(choice) > 7) or plain in (f"{choice}es", f"{choice}ed")):
            return choice
    return None


def _distance(one: str, other: str) -> int:
    """Edits between two words, where swapping neighbours is one."""
    rows = [list(range(len(other) + 1))]
    for i, a in enumerate(one, 1):
        row = [i]
        for j, b in enumerate(other, 1):
            row.append(min(rows[-1][j] + 1, row[-1] + 1, rows[-1][j - 1] + (a != b)))
            if i > 1 and j > 1 and a == other[j - 2] and b == one[i - 2]:
                row[-1] = min(row[-1], rows[-2][j - 2] + 1)
        rows.append(row)
    return rows[-1][-1]


def _wrong_shape(key: str, value: Any) -> str | None:
    if key == "retry" and isinstance(value, dict):
        for name, item in value.items():
            if name not in _RETRY:
                return f"`retry` takes {', '.join(_RETRY)}, not `{name}`{suggestion(str(name), _RETRY)}"
            if not isinstance(item, _RETRY[name]):
                return f"`{name}` of `retry` must be {'true or false' if name == 'until' else 'a number'}"
    if key == "state_timeout" and (isinstance(value, bool) or not isinstance(value, int | float)):
        return "`state_timeout` must be a number of seconds"
    return None
