"""Bringing a tool's own cache up to date while a state plans: the package index, or systemd's view of its units."""

from thin_runtime.common.errors import HostError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader


class UpkeepFailed(HostError):
    """The tool was run, and failed."""


def keep_up(host: "Reader", function: str, **arguments: "Any") -> bool:
    """Call a writing function. False if the engine refuses it, as in a dry run: the state plans from the old cache."""
    try:
        host.call(function, (), arguments)
    except UpkeepFailed:
        raise
    except HostError:
        return False
    return True
