"""Judges an argument's value by the annotation of its parameter."""

import ast
from functools import cache
from typing import Any

from orchestrator.check.findings import Severity

_WORDS = {
    "bool": "true or false",
    "int": "a number",
    "float": "a number",
    "str": "text",
    "list": "a list",
    "dict": "a mapping",
}
# Most states make text of any value. What these would make of a list or mapping names nothing.
_NAMING = frozenset(
    {"user", "owner", "group", "runas", "uid", "gid", "mode", "dir_mode", "file_mode", "cwd", "target", "template"}
)


@cache
def _choices(annotation: str) -> dict[str, str]:
    """Each kind that the annotation allows, and for a list the annotation of its items."""
    found, pending = {}, [ast.parse(annotation, mode="eval").body]
    for node in pending:
        if isinstance(node, ast.BinOp):
            pending += [node.left, node.right]
        elif isinstance(node, ast.Subscript):
            found[ast.unparse(node.value)] = ast.unparse(node.slice)
        else:
            found[ast.unparse(node)] = "Any"
    return found


def annotation_text(annotation: Any) -> str:
    return getattr(annotation, "__name__", str(annotation))


def _kind(value: Any) -> str:
    return next((kind.__name__ for kind in (bool, int, float, str, list, dict) if isinstance(value, kind)), "Any")


def _is_number(text: str) -> bool:
    return text.strip().lstrip("+-").replace(".", "", 1).isdecimal()


def _fits(value: Any, choices: dict[str, str]) -> bool:
    """Numbers and text stand for each other where they can, as formulas have it. Nothing means the default."""
    kind = _kind(value)
    if kind in choices or "Any" in (kind, *choices) or value in ("", [], {}) or choices.keys() == {"None"}:
        return True
    if kind in ("int", "float"):
        return bool(choices.keys() & {"str", "int", "float"}) or (value in (0, 1) and "bool" in choices)
    if kind == "str":
        return value.startswith("__slot__:") or (_is_number(value) and bool(choices.keys() & {"int", "float"}))
    return value is False and "None" in choices


def _fails(key: str, value: Any, choices: dict[str, str]) -> bool:
    allowed, kind = choices.keys() - {"None"}, _kind(value)
    if allowed == {"dict"}:
        return not isinstance(value, list) or key in ("context", "defaults")
    if allowed <= {"int", "float"}:
        return kind != "bool"
    return key in _NAMING and kind in ("list", "dict")


def mismatch(key: str, value: Any, annotation: Any) -> tuple[Severity, str] | None:
    """An error only where the state would surely fail."""
    choices = _choices(annotation_text(annotation))
    if isinstance(value, list) and "list" in choices:
        inner = _choices(choices["list"])
        odd = next((item for item in value if not _fits(item, inner)), None)
        return None if odd is None else ("warning", f"each item of `{key}` {_wanted(odd, inner)}")
    if _fits(value, choices):
        return None
    return "error" if _fails(key, value, choices) else "warning", f"`{key}` {_wanted(value, choices)}"


def _wanted(value: Any, choices: dict[str, str]) -> str:
    """The value is not quoted: it may be a secret."""
    kind, advice = _kind(value), ""
    if kind == "bool" and "str" in choices:
        advice = "; YAML reads yes, no, on and off as true or false, so put it in quotes"
    elif kind == "str" and "bool" in choices:
        advice = "; any text counts as true, so write it without quotes"
    elif "list" in choices and kind != "list":
        advice = "; start each item with `- `"
    elif "dict" in choices and kind == "list":
        advice = "; write its keys without `- `"
    wanted = ", or ".join(dict.fromkeys(words for each, words in _WORDS.items() if each in choices))
    return f"must be {wanted}, not {_WORDS[kind]}{advice}"
