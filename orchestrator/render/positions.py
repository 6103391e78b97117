"""The way back from rendered text to the lines of the templates that made it.

Templates yield their literal text as objects that know their place, so nothing is worked out until a message needs it.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from orchestrator.errors import Problem, excerpt

LONGEST_CHAIN = 20


@dataclass(frozen=True, slots=True)
class Source:
    """`file` is the name in messages. Only a `storable` source may have its compiled form written to disk."""

    file: str
    text: str
    storable: bool = False


@dataclass(frozen=True, slots=True)
class Place:
    source: Source
    line: int | None

    def __str__(self) -> str:
        return Problem("", self.source.file, self.line).place


def problem_at(message: str, places: Sequence[Place]) -> Problem:
    """`places` leads from the outermost file to where the mistake is."""
    *outer, place = places
    chain = tuple(dict.fromkeys(str(each) for each in reversed(outer) if each != place))
    return Problem(
        message, place.source.file, place.line, excerpt(place.source.text, place.line), chain[:LONGEST_CHAIN]
    )


class Literal(str):
    """Text as it stands in a template. An empty one marks the place of the expression that follows it."""

    __slots__ = ("line", "source")
    line: int
    source: Source

    def __new__(cls, text: str, source: Source, line: int) -> "Literal":
        literal = super().__new__(cls, text)
        literal.source, literal.line = source, line
        return literal


class Joined(str):
    """The text of a macro or block, with the pieces that it was made of."""

    __slots__ = ("_pieces",)  # private, so that the sandbox hides it
    _pieces: Sequence[str]


def joined(pieces: Sequence[str]) -> Joined:
    text = Joined("".join(pieces))
    text._pieces = pieces
    return text


class Rendered:
    """The text that `source` gave."""

    def __init__(self, source: Source, pieces: Sequence[str]) -> None:
        self.source = source
        self.text = "".join(pieces)
        self._pieces = pieces

    @classmethod
    def unchanged(cls, source: Source) -> "Rendered":
        return cls(source, [Literal(source.text, source, 1)])

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    @cached_property
    def _map(self) -> "_Map":
        return _Map(self._pieces)

    def line(self, number: int) -> str:
        starts = self._line_starts
        return self.text[starts[number - 1] : starts[number] - 1] if 0 < number < len(starts) else ""

    def _makers(self, number: int | None) -> Iterator[Place]:
        if not number:
            return iter(())
        line = self.line(number)
        start = self._line_starts[min(number, len(self._line_starts)) - 1] + len(line) - len(line.lstrip())
        return self._map.places(min(start, len(self.text) - 1), self.source)

    def source_line(self, number: int | None) -> int | None:
        """The line of this source that made a line of the text, itself or through an include or macro."""
        return next((place.line for place in self._makers(number) if place.source == self.source), None)

    def places(self, number: int | None) -> list[Place]:
        """What made a line of the text: a place in this source, then those in the files and macros that it used."""
        return list(self._makers(number)) or [Place(self.source, None)]

    def problem(self, message: str, number: int | None) -> Problem:
        """A mistake in a line of the text. That line is quoted too if the source does not show it."""
        places = self.places(number)
        line = self.line(number or 0).strip()
        if len(line) <= 200 and line not in places[-1].source.text:  # never cut: half a secret would not be masked
            message += f"\n  rendered as: {line}"
        return problem_at(message, places)


class _Map:
    def __init__(self, pieces: Sequence[str]) -> None:
        self._pieces = pieces
        self._starts = [0, *accumulate(map(len, pieces))]
        self._literals: dict[Source | None, list[int]] = {None: []}  # where those of each file are; None for all
        for index, piece in enumerate(pieces):
            if isinstance(piece, Literal):
                self._literals[None].append(index)
                self._literals.setdefault(piece.source, []).append(index)

    def places(self, offset: int, outermost: Source | None) -> Iterator[Place]:
        index = bisect_right(self._starts, offset) - 1
        if not 0 <= index < len(self._pieces):
            return
        yield from filter(None, (self._last_literal(source, index, offset) for source in (outermost, None)))
        piece = self._pieces[index]
        if isinstance(piece, Joined):
            yield from _Map(piece._pieces).places(offset - self._starts[index], None)

    def _last_literal(self, source: Source | None, index: int, offset: int) -> Place | None:
        indexes = self._literals.get(source, [])
        at = bisect_right(indexes, index) - 1
        piece = self._pieces[indexes[at]] if at >= 0 else None
        if not isinstance(piece, Literal):
            return None
        return Place(piece.source, piece.line + piece.count("\n", 0, offset - self._starts[indexes[at]]))
