"""The host's packages, for a receipt."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import request
from thin_runtime.host.access import Reader
from thin_runtime.providers.packages.account import account

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.context import RunContext


@request("installed")
def installed(context: "RunContext") -> "dict[str, Any]":
    host = Reader(context)
    try:
        return {"packages": host.call("pkg.list_pkgs"), "database": account(host)}
    except HostError:  # it has no package manager that orch knows
        return {}
