"""From whatever a template made to the plain data that can be sent to a host."""

from collections.abc import Iterable, Mapping
from typing import Any

DEEPEST = 100
_SCALARS = frozenset({str, int, float, bool, bytes, type(None)})


def plain(value: Any, depth: int = 0) -> Any:
    """A copy made of dicts, lists and scalars alone. Raises ValueError, or Jinja's error for an undefined value."""
    if type(value) in _SCALARS:
        return value
    if depth > DEEPEST:
        raise ValueError(f"the data nests more than {DEEPEST} levels deep, or contains itself")
    if isinstance(value, Mapping):
        return {_key(key): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, str) or is_undefined(value):
        return str.__str__(str(value))
    if isinstance(value, bytes | bytearray):
        return bytes(value)
    if isinstance(value, Iterable):
        items = [plain(item, depth + 1) for item in value]
        return sorted(items, key=repr) if isinstance(value, set | frozenset) else items
    if callable(value):
        raise ValueError("a function stands where a value must; is a pair of brackets missing?")
    return int(value) if isinstance(value, int) else str(value)


def _key(key: Any) -> Any:
    return key if type(key) in _SCALARS else str(key)


def is_undefined(value: Any) -> bool:
    """Without importing Jinja, which many runs never need."""
    return hasattr(type(value), "_fail_with_undefined_error")
