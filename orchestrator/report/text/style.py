"""Colours, and small pieces of wording. Escape codes are written directly: rich takes longer to load than a run."""

import os
import re
from dataclasses import dataclass

from orchestrator.report.outlet import Outlet

# Terminal colours, by what they mark.
_CODES = {
    **dict.fromkeys(("failed", "invalid", "unreachable", "unknown"), "1;31"),
    **dict.fromkeys(("locked", "skipped", "warning"), "35"),
    **dict.fromkeys(("changed", "pending"), "33"),
    **dict.fromkeys(("ok", "unchanged", "+"), "32"),
    "-": "31",
    "@": "36",
    "name": "1",
    "aside": "2",
}


@dataclass(frozen=True, slots=True)
class Paint:
    enabled: bool = False

    @classmethod
    def of(cls, outlet: Outlet, choice: str = "auto") -> "Paint":
        return cls(choice == "always" or (choice == "auto" and outlet.is_terminal and not os.environ.get("NO_COLOR")))

    def __call__(self, role: str, text: str) -> str:
        return f"\x1b[{_CODES[role]}m{text}\x1b[0m" if self.enabled and text else text

    def diff(self, text: str) -> str:
        if not self.enabled:
            return text
        return "\n".join(self(line[0], line) if line.startswith(("+", "-", "@")) else line for line in text.split("\n"))


def unpainted(text: str) -> str:
    return re.sub("\x1b\\[[0-9;]*m", "", text)


def indented(text: str, by: str = "  ") -> str:
    """Hosts' lines never start at the margin, where they could pass for the report's own."""
    return by + text.replace("\n", f"\n{by}")


def duration(milliseconds: float) -> str:
    if milliseconds < 1000:
        return f"{milliseconds:.0f} ms"
    if milliseconds < 120_000:
        return f"{milliseconds / 1000:.1f} s"
    return f"{milliseconds // 60_000:.0f} min {milliseconds % 60_000 // 1000:.0f} s"
