"""Reaching into nested data by a path such as `a:b:0`."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.merging import copied, update

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ABSENT: "Any" = object()  # a default that no data can hold

_YAML_WORDS = {"true": True, "false": False, "yes": True, "no": False, "on": True, "off": False, "null": None}


def traverse(data: "Any", path: "Any", default: "Any" = None, delimiter: str = ":") -> "Any":
    """`path` may also be a list of keys. In a list, a key finds the first mapping that has it, or else an index."""
    keys = path.split(delimiter) if isinstance(path, str) else path if isinstance(path, (list, tuple)) else [path]
    for key in keys:
        data = _child(data, key)
        if data is ABSENT:
            return default
    return data


def _child(data: "Any", key: "Any") -> "Any":
    if isinstance(data, dict):
        found = data.get(key, ABSENT)
        return data.get(_typed(key), ABSENT) if found is ABSENT else found
    if not isinstance(data, (list, tuple)):
        return ABSENT
    typed = _typed(key)
    index = typed if type(typed) is int else None
    wanted = key if index is None else index
    for item in data:
        if isinstance(item, dict) and wanted in item:
            return item[wanted]
    return data[index] if index is not None and -len(data) <= index < len(data) else ABSENT


def _typed(key: "Any") -> "Any":
    """The number or truth value that YAML would have made of a key."""
    if not isinstance(key, str):
        return key
    digits = key[1:] if key.startswith("-") else key
    if digits.isdecimal():
        return int(key)
    return float(key) if digits.replace(".", "", 1).isdecimal() else _YAML_WORDS.get(key.lower(), key)


def glob_matches(text: str, pattern: str) -> bool:
    """`fnmatch` is imported only for a real pattern: it brings in `re`."""
    if "*" not in pattern and "?" not in pattern and "[" not in pattern:
        return text == pattern
    from fnmatch import fnmatchcase

    return fnmatchcase(text, pattern)


def filter_by(table: "Any", value: "Any", merge: "Any", default: "Any", base: "Any") -> "Any":
    """The entry whose key is a glob for `value` (or for one of its items), between `base` and `merge`."""
    if not isinstance(table, dict):
        raise HostError(f"filter_by needs a mapping to choose from, not {type(table).__name__}")
    candidates = (
        next((entry for key, entry in table.items() if glob_matches(str(item), str(key))), None)
        for item in (value if isinstance(value, list) else [value])
    )
    chosen = next((entry for entry in candidates if entry is not None), table.get(default))
    return layered(table.get(base) if base else None, chosen, merge)


def layered(base: "Any", chosen: "Any", merge: "Any") -> "Any":
    """As in Salt, `merge` changes `chosen` itself when there is no base: some map files rely on that."""
    if chosen is None:
        chosen = base
    elif isinstance(base, dict):
        if not isinstance(chosen, dict):
            raise HostError("filter_by: the base is a mapping, so the chosen entry must be one too")
        chosen = update(copied(base), chosen)
    if not merge:
        return chosen
    if not isinstance(merge, dict) or not (chosen is None or isinstance(chosen, dict)):
        raise HostError("filter_by: `merge` and the chosen entry must both be mappings")
    return merge if chosen is None else update(chosen, copied(merge))
