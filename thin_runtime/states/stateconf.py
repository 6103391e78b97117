"""The state that holds the parameters of a file for the `stateconf` renderer."""

from thin_runtime.common.plans import Unchanged
from thin_runtime.common.registry import state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader


@state("stateconf.set", "stateconf.context")
def set_(host: "Reader", name: str, **parameters: "Any") -> "Plan":
    """Do nothing. In a file for the `stateconf` renderer, its arguments are variables of the template."""
    return Unchanged("nothing to do")
