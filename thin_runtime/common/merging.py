"""Merging nested mappings."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def merged(base: "dict[Any, Any]", over: "dict[Any, Any]") -> "dict[Any, Any]":
    """A new mapping: mappings merge at every depth, and any other value in `over` replaces."""
    result = dict(base)
    for key, value in over.items():
        below = result.get(key)
        result[key] = merged(below, value) if isinstance(below, dict) and isinstance(value, dict) else value
    return result
