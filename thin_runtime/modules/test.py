"""Functions for trying out a connection, a guard or a template."""

from thin_runtime.common.registry import PURE, READS, function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.data import HostData
    from thin_runtime.host.access import Reader


@function("test.ping", effect=READS)
def ping(host: "Reader") -> bool:
    """True, from the host itself."""
    return True


@function("test.true", effect=PURE)
def true(host: "HostData") -> bool:
    """True."""
    return True


@function("test.false", effect=PURE)
def false(host: "HostData") -> bool:
    """False."""
    return False


@function("test.echo", effect=PURE)
def echo(host: "HostData", text: "Any") -> "Any":
    """`text`, as it was given."""
    return text
