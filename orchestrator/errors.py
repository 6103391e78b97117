"""A typed error for each cause. Anything else that is raised is a bug in orch."""

from collections.abc import Iterable
from dataclasses import dataclass


class OrchError(Exception):
    """An expected failure. Its text is shown to the user as it is."""


class UsageError(OrchError):
    """A bad command line, configuration, inventory or bundle. No host is touched."""


class Unreachable(OrchError):
    """No connection, a refused login or sudo, a wrong host key, or no Python."""


class LinkLost(OrchError):
    """The connection ended, or the host broke the protocol."""


class Locked(OrchError):
    """Another apply holds the host's lock, or the host is on hold."""


@dataclass(frozen=True, slots=True)
class Problem:
    """A mistake in a file. `chain` holds the places that included it, nearest first."""

    message: str
    file: str | None = None
    line: int | None = None
    excerpt: str = ""
    chain: tuple[str, ...] = ()

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file or ""

    @property
    def headline(self) -> str:
        return f"{self.place}: {self.message}" if self.file else self.message

    def __str__(self) -> str:
        return "\n".join(filter(None, [self.headline, self.excerpt, *(f"  included from {at}" for at in self.chain)]))


def excerpt(text: str, line: int | None, around: int = 2) -> str:
    """The lines around `line`, numbered, with that one marked."""
    if not line:
        return ""
    first = max(1, line - around)
    lines = text.split("\n", line + around)[first - 1 : line + around]
    while lines and not lines[-1].strip():
        lines.pop()
    rows = (f"  {'>' if at == line else ' '} {at:4} | {row[:200]}".rstrip() for at, row in enumerate(lines, first))
    return "\n".join(rows)


class TreeError(OrchError):
    """The top file, pillar or states did not render or compile."""

    def __init__(self, problems: Problem | Iterable[Problem]) -> None:
        self.problems = (problems,) if isinstance(problems, Problem) else tuple(dict.fromkeys(problems))
        super().__init__(self.problems)

    def __str__(self) -> str:
        shown = [str(problem) for problem in self.problems[:50]]
        return "\n".join(shown + [f"... and {len(self.problems) - 50} more"] * (len(self.problems) > 50))
