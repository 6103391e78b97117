"""Functions that read the pillar."""

from thin_runtime.common import lookups
from thin_runtime.common.errors import HostError
from thin_runtime.common.lookups import ABSENT, traverse
from thin_runtime.common.merging import copied, joined, update
from thin_runtime.common.registry import PURE, function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.data import HostData


def _pillar(host: "HostData", pillarenv: "str | None") -> "dict[str, Any]":
    """A run has one pillar. To answer from it for another environment would be to give the wrong data."""
    if pillarenv not in (None, host.opts.get("pillarenv") or "base"):
        raise HostError(f"this run cannot read the pillar of `{pillarenv}`; choose that with the option pillarenv")
    return host.pillar


@function("pillar.get", "pillar.fetch", effect=PURE)
def get(
    host: "HostData",
    key: str,
    default: "Any" = ABSENT,
    merge: bool = False,
    merge_nested_lists: "bool | None" = None,
    delimiter: str = ":",
    pillarenv: "str | None" = None,
    saltenv: "str | None" = None,
    unmask: "bool | None" = None,
) -> "Any":
    """The value at a path such as `a:b`, or `default`. With `merge`, a mapping or list is laid over `default`.

    Without a default, a missing key gives an empty string, or an error if `pillar_raise_on_missing` is set.
    The value is no copy: as in Salt, later templates of this host see what a template changes in it.
    """
    value = traverse(_pillar(host, pillarenv), key, ABSENT, delimiter)
    if value is ABSENT:
        if default is ABSENT and host.opts.get("pillar_raise_on_missing"):
            raise HostError(f"the pillar has no key `{key}`")
        return "" if default is ABSENT else copied(default) if merge else default
    if merge and isinstance(default, dict) and isinstance(value, dict):
        lists = host.opts.get("pillar_merge_lists") if merge_nested_lists is None else merge_nested_lists
        return update(copied(default), value, bool(lists))
    if merge and isinstance(default, list) and isinstance(value, list):
        return joined(copied(default), value)
    return value


@function("pillar.item", effect=PURE)
def item(
    host: "HostData",
    *keys: str,
    default: "Any" = "",
    delimiter: str = ":",
    pillarenv: "str | None" = None,
    saltenv: "str | None" = None,
    unmask: "bool | None" = None,
) -> "dict[str, Any]":
    """The value of each of these paths."""
    return {key: traverse(_pillar(host, pillarenv), key, default, delimiter) for key in keys}


@function("pillar.items", "pillar.data", effect=PURE)
def items(
    host: "HostData",
    *keys: str,
    pillar: "dict[str, Any] | None" = None,
    pillarenv: "str | None" = None,
    saltenv: "str | None" = None,
    unmask: "bool | None" = None,
) -> "dict[str, Any]":
    """The whole pillar, with `pillar` laid over it; or only these paths."""
    if keys:
        return item(host, *keys, pillarenv=pillarenv)
    return update(copied(_pillar(host, pillarenv)), pillar or {})


@function("pillar.raw", effect=PURE)
def raw(host: "HostData", key: "str | None" = None, unmask: "bool | None" = None) -> "Any":
    """The whole pillar, or one of its top-level keys."""
    return copied(host.pillar.get(key, {}) if key else host.pillar)


@function("pillar.ls", effect=PURE)
def ls(host: "HostData") -> "list[str]":
    """The top-level keys."""
    return list(host.pillar)


@function("pillar.keys", effect=PURE)
def keys(host: "HostData", key: str, delimiter: str = ":") -> "list[str]":
    """The keys of the mapping at a path."""
    value = traverse(host.pillar, key, None, delimiter)
    if not isinstance(value, dict):
        raise HostError(f"the pillar has no mapping at `{key}`")
    return list(value)


@function("pillar.obfuscate", effect=PURE)
def obfuscate(host: "HostData", *keys: str) -> "Any":
    """As `pillar.items`, with each value replaced by the name of its type."""
    return _types_of(items(host, *keys))


def _types_of(value: "Any") -> "Any":
    if isinstance(value, dict):
        return {key: _types_of(inner) for key, inner in value.items()}
    return [_types_of(inner) for inner in value] if isinstance(value, list) else f"<{type(value).__name__}>"


@function("pillar.filter_by", effect=PURE)
def filter_by(
    host: "HostData",
    lookup_dict: "dict[Any, Any]",
    pillar: str,
    merge: "dict[Any, Any] | None" = None,
    default: "Any" = "default",
    base: "Any" = None,
) -> "Any":
    """As `grains.filter_by`, by the pillar's value at the path `pillar`."""
    return lookups.filter_by(lookup_dict, traverse(host.pillar, pillar, []), merge, default, base)
