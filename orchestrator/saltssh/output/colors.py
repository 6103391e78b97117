"""Salt's colours."""

from dataclasses import dataclass

from orchestrator.report.printable import printable

RED, GREEN, CYAN, LIGHT_RED, YELLOW = "0;31", "0;32", "0;36", "0;1;31", "0;1;33"


@dataclass(frozen=True, slots=True)
class Ink:
    """All text goes through here, so the only escape codes in the output are orch's own."""

    colored: bool

    def __call__(self, color: str, value: object) -> str:
        text = printable(str(value))
        return f"\x1b[{color}m{text}\x1b[0;0m" if self.colored else text
