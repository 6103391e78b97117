"""Functions that look for a setting in the options, the grains and the pillar."""

from thin_runtime.common import merging
from thin_runtime.common.lookups import ABSENT, glob_matches, traverse
from thin_runtime.common.registry import PURE, function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator

    from thin_runtime.common.data import HostData


def _sources(host: "HostData", no_opts: bool, no_grains: bool, no_pillar: bool, no_master: bool) -> "Iterator[Any]":
    """The strongest first, and one at a time: a host fetches its pillar only when that is read."""
    if not no_opts:
        yield host.opts
    if not no_grains:
        yield host.grains
    if not no_pillar:
        yield host.pillar
    if not no_master and isinstance(host.pillar.get("master"), dict):
        yield host.pillar["master"]


@function("config.get", effect=PURE)
def get(
    host: "HostData",
    key: str,
    default: "Any" = "",
    delimiter: str = ":",
    merge: "str | None" = None,
    omit_opts: bool = False,
    omit_pillar: bool = False,
    omit_master: bool = False,
    omit_grains: bool = False,
) -> "Any":
    """The value at a path such as `a:b`: in the options, the grains, the pillar, or the pillar's `master`.

    The first that has it wins. With `merge` (`recurse` or `overwrite`) their values are merged.
    """
    sources = _sources(host, omit_opts, omit_grains, omit_pillar, omit_master)
    if merge is not None:
        top = str(key).split(delimiter)[0]
        strategy, lists = "overwrite" if merge == "overwrite" else "recurse", bool(host.opts.get("pillar_merge_lists"))
        whole: "dict[str, Any]" = {}
        for source in reversed([source for source in sources if top in source]):
            whole = merging.merge(whole, {top: source[top]}, strategy, lists)
        sources = iter([whole])
    for source in sources:
        value = traverse(source, key, ABSENT, delimiter)
        if value is not ABSENT:
            return value if merge is None else merging.copied(value)
    return default


@function("config.option", effect=PURE)
def option(
    host: "HostData",
    value: str,
    default: "Any" = None,
    omit_opts: bool = False,
    omit_grains: bool = False,
    omit_pillar: bool = False,
    omit_master: bool = False,
    omit_all: bool = False,
    wildcard: bool = False,
) -> "Any":
    """As `config.get`, for a top-level key. With `wildcard`, a mapping of all keys that match the glob `value`."""
    sources = () if omit_all else _sources(host, omit_opts, omit_grains, omit_pillar, omit_master)
    if not wildcard:
        return next((source[value] for source in sources if value in source), "" if default is None else default)
    found = {key: source[key] for source in reversed(list(sources)) for key in source if glob_matches(str(key), value)}
    return found or ({} if default is None else default)


@function("config.merge", effect=PURE)
def merge(
    host: "HostData",
    value: str,
    default: "Any" = "",
    omit_opts: bool = False,
    omit_master: bool = False,
    omit_pillar: bool = False,
) -> "Any":
    """A top-level key of the options and the pillar, with their lists joined and their mappings combined."""
    sources = [*_sources(host, omit_opts, True, True, omit_master), *_sources(host, True, True, omit_pillar, True)]
    result = None
    for found in (source[value] for source in sources if value in source):
        if result is None:
            result = found
        elif isinstance(result, dict) and isinstance(found, dict):
            result = {**found, **result}
        elif isinstance(result, list) and isinstance(found, list):
            result = result + found
    return default if result is None else result


@function("config.items", effect=PURE)
def items(host: "HostData") -> "dict[str, Any]":
    """All options."""
    return host.opts


@function("config.dot_vals", effect=PURE)
def dot_vals(host: "HostData", value: str) -> "dict[str, Any]":
    """The options whose names start with `value` and a dot."""
    found: "dict[str, Any]" = option(host, f"{value}.*", omit_grains=True, omit_pillar=True, wildcard=True)
    return found


@function("config.manage_mode", effect=PURE)
def manage_mode(host: "HostData", mode: "Any") -> "str | None":
    """A file mode as four digits."""
    return None if mode is None else str(mode).strip("\"'").replace("o", "").lstrip("0").zfill(4)
