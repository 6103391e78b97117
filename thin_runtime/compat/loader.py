"""Loads a tree's own Python."""

from thin_runtime.common.errors import HostError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Reader


def install(host: "Reader", sources: "dict[str, bytes]") -> None:
    """`sources` maps paths such as `_modules/shop.py` to their text."""
    raise HostError(f"a tree's own Python is not supported: {', '.join(sorted(sources))}")


def reload_modules(host: "Reader") -> None:
    host.context.facts.outdate()
