"""Functions that read grains."""

from thin_runtime.common import lookups
from thin_runtime.common.lazy_grains import LazyGrains
from thin_runtime.common.lookups import ABSENT, traverse
from thin_runtime.common.registry import PURE, function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.data import HostData

_IDENTIFYING = ("serialnumber", "domain", "fqdn", "id", "host", "localhost", "nodename")


@function("grains.get", "grains.fetch", effect=PURE)
def get(host: "HostData", key: str, default: "Any" = "", delimiter: str = ":", ordered: bool = True) -> "Any":
    """The grain at a path such as `ip4_interfaces:eth0:0`, or `default`."""
    return traverse(host.grains, key, default, delimiter)


@function("grains.item", effect=PURE)
def item(
    host: "HostData", *keys: str, default: "Any" = "", delimiter: str = ":", sanitize: bool = False
) -> "dict[str, Any]":
    """The value of each of these paths. `sanitize` hides those that identify the host."""
    return {
        key: "(hidden)" if sanitize and key in _IDENTIFYING else traverse(host.grains, key, default, delimiter)
        for key in keys
    }


@function("grains.items", effect=PURE)
def items(host: "HostData", sanitize: bool = False) -> "dict[str, Any]":
    """All grains, the slow ones too. `sanitize` hides those that identify the host."""
    return {key: "(hidden)" if sanitize and key in _IDENTIFYING else value for key, value in host.grains.items()}


@function("grains.known", effect=PURE)
def known(host: "HostData") -> "dict[str, Any]":
    """The grains that need no looking up: all but the slow ones that nothing has read yet. Not in Salt."""
    return host.grains.known() if isinstance(host.grains, LazyGrains) else host.grains


@function("grains.ls", effect=PURE)
def ls(host: "HostData") -> "list[str]":
    """The names of all grains."""
    return sorted(host.grains, key=str)


@function("grains.has_value", effect=PURE)
def has_value(host: "HostData", key: str) -> bool:
    """Whether there is a grain at this path."""
    return traverse(host.grains, key, ABSENT) is not ABSENT


@function("grains.equals", effect=PURE)
def equals(host: "HostData", key: str, value: "Any") -> bool:
    """Whether a grain, as text, is `value`."""
    return str(get(host, key)) == str(value)


@function("grains.filter_by", effect=PURE)
def filter_by(
    host: "HostData",
    lookup_dict: "dict[Any, Any]",
    grain: str = "os_family",
    merge: "dict[Any, Any] | None" = None,
    default: "Any" = "default",
    base: "Any" = None,
) -> "Any":
    """The entry of `lookup_dict` whose key, a glob, matches a grain; or else the entry `default`.

    It is laid over the entry `base`, and `merge` is laid over it.
    """
    return lookups.filter_by(lookup_dict, traverse(host.grains, grain, []), merge, default, base)
