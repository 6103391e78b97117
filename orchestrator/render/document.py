"""Rendered data, and the way back from any part of it to a line in its source."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from orchestrator.errors import Problem, excerpt
from orchestrator.yaml_io import Path


@dataclass(frozen=True, slots=True, eq=False)
class Document:
    """`line_of` gives the source line of the key or item at a path. It is costly, and only for messages."""

    file: str
    source: str
    data: Any
    line_of: Callable[[Path], int | None]


@dataclass(frozen=True, slots=True)
class Origin:
    """Where something was declared, and the include or top-file entry that brought in its file."""

    document: Document
    path: Path = ()
    parent: "Origin | None" = None

    def at(self, *path: str | int) -> "Origin":
        return Origin(self.document, self.path + path, self.parent)

    @property
    def place(self) -> str:
        return Problem("", self.document.file, self.document.line_of(self.path)).place

    @property
    def chain(self) -> tuple[str, ...]:
        """This place, and those that included it."""
        places: list[str] = []
        origin: Origin | None = self
        while origin is not None and len(places) < 20:
            places.append(origin.place)
            origin = origin.parent
        return tuple(places)

    def problem(self, message: str) -> Problem:
        line = self.document.line_of(self.path)
        chain = self.parent.chain if self.parent else ()
        return Problem(message, self.document.file, line, excerpt(self.document.source, line), chain)
