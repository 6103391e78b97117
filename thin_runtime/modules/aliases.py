"""Functions for mail aliases."""

from thin_runtime.common.plans import Unchanged
from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.providers.settings.steps import carry_out
from thin_runtime.states.alias import absent, aliases_of, present

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Reader, Writer


@function("aliases.list_aliases", effect=READS)
def list_aliases(host: "Reader") -> "dict[str, str]":
    """Each alias's target."""
    return {alias.name: alias.target for alias in aliases_of(host)[1] if alias.name}


@function("aliases.get_target", effect=READS)
def get_target(host: "Reader", alias: str) -> str:
    """An alias's target; empty if there is no such alias."""
    return list_aliases(host).get(alias, "")


@function("aliases.has_target", effect=READS)
def has_target(host: "Reader", alias: str, target: "str | list[str]") -> bool:
    """Whether the alias has exactly this target."""
    return isinstance(present(host, alias, target), Unchanged)


@function("aliases.set_target", effect=WRITES)
def set_target(host: "Writer", alias: str, target: "str | list[str]") -> bool:
    """Add or change an alias."""
    carry_out(host, present(host, alias, target))
    return True


@function("aliases.rm_alias", effect=WRITES)
def rm_alias(host: "Writer", alias: str) -> bool:
    """Remove an alias."""
    carry_out(host, absent(host, alias))
    return True
