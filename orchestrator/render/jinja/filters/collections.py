"""Filters for lists and mappings."""

import itertools
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from orchestrator.render.jinja.filters.formats import passing_undefined
from orchestrator.render.jinja.filters.text import to_num
from thin_runtime.common.errors import HostError
from thin_runtime.common.lookups import traverse
from thin_runtime.common.text import to_bytes


class _Members:
    """A set that also takes lists and mappings, which alone are searched one by one."""

    def __init__(self, values: Iterable[Any] = ()) -> None:
        self._hashable: set[Any] = set()
        self._others: list[Any] = []
        for value in values:
            self.add(value)

    def add(self, value: Any) -> None:
        try:
            self._hashable.add(value)
        except TypeError:
            self._others.append(value)

    def __contains__(self, value: Any) -> bool:
        try:
            return value in self._hashable
        except TypeError:
            return value in self._others


def unique(values: Iterable[Any]) -> list[Any]:
    seen, kept = _Members(), []
    for value in values:
        if value not in seen:
            seen.add(value)
            kept.append(value)
    return kept


def _chosen(values: Iterable[Any], others: Iterable[Any], inside: bool) -> list[Any]:
    members = others if isinstance(others, str) else _Members(others)
    return [value for value in values if (value in members) is inside]


def union(one: Any, other: Any) -> list[Any]:
    return unique([*one, *other])


def intersect(one: Any, other: Any) -> list[Any]:
    return unique(_chosen(one, other, True))


def difference(one: Any, other: Any) -> list[Any]:
    return unique(_chosen(one, other, False))


def symmetric_difference(one: Any, other: Any) -> list[Any]:
    one, other = list(one), list(other)
    return difference(one, other) + difference(other, one)


def avg(values: Any) -> float:
    numbers = list(values) if is_iter(values) else [float(values)]
    return float(sum(numbers) / len(numbers))


def is_list(value: Any) -> bool:
    return isinstance(value, list)


def is_iter(value: Any) -> bool:
    try:
        iter(value)
    except TypeError:
        return False
    return not isinstance(value, str)


def flatten(data: Iterable[Any], levels: int | None = None, preserve_nulls: bool = False) -> list[Any]:
    flat = []
    for item in data:
        if is_iter(item) and (levels is None or levels > 0):
            flat += flatten(item, None if levels is None else levels - 1, preserve_nulls)
        elif preserve_nulls or item not in (None, "None", "null"):
            flat.append(item)
    return flat


def exactly_n_true(values: Iterable[Any], amount: int = 1) -> bool:
    return sum(map(bool, values)) == amount


def compare_dicts(old: dict[Any, Any], new: dict[Any, Any]) -> dict[Any, Any]:
    keys = (key for key in {**old, **new} if key not in old or key not in new or old[key] != new[key])
    return {key: {"old": old.get(key, ""), "new": new.get(key, "")} for key in keys}


def compare_lists(old: list[Any], new: list[Any]) -> dict[str, list[Any]]:
    both = {"new": _chosen(new, old, False), "old": _chosen(old, new, False)}
    return {key: items for key, items in both.items() if items}


def _encoded(value: Any) -> Any:
    if isinstance(value, dict):
        return {_encoded(key): _encoded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_encoded(item) for item in value]
    return to_bytes(value) if isinstance(value, str) else value


def mysql_to_dict(data: Iterable[str], key: str) -> dict[Any, Any]:
    table = [[cell.strip() for cell in line.split("|")[1:-1]] for line in data if line and not line.startswith("+")]
    rows = [dict(zip(table[0], map(to_num, cells), strict=False)) for cells in table[1:]]
    return {row[key]: row for row in rows}


def to_entries(data: Any) -> list[dict[str, Any]]:
    if not isinstance(data, dict | list):
        raise HostError("`to_entries` takes a mapping or a list")
    return [
        {"key": key, "value": value} for key, value in (data.items() if isinstance(data, dict) else enumerate(data))
    ]


def from_entries(entries: Iterable[dict[str, Any]]) -> dict[Any, Any]:
    lowered = ({name.lower(): value for name, value in entry.items()} for entry in entries)
    return {key: entry.get("value") for entry in lowered if (key := entry.get("key") or entry.get("name"))}


def _at_path(method: str) -> Callable[..., Any]:
    """A filter that sets the value at a path, or calls a method of what is there. It makes what is missing."""

    def change(data: dict[str, Any], keys: str, value: Any, delimiter: str = ":", ordered_dict: bool = False) -> Any:
        mapping = OrderedDict if ordered_dict else dict
        *above, last = keys.split(delimiter)
        holder = data
        for key in above:
            if not isinstance(holder.get(key), dict):
                holder[key] = mapping()
            holder = holder[key]
        if method == "set":
            holder[last] = value
            return data
        if holder.get(last) is None:
            holder[last] = mapping() if method == "update" else []
        if not hasattr(holder[last], method):
            raise HostError(f"cannot {method} at `{keys}`, which holds a value of type {type(holder[last]).__name__}")
        getattr(holder[last], method)(value)
        return data

    return change


def _stepwise(make: Callable[..., Iterable[Any]]) -> Callable[..., Any]:
    """Through a generator, since the limits cannot stop a loop that runs wholly in C."""

    def steps(*args: Any, **kwargs: Any) -> Iterator[Any]:
        return (item for item in make(*args, **kwargs))

    return passing_undefined(steps)


_ITERTOOLS = ("combinations", "combinations_with_replacement", "compress", "permutations", "product", "zip_longest")

FILTERS: dict[str, Callable[..., Any]] = {
    "avg": avg,
    "compare_dicts": compare_dicts,
    "compare_lists": compare_lists,
    "difference": difference,
    "exactly_n_true": exactly_n_true,
    "exactly_one_true": exactly_n_true,
    "flatten": flatten,
    "from_entries": from_entries,
    "intersect": intersect,
    "is_iter": is_iter,
    "is_list": is_list,
    "mysql_to_dict": mysql_to_dict,
    "max": lambda values: max(values),
    "min": lambda values: min(values),
    "sequence": lambda value: value if isinstance(value, list | tuple | set | dict) else [value],
    "sorted_ignorecase": lambda texts: sorted(texts, key=str.lower),
    "substring_in_list": lambda part, texts: any(part in text for text in texts),
    "symmetric_difference": symmetric_difference,
    "to_entries": to_entries,
    "traverse": lambda data, key, default=None, delimiter=":": traverse(data, key, default, delimiter),
    "union": union,
    "unique": unique,
    "zip": _stepwise(zip),
    **{name: _stepwise(getattr(itertools, name)) for name in _ITERTOOLS},
    **{f"{method}_dict_key_value": _at_path(method) for method in ("set", "update", "append", "extend")},
    **{f"json_{verb}_{kind}": _encoded for verb in ("encode", "decode") for kind in ("dict", "list")},
}
