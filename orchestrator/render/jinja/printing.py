"""What `{{ value }}` gives. A mapping is printed so that YAML reads it back."""

from typing import Any

from orchestrator.render.dumping import UNLIMITED_WIDTH, print_yaml
from orchestrator.render.plain import is_undefined

_COLLECTIONS = (dict, list, tuple, set)


def printed(value: Any) -> str:
    if isinstance(value, str):
        return value
    return _shown(value) if isinstance(value, _COLLECTIONS) else str(value)


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join([f"{_shown(key)}: {_shown_in_mapping(item)}" for key, item in value.items()]) + "}"
    if isinstance(value, list):
        return "[" + ", ".join([_shown(item) for item in value]) + "]"
    if isinstance(value, tuple):
        return "(" + ", ".join([_shown(item) for item in value]) + "," * (len(value) == 1) + ")"
    if isinstance(value, str):
        return str.__repr__(value)
    return repr(str(value) if is_undefined(value) else value)


def _shown_in_mapping(value: Any) -> str:
    if isinstance(value, str) and ("\n" in value or "\t" in value or "\r" in value):
        return print_yaml(value, default_style='"', width=UNLIMITED_WIDTH)
    return _shown(value)
