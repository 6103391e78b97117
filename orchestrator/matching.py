"""Salt's target expressions, for top files, `-t` and the `match` functions. Each is parsed once, into a test."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import translate
from functools import lru_cache, partial
from typing import Any

from thin_runtime.common.binding import as_list, suggestion
from thin_runtime.common.lookups import ABSENT, glob_matches, traverse

DEEPEST = 50  # of parentheses, and of nodegroups within nodegroups

_LETTERS = {
    "G": "grain",
    "P": "grain_pcre",
    "I": "pillar",
    "J": "pillar_pcre",
    "L": "list",
    "N": "nodegroup",
    "S": "ipcidr",
    "E": "pcre",
}
KINDS = ("compound", "glob", "pillar_exact", "compound_pillar_exact", *_LETTERS.values())

_OPERATORS = ("and", "or", "not", "(", ")")
_PREFIXED = re.compile(r"(?:([GPIJ])([^@])?|([A-Z]))@(.*)", re.DOTALL)
_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^\[]*\])")


class BadExpression(Exception):
    """A target expression that cannot be read."""


@dataclass(frozen=True, slots=True)
class Subject:
    """What is known of the host that is to be matched."""

    name: str
    grains: Mapping[str, Any] = field(default_factory=dict)
    pillar: Mapping[str, Any] = field(default_factory=dict)
    groups: tuple[str, ...] = ()
    nodegroups: Mapping[str, Any] = field(default_factory=dict)
    expanding: tuple[str, ...] = ()  # the nodegroups that led here


Expression = str | Sequence[str]
_Test = Callable[[Subject], bool]
_Compare = Callable[[str, str], Any]


def matches(expression: Expression, subject: Subject, kind: str = "compound", delimiter: str = ":") -> bool:
    """`kind` is one of KINDS. Raises BadExpression."""
    return _compiled(_frozen(expression), kind, delimiter)(subject)


def keys_read(expression: Expression, kind: str = "compound") -> list[tuple[str, str]]:
    """("grain" or "pillar", key path) for each term that reads one. Raises BadExpression.

    The path is all but the term's last part. A value may itself hold the delimiter, so a host that has a
    leading part of the path, with text there, may still match.
    """
    frozen = _frozen(expression)
    _compiled(frozen, kind, ":")
    terms = map(_term, _words(frozen)) if kind.startswith("compound") else [(kind, str(frozen), ":")]
    return [
        (matcher.partition("_")[0], ":".join(pattern.split(delimiter)[:-1]))
        for matcher, pattern, delimiter in terms
        if matcher.startswith(("grain", "pillar"))
    ]


def wanted_terms(expression: str, kind: str) -> list[tuple[str, str, str]]:
    """The matcher, pattern and delimiter of each term that no `not` stands before. Raises BadExpression."""
    if not kind.startswith("compound"):
        return [(kind, expression, ":")]
    words = re.sub(r"(?<!\S)not\s+(\(\s.*?\s\)|\S+)", "", expression).split()
    return [_term(word) for word in words if word not in ("and", "or", "(", ")")]


def _frozen(expression: Any) -> str | tuple[str, ...]:
    return tuple(map(str, expression)) if isinstance(expression, list | tuple) else str(expression)


def _words(expression: str | tuple[str, ...]) -> Sequence[str]:
    return expression.split() if isinstance(expression, str) else expression


def _term(word: str) -> tuple[str, str, str]:
    """The matcher, pattern and delimiter of one word in a compound expression."""
    prefixed = _PREFIXED.fullmatch(word)
    if prefixed is None:
        return "bare", word, ":"
    letter = prefixed[1] or prefixed[3]
    if letter not in _LETTERS:
        raise BadExpression(f"there is no matcher `{letter}@`; choose from {', '.join(f'{x}@' for x in _LETTERS)}")
    return _LETTERS[letter], prefixed[4], prefixed[2] or ":"


@lru_cache(maxsize=65536)  # a top file may name each host of a large fleet
def _compiled(expression: str | tuple[str, ...], kind: str, delimiter: str) -> _Test:
    if kind not in KINDS:
        raise BadExpression(f"there is no matcher `{kind}`{suggestion(kind, KINDS)}")
    if kind.startswith("compound"):
        return _Parser(_words(expression), exact=kind != "compound").whole()
    return _simple(kind, expression if isinstance(expression, str) else ",".join(expression), delimiter)


def _simple(kind: str, pattern: str, delimiter: str) -> _Test:
    if not pattern:
        raise BadExpression(f"the {kind} matcher is given nothing to match")
    if kind in ("bare", "glob"):
        return _names_or_groups(_COMMA_OUTSIDE_BRACKETS.split(pattern) if kind == "bare" else [pattern])
    if kind == "list":
        names = frozenset(name.strip() for name in pattern.split(","))
        return lambda subject: subject.name in names
    if kind == "pcre":
        regex = _regex(pattern)
        return lambda subject: regex.match(subject.name) is not None
    if kind == "nodegroup":
        return partial(_in_nodegroup, pattern)
    return _addresses(pattern) if kind == "ipcidr" else _data_test(kind, pattern, delimiter)


def _names_or_groups(words: list[str]) -> _Test:
    """A group is matched only by its whole name: `web*` is not to give a database in `web-backends` web secrets."""
    exact = frozenset(words)
    globs = re.compile("|".join(translate(word) for word in words if re.search(r"[*?\[]", word)) or "(?!)")
    return lambda subject: (
        subject.name in exact or bool(globs.match(subject.name)) or not exact.isdisjoint(subject.groups)
    )


def _regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    try:
        return re.compile(pattern, flags)
    except re.error as error:
        raise BadExpression(f"`{pattern}` is not a regular expression: {error}") from None


def _addresses(pattern: str) -> _Test:
    from ipaddress import ip_address, ip_network

    try:
        network = ip_network(pattern, strict=False)
    except ValueError:
        raise BadExpression(f"`{pattern}` is not an IP address or network") from None

    def holds(address: Any) -> bool:
        try:
            return ip_address(address) in network
        except ValueError:
            return False

    return lambda subject: any(map(holds, as_list(subject.grains.get(f"ipv{network.version}"))))


def _in_nodegroup(name: str, subject: Subject) -> bool:
    if name in subject.groups or name not in subject.nodegroups:
        return name in subject.groups
    path = (*subject.expanding, name)
    if name in subject.expanding or len(path) > DEEPEST:
        raise BadExpression(f"nodegroups include each other without end: {' -> '.join(path)}")
    return _nodegroup(name, _frozen(subject.nodegroups[name]))(replace(subject, expanding=path))


@lru_cache(maxsize=1024)
def _nodegroup(name: str, definition: str | tuple[str, ...]) -> _Test:
    """A definition with no operator, matcher or `*` lists names, or is a regular expression if it looks like one."""
    words = _words(definition)
    try:
        if any(word in _OPERATORS or "*" in word or _PREFIXED.fullmatch(word) for word in words):
            return _compiled(definition, "compound", ":")
        text = ",".join(words)
        return _simple("pcre" if re.search(r"[(\[{\\?]", text) else "list", text, ":") if words else lambda _: False
    except BadExpression as error:
        raise BadExpression(f"in the nodegroup `{name}`: {error}") from None


def _data_test(kind: str, pattern: str, delimiter: str) -> _Test:
    source, _, manner = kind.partition("_")
    if delimiter not in pattern:
        raise BadExpression(f"the {source} matcher needs KEY{delimiter}VALUE, not `{pattern}`")
    if manner == "pcre":
        _regex(pattern)
    compare: _Compare = {"": _like_glob, "pcre": _like_regex, "exact": _like_text}[manner]
    if source == "grain":
        return lambda subject: _holds(subject.grains, pattern, delimiter, compare)
    return lambda subject: _holds(subject.pillar, pattern, delimiter, compare)


def _like_glob(text: str, pattern: str) -> bool:
    return glob_matches(text.lower(), pattern.lower())


def _like_text(text: str, pattern: str) -> bool:
    return text.lower() == pattern.lower()


def _like_regex(text: str, pattern: str) -> bool:
    try:
        return re.match(pattern, text, re.IGNORECASE) is not None
    except re.error:  # the whole is sound, but this is its tail, cut at a delimiter inside it
        return False


@lru_cache(maxsize=4096)
def _cuts(pattern: str, delimiter: str) -> list[tuple[list[str], str]]:
    parts = pattern.split(delimiter)
    return [(parts[:at], delimiter.join(parts[at:])) for at in range(len(parts) - 1, 0, -1)]


def _holds(data: Any, pattern: str, delimiter: str, compare: _Compare) -> bool:
    """Any delimiter may be the one that parts the key from the value. A key `*` stands for any keys."""
    for keys, rest in _cuts(pattern, delimiter):
        found = _below(data) if keys == ["*"] else [traverse(data, keys, ABSENT)]
        if any(_fits(value, rest, delimiter, compare) for value in found if value is not ABSENT):
            return True
    return False


def _below(data: Mapping[str, Any]) -> Iterator[Any]:
    yield data
    for value in data.values():
        yield from _below(value) if isinstance(value, dict) else [value]


def _fits(value: Any, pattern: str, delimiter: str, compare: _Compare) -> bool:
    if isinstance(value, list | tuple):
        return any(_fits(item, pattern, delimiter, compare) for item in value)
    if not isinstance(value, dict):
        return bool(compare(str(value), pattern))
    has_key = any(pattern in ("*", key) or compare(str(key), pattern) for key in value)
    return has_key or _holds(value, pattern, delimiter, compare)


class _Parser:
    """`not` binds tightest, then `and`, then `or`. As in Salt, `a not b` is `a and not b`."""

    def __init__(self, words: Sequence[str], exact: bool) -> None:
        self._words = list(reversed(words))
        self._exact = exact

    def whole(self) -> _Test:
        test = self._any(0)
        if self._words:
            word = self._words[-1]
            raise BadExpression("a `)` has no `(`" if word == ")" else f"`and` or `or` is missing before `{word}`")
        return test

    def _take(self, word: str) -> bool:
        return self._words[-1:] == [word] and bool(self._words.pop())

    def _any(self, depth: int) -> _Test:
        tests = [self._all(depth)]
        while self._take("or"):
            tests.append(self._all(depth))
        return tests[0] if len(tests) == 1 else lambda subject: any(test(subject) for test in tests)

    def _all(self, depth: int) -> _Test:
        tests = [self._one(depth)]
        while self._take("and") or self._words[-1:] == ["not"]:
            tests.append(self._one(depth))
        return tests[0] if len(tests) == 1 else lambda subject: all(test(subject) for test in tests)

    def _one(self, depth: int) -> _Test:
        if depth > DEEPEST:
            raise BadExpression(f"the expression is nested more than {DEEPEST} levels deep")
        if self._take("not"):
            negated = self._one(depth + 1)
            return lambda subject: not negated(subject)
        if self._take("("):
            inner = self._any(depth + 1)
            if not self._take(")"):
                raise BadExpression("a `(` has no `)`; parentheses need spaces on both sides")
            return inner
        if not self._words or self._words[-1] in _OPERATORS:
            raise BadExpression(f"a term is missing {f'before `{self._words[-1]}`' if self._words else 'at the end'}")
        kind, pattern, delimiter = _term(self._words.pop())
        if kind == "bare" and (pattern.startswith("(") or pattern.endswith(")")):
            raise BadExpression(f"parentheses need spaces on both sides: `{pattern}`")
        return _simple("pillar_exact" if self._exact and kind.startswith("pillar") else kind, pattern, delimiter)
