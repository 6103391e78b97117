"""Many host names in few characters: `web[01-40],db1`."""

import re
from collections.abc import Iterable

from orchestrator.report.printable import one_line

_NUMBER = re.compile(r"([0-9]{1,18})")


def folded(names: Iterable[str], width: int | None = None) -> str:
    """With `width`, what does not fit is left out and marked."""
    families: dict[tuple[str, ...], list[list[str]]] = {}
    for name in names:
        parts = _NUMBER.split(name)
        families.setdefault(tuple(parts[::2]), []).append(parts)
    text = one_line(",".join(pattern for family in families.values() for pattern in _patterns(family)))
    if width is None or len(text) <= width:
        return text
    return f"{text[:width].rpartition(',')[0] or text[:width]},..."


def _patterns(family: list[list[str]]) -> list[str]:
    """Names that differ only in their numbers are folded on the number that gives the fewest patterns."""
    if len(family) == 1 or len(family[0]) == 1:
        return ["".join(parts) for parts in family]
    around = min((_around(family, at) for at in range(len(family[0]) - 2, 0, -2)), key=len)
    return [
        f"{before}{numbers[0]}{after}" if len(numbers) == 1 else f"{before}[{_ranges(numbers)}]{after}"
        for (before, after), numbers in around.items()
    ]


def _around(family: list[list[str]], at: int) -> dict[tuple[str, str], list[str]]:
    around: dict[tuple[str, str], list[str]] = {}
    for parts in family:
        around.setdefault(("".join(parts[:at]), "".join(parts[at + 1 :])), []).append(parts[at])
    return around


def _ranges(numbers: list[str]) -> str:
    spans: list[list[str]] = []
    for number in sorted(numbers, key=lambda number: (len(number), number)):
        if spans and number == str(int(spans[-1][1]) + 1).zfill(len(spans[-1][0])):
            spans[-1][1] = number
        else:
            spans.append([number, number])
    return ",".join(first if first == last else f"{first}-{last}" for first, last in spans)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
