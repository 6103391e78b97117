"""Data laid out like YAML, with its text made printable."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from orchestrator.report.printable import one_line, printable, program_output
from orchestrator.report.text.style import Paint, indented

# Text that would read as another type, or whose ends would not be seen.
_MISLEADING = re.compile(r"|\s.*|.*\s|true|false|null|\[\]|\{\}|\||-?\d+(\.\d+)?", re.DOTALL)
_DEEPEST = 100
_MOST_DIFFED_LINES = 5000  # difflib's time can grow with the square


def laid_out(value: Any, paint: Paint) -> str:
    if isinstance(value, str | bytes) and value:
        return program_output(value)
    return "\n".join(_lines(value, paint, "")) if is_nested(value) else _scalar(value)


def is_nested(value: Any) -> bool:
    return isinstance(value, Mapping | list | tuple) and bool(value)


def _scalar(value: Any) -> str:
    if isinstance(value, str):
        return one_line(json.dumps(value, ensure_ascii=False) if _MISLEADING.fullmatch(value) else value)
    return json.dumps(value) if value is None or isinstance(value, bool) else one_line(value)


def _lines(value: Any, paint: Paint, margin: str) -> Iterator[str]:
    inner, is_mapping = f"{margin}  ", isinstance(value, Mapping)
    if len(margin) > 2 * _DEEPEST:
        yield f"{margin}(nested too deeply)"
        return
    for key, item in value.items() if is_mapping else enumerate(value):
        lead = f"{margin}{one_line(key)}:" if is_mapping else f"{margin}-"
        if is_nested(item):
            lines = _lines(item, paint, inner)
            yield lead if is_mapping else lead + next(lines)[len(lead) :]
            yield from lines
        elif isinstance(item, str) and "\n" in item.rstrip("\n"):
            yield f"{lead} |"
            yield indented(diff_text(item, paint) if key == "diff" else program_output(item), inner)
        else:
            yield f"{lead} {_scalar(item)}"


def diff_text(diff: str, paint: Paint) -> str:
    """Every control character is shown, since it may be the change. Headers that name no file are left out."""
    return paint.diff(printable(re.sub(r"\A--- ?\n\+\+\+ ?\n", "", diff).removesuffix("\n")))


def lines_diff(before: str, after: str) -> str:
    """Empty if they are equal, or too long to compare."""
    import difflib

    old, new = (text.split("\n") if text else [] for text in (before, after))
    if max(len(old), len(new)) > _MOST_DIFFED_LINES:
        return ""
    return "\n".join(list(difflib.unified_diff(old, new, lineterm="", n=2))[2:])
