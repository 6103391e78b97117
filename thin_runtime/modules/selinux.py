"""Functions for SELinux."""

from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.providers.settings import selinux
from thin_runtime.providers.settings.assignments import values_in
from thin_runtime.providers.settings.steps import carry_out
from thin_runtime.states import selinux as states

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader, Writer


@function("selinux.getenforce", effect=READS)
def getenforce(host: "Reader") -> str:
    """`Enforcing`, `Permissive` or `Disabled`."""
    return selinux.enforcement(host)


@function("selinux.getconfig", effect=READS)
def getconfig(host: "Reader") -> "str | None":
    """The mode for the next boot."""
    return values_in(host, selinux.CONFIG).get("SELINUX", "").capitalize() or None


@function("selinux.setenforce", effect=WRITES)
def setenforce(host: "Writer", mode: str) -> str:
    """Set the mode, now and for the next boot. Returns the mode that is in force."""
    carry_out(host, states.mode(host, mode))
    return getenforce(host)


@function("selinux.list_sebool", effect=READS)
def list_sebool(host: "Reader") -> "dict[str, dict[str, str]]":
    """Each boolean's `State`, `Default` and `Description`."""
    return selinux.booleans(host)


@function("selinux.getsebool", effect=READS)
def getsebool(host: "Reader", boolean: str) -> "dict[str, str]":
    """One boolean of `selinux.list_sebool`; empty if there is none."""
    return selinux.booleans(host).get(boolean, {})


@function("selinux.setsebool", effect=WRITES)
def setsebool(host: "Writer", boolean: str, value: "str | bool", persist: bool = False) -> bool:
    """Switch a boolean on or off."""
    carry_out(host, states.boolean(host, boolean, value, persist))
    return True


@function("selinux.list_semod", effect=READS)
def list_semod(host: "Reader") -> "dict[str, dict[str, Any]]":
    """For each policy module, whether it is `Enabled`."""
    return selinux.modules(host)
