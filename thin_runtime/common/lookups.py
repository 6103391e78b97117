"""Reaching into nested data by a path such as `a:b:0`."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ABSENT = object()


def traverse(data: "Any", path: "Any", default: "Any" = None, delimiter: str = ":") -> "Any":
    for key in path.split(delimiter) if isinstance(path, str) else [path]:
        data = _child(data, key)
        if data is _ABSENT:
            return default
    return data


def _child(data: "Any", key: "Any") -> "Any":
    number = int(key) if str(key).lstrip("-").isdecimal() else None
    if isinstance(data, dict):
        found = data.get(key, _ABSENT)
        return data.get(number, _ABSENT) if found is _ABSENT and number is not None else found
    if not isinstance(data, (list, tuple)):
        return _ABSENT
    for item in data:
        if isinstance(item, dict) and (key if number is None else number) in item:
            return item[key if number is None else number]
    return data[number] if number is not None and -len(data) <= number < len(data) else _ABSENT
