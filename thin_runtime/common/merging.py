"""Merging nested mappings, by Salt's strategies.

Only `update` changes an argument. The other results are new at every level that was merged, and share the
rest with their arguments.
"""

from thin_runtime.common.errors import HostError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

STRATEGIES = ("smart", "recurse", "overwrite", "aggregate", "list", "none")


def copied(value: "Any") -> "Any":
    """A deep copy of plain data, several times faster than `copy.deepcopy`."""
    if isinstance(value, dict):
        items = {key: copied(item) for key, item in value.items()}
        # An ordered mapping stays one: YAML output sorts the keys of any other.
        return type(value)(items) if hasattr(value, "move_to_end") else items
    if isinstance(value, list):
        return [copied(item) for item in value]
    return value


def joined(*lists: "list[Any]") -> "list[Any]":
    """Of each list, the items that no earlier one has, in linear time."""
    result: "list[Any]" = []
    present: "set[Any]" = set()
    for items in lists:
        keys = list(map(_hashable, items))
        result += [item for item, key in zip(items, keys) if key not in present]
        present.update(keys)
    return result


def _hashable(value: "Any") -> "Any":
    if isinstance(value, dict):
        return frozenset((key, _hashable(item)) for key, item in value.items())
    if isinstance(value, (list, tuple)):
        return tuple(map(_hashable, value))
    return frozenset(value) if isinstance(value, set) else value


def update(base: "dict[Any, Any]", over: "dict[Any, Any]", merge_lists: bool = False) -> "dict[Any, Any]":
    """Merge `over` into `base` itself, and return `base`."""
    for key, value in over.items():
        below = base.get(key)
        if isinstance(below, dict) and isinstance(value, dict):
            update(below, value, merge_lists)
        elif merge_lists and isinstance(below, list) and isinstance(value, list):
            base[key] = joined(below, value)
        else:
            base[key] = value
    return base


def merged(base: "dict[Any, Any]", over: "dict[Any, Any]", merge_lists: bool = False) -> "dict[Any, Any]":
    """A new mapping: mappings merge at every depth, and any other value in `over` replaces."""
    result = dict(base)
    for key, value in over.items():
        below = result.get(key)
        if isinstance(below, dict) and isinstance(value, dict):
            value = merged(below, value, merge_lists)
        elif merge_lists and isinstance(below, list) and isinstance(value, list):
            value = joined(below, value)
        result[key] = value
    return result


def merge(
    base: "dict[Any, Any]", over: "dict[Any, Any]", strategy: str = "smart", merge_lists: bool = False
) -> "dict[Any, Any]":
    """Merge by one of STRATEGIES."""
    if not (isinstance(base, dict) and isinstance(over, dict)):
        raise HostError(f"only mappings can be merged, not {type(base).__name__} and {type(over).__name__}")
    if strategy in ("smart", "recurse", "none"):
        return merged(base, over, merge_lists and strategy != "none")
    if strategy in ("overwrite", "aggregate"):  # they differ only for the tags of Salt's yamlex renderer
        return {**base, **over}
    if strategy == "list":
        return {key: [value, over[key]] if key in over else value for key, value in base.items()}
    raise HostError(f"there is no merge strategy `{strategy}`; choose from {', '.join(STRATEGIES)}")
