"""Chooses hosts from an inventory, before any is contacted."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from orchestrator.errors import UsageError
from orchestrator.inventory.draft import EVERYONE
from orchestrator.inventory.names import expanded, has_range, split_list
from orchestrator.inventory.target import Target
from thin_runtime.common.binding import as_list, suggestion

_PLAIN = re.compile(r"[^\s@()]+")
_GLOB = re.compile(r"[*?\[]")


def select(
    targets: Sequence[Target],
    expression: str | None,
    kind: str = "compound",
    nodegroups: Mapping[str, Any] | None = None,
    delimiter: str = ":",
) -> tuple[Target, ...]:
    """In the inventory's order. `kind` names one of Salt's matchers. Raises UsageError if none is chosen."""
    if not targets:
        raise UsageError("the inventory holds no host")
    if expression is None:
        return tuple(targets)
    words = split_list(expression)
    if not words:
        raise UsageError("the target is empty")  # an unset shell variable must not mean all hosts
    if kind == "compound" and all(map(_PLAIN.fullmatch, words)):
        chosen = _listed(targets, words)
    else:
        plain = _with_lists(expression) if kind == "compound" else expression
        chosen = _matched(targets, plain, kind, nodegroups or {}, delimiter)
    if not chosen:
        raise UsageError(f"no host matches `{expression}`")
    return chosen


def _is_range(word: str) -> bool:
    """`web[01-40]` is a range, as reports print it. With single characters, a glob means the same."""
    return has_range(word) and not re.search(r"[*?]", word) and re.search(r"\[[^\]]*(\d\d|[:,])", word) is not None


def _names(word: str) -> list[str]:
    try:
        return expanded(word)
    except ValueError as error:
        raise UsageError(f"--target: {error}") from None


def _listed(targets: Sequence[Target], words: Sequence[str]) -> tuple[Target, ...]:
    """Names, groups, ranges and globs. A name that nothing has is a typing mistake."""
    from fnmatch import filter as matching

    known = {EVERYONE, *(target.name for target in targets), *(group for target in targets for group in target.groups)}
    wanted: set[str] = set()
    for word in words:
        if word in known:
            wanted.add(word)
        elif _is_range(word):
            wanted.update(_names(word))
        elif _GLOB.search(word):
            wanted.update(matching((target.name for target in targets), word))
        else:
            raise UsageError(f"no host or group is named `{word}`{suggestion(word, known)}")
    return tuple(each for each in targets if not wanted.isdisjoint((each.name, EVERYONE, *each.groups)))


def _with_lists(expression: str) -> str:
    """Ranges and comma lists inside a compound expression, in the words of Salt's own."""

    def rewritten(match: re.Match[str]) -> str:
        if "@" in match[0]:
            return match[0]
        words = [f"L@{','.join(_names(word))}" if _is_range(word) else word for word in split_list(match[0])]
        return f"( {' or '.join(words)} )" if len(words) > 1 else "".join(words)

    return re.sub(r"[^\s()]\S*(?<!\))", rewritten, expression)


def _matched(
    targets: Sequence[Target], expression: str, kind: str, nodegroups: Mapping[str, Any], delimiter: str
) -> tuple[Target, ...]:
    from orchestrator.matching import BadExpression, Subject, keys_read, matches

    try:
        reached = _nodegroups_reached(f"N@{expression}" if kind == "nodegroup" else expression, nodegroups)
        own = keys_read(expression.replace(delimiter, ":"), kind)
        for source, key in own + [
            read for words in reached if re.search("[GPIJ].?@", words) for read in keys_read(words)
        ]:
            _refuse_unknown_key(targets, source, key)
        subjects = (
            Subject(each.name, {**each.grains, "id": each.name}, each.pillar, (*each.groups, EVERYONE), nodegroups)
            for each in targets
        )
        return tuple(
            each
            for each, subject in zip(targets, subjects, strict=True)
            if matches(expression, subject, kind, delimiter)
        )
    except BadExpression as error:
        raise UsageError(f"--target: {error}") from None


def _nodegroups_reached(expression: str, nodegroups: Mapping[str, Any]) -> list[str]:
    """The definitions of those that it names, at any depth."""
    texts = [expression]
    for text in texts:
        named = (" ".join(map(str, as_list(nodegroups.get(name)))) for name in re.findall(r"N@(\S+)", text))
        texts += [words for words in named if words not in texts]
    return texts[1:]


def _refuse_unknown_key(targets: Sequence[Target], source: str, path: str) -> None:
    """`not G@os:Debian` would otherwise choose every host, since only the host itself knows that grain."""
    key = path.partition(":")[0]
    known = {str(name) for target in targets for name in (target.grains if source == "grain" else target.pillar)}
    if key not in known and (source, key) != ("grain", "id"):
        raise UsageError(
            f"no host in the inventory has the {source} `{key}`, and hosts are chosen before any is contacted"
            + suggestion(key, known)
        )
