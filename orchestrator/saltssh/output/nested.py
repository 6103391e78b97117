"""`--out nested`."""

from collections.abc import Iterator
from typing import Any

from orchestrator.saltssh.output.colors import CYAN, GREEN, YELLOW, Ink

RULE = "-" * 10


def nested(value: Any, ink: Ink, indent: int = 0, bullet: str = "") -> Iterator[str]:
    margin = " " * indent
    if isinstance(value, dict):
        if indent:
            yield margin + ink(CYAN, RULE)
        for key in sorted(value, key=lambda key: (0, key, "") if isinstance(key, int) else (1, 0, str(key))):
            yield f"{margin}{ink(CYAN, key)}:"
            yield from nested(value[key], ink, indent + 4)
    elif isinstance(value, list):
        for item in value:
            if isinstance(item, dict | list):
                yield margin + ink(GREEN, "|_")
                yield from nested(item, ink, indent + 2)
            else:
                yield from nested(item, ink, indent, "- ")
    elif isinstance(value, str):
        for number, line in enumerate(value.splitlines()):
            yield margin + ink(GREEN, (" " * len(bullet) if number else bullet) + line)
    else:
        yield margin + ink(YELLOW, f"{bullet}{value}")
