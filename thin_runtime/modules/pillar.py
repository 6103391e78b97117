"""Functions that read the pillar."""

from thin_runtime.common.lookups import traverse
from thin_runtime.common.registry import PURE, function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.data import HostData


@function("pillar.get", effect=PURE)
def get(host: "HostData", key: str, default: "Any" = "", delimiter: str = ":") -> "Any":
    """The value at a path such as `a:b`."""
    return traverse(host.pillar, key, default, delimiter)
