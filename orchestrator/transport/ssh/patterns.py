"""OpenSSH's patterns: `*`, `?`, and `!` to negate."""

from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase


def matches(name: str, patterns: Iterable[str]) -> bool:
    """Some pattern fits, and no negated one does."""
    found = False
    for pattern in patterns:
        if pattern.startswith("!"):
            if _fits(name, pattern[1:]):
                return False
        elif not found:
            found = _fits(name, pattern)
    return found


def _fits(name: str, pattern: str) -> bool:
    if "*" not in pattern and "?" not in pattern:
        return name == pattern
    return fnmatchcase(name, pattern.replace("[", "[[]"))


class PatternIndex:
    """Narrows many lists of patterns to the few that may match a name, by the patterns' literal starts and ends."""

    def __init__(self) -> None:
        self._by_text: defaultdict[str, list[int]] = defaultdict(list)

    def add(self, patterns: Iterable[str], number: int) -> None:
        for pattern in patterns:
            if not pattern.startswith("!"):
                start, *rest = pattern.replace("?", "*").split("*")
                key = start if not rest else f"{start}*" if len(start) >= len(rest[-1]) else f"*{rest[-1]}"
                self._by_text[key].append(number)

    def candidates(self, name: str) -> set[int]:
        cuts = range(len(name) + 1)
        keys = [name, *(f"{name[:cut]}*" for cut in cuts), *(f"*{name[cut:]}" for cut in cuts)]
        return {number for key in self._by_text.keys() & keys for number in self._by_text[key]}
