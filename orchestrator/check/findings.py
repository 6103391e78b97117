"""What a check reports."""

from dataclasses import dataclass
from typing import Literal

from orchestrator.errors import Problem

# An error would stop an apply or surely fail a state. A note is what could not be judged without a host.
Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


@dataclass(frozen=True, slots=True)
class Finding:
    """`only_on` names the hosts or platforms that have it, unless all do.

    `rendering` is the file whose rendering this stopped, which may have imported the one with the mistake. If that
    is a state's template, `given_by` is the state's file. `doubt` says why a real host may not have the mistake.
    """

    severity: Severity
    problem: Problem
    rendering: str | None = None
    given_by: str | None = None
    doubt: str = ""
    only_on: tuple[str, ...] = ()

    @property
    def place(self) -> tuple[str, int]:
        return self.problem.file or "", self.problem.line or 0

    @property
    def key(self) -> tuple[str, int, str]:
        """Equal for one mistake, however its file was reached."""
        return *self.place, self.problem.message.partition("\n  rendered as: ")[0]


@dataclass(frozen=True, slots=True)
class Verdict:
    """Its texts are masked already. `states` counts each declared state once."""

    findings: tuple[Finding, ...]
    hosts: tuple[str, ...]
    platforms: tuple[str, ...]
    files: int
    states: int

    def count(self, severity: Severity) -> int:
        return sum(finding.severity == severity for finding in self.findings)
