"""Messages that only help while debugging. The controller takes `log.warning` and above."""

from thin_runtime.common.registry import PURE, function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.data import HostData


@function("log.debug", "log.info", effect=PURE)
def debug(host: "HostData", message: "Any") -> bool:
    """Does nothing. Formulas pass whole pillars to it, secrets included; use `log.warning` to see a message."""
    return True
