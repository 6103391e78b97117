"""The states with which trees send their own Python to a minion."""

from thin_runtime.common.plans import Unchanged
from thin_runtime.common.registry import state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader


@state(
    "saltutil.sync_all",
    "saltutil.sync_modules",
    "saltutil.sync_states",
    "saltutil.sync_grains",
    "saltutil.sync_utils",
    ignores=("refresh", "extmod_whitelist", "extmod_blacklist"),
)
def sync(host: "Reader", name: str) -> "Plan":
    """Does nothing: the tree's own Python is sent with every run."""
    return Unchanged("the tree's own Python is sent with every run")
