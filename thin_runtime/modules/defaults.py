"""Merging a formula's defaults with a site's settings."""

from thin_runtime.common.merging import copied
from thin_runtime.common.registry import PURE, function
from thin_runtime.modules import slsutil

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.data import HostData


@function("defaults.merge", effect=PURE)
def merge(
    host: "HostData",
    dest: "Any",
    src: "Any",
    merge_lists: bool = False,
    in_place: bool = True,
    convert_none: bool = True,
) -> "Any":
    """Merge `src` into `dest`, or into a copy of it. With `convert_none`, None counts as an empty mapping."""
    if not in_place:
        dest = {} if dest is None and convert_none else copied(dest)
    return slsutil.update(host, dest, {} if src is None and convert_none else src, merge_lists=merge_lists)


@function("defaults.deepcopy", effect=PURE)
def deepcopy(host: "HostData", source: "Any") -> "Any":
    """A copy that shares no list or mapping with `source`."""
    return copied(source)


@function("defaults.update", effect=PURE)
def update(
    host: "HostData",
    dest: "Any",
    defaults: "Any",
    merge_lists: bool = True,
    in_place: bool = True,
    convert_none: bool = True,
) -> "Any":
    """Lay each value of the mapping `dest` over its own copy of `defaults`."""
    nodes = merge(host, dest, {}, in_place=in_place, convert_none=convert_none)
    for name, node in nodes.items():
        nodes[name] = merge(host, defaults, node, merge_lists, False, convert_none)
    return nodes
