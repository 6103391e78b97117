"""What trees call to make a minion catch up. Each run of orch starts from the tree as it is, so these do nothing."""

from thin_runtime.common.registry import PURE, function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.data import HostData


@function("saltutil.sync_modules", "saltutil.sync_states", "saltutil.sync_grains", "saltutil.sync_utils", effect=PURE)
def sync(host: "HostData", *args: "Any", **kwargs: "Any") -> "list[str]":
    """Does nothing: the tree's own Python is sent with every run."""
    return []


@function("saltutil.sync_all", effect=PURE)
def sync_all(host: "HostData", *args: "Any", **kwargs: "Any") -> "dict[str, list[str]]":
    """Does nothing: the tree's own Python is sent with every run."""
    return {kind: [] for kind in ("modules", "states", "grains", "utils")}


@function(
    "saltutil.refresh_pillar",
    "saltutil.refresh_grains",
    "saltutil.refresh_modules",
    "saltutil.clear_cache",
    "sys.reload_modules",
    effect=PURE,
)
def refresh(host: "HostData", *args: "Any", **kwargs: "Any") -> bool:
    """Does nothing: each run reads them anew. Within a run, give a state `reload_modules` or `reload_grains`."""
    return True
