"""Finds any of many strings in text, in a time that does not grow with their number."""

from collections.abc import Iterable, Iterator

from orchestrator.report.secrecy.forms import SHORTEST

_FEW = 48  # up to here, a search for each is quicker than a look-up at each position


class Needles:
    """Each is at least SHORTEST characters long. A regular expression of thousands would take seconds to compile."""

    def __init__(self) -> None:
        self._all: set[str] = set()
        self._lengths: dict[str, tuple[int, ...]] = {}  # by their first characters
        self.longest = 0

    def add(self, needles: Iterable[str]) -> None:
        for needle in needles:
            self._all.add(needle)
            known = self._lengths.get(needle[:SHORTEST], ())
            if len(needle) not in known:
                self._lengths[needle[:SHORTEST]] = (*known, len(needle))
                self.longest = max(self.longest, len(needle))

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where they are, in order. Those that overlap are joined."""
        joined: list[tuple[int, int]] = []
        for start, end in sorted(self._search(text) if len(self._all) <= _FEW else self._look_up(text)):
            if joined and start < joined[-1][1]:
                joined[-1] = joined[-1][0], max(end, joined[-1][1])
            else:
                joined.append((start, end))
        return joined

    def replace(self, text: str, mask: str) -> str:
        parts, done = [], 0
        for start, end in self.spans(text) if len(text) >= SHORTEST else ():
            parts.append(text[done:start])
            done = end
        return mask.join([*parts, text[done:]])

    def _search(self, text: str) -> Iterator[tuple[int, int]]:
        for needle in [needle for needle in self._all if needle in text]:
            at = text.find(needle)
            while at >= 0:
                yield at, at + len(needle)
                at = text.find(needle, at + len(needle))

    def _look_up(self, text: str) -> Iterator[tuple[int, int]]:
        lengths = self._lengths
        for at in [at for at in range(len(text) - SHORTEST + 1) if text[at : at + SHORTEST] in lengths]:
            for length in lengths[text[at : at + SHORTEST]]:
                if text[at : at + length] in self._all:
                    yield at, min(at + length, len(text))
