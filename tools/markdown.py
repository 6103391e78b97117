"""The little Markdown that the reference pages need."""

import re
from collections.abc import Iterable, Sequence

_NOTICE = "<!-- Written by `make generated`. Change the code, not this file. -->"


def code(words: Iterable[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def prose(text: str) -> str:
    """Outside code, `*` and `<` are meant as they stand."""
    return re.sub(r"(`[^`]*`)|([*<])", lambda found: found[1] or f"\\{found[2]}", text)


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Nothing, if there are no rows."""
    lines = [[cell.replace("|", "\\|").replace("\n", " ") for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [heads, ["---"] * len(heads), *lines]) if lines else ""


def page(title: str, parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, [f"# {title}", _NOTICE, *parts])) + "\n"
