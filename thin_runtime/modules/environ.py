"""Functions for the environment that this run's programs inherit."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.providers.environ import differences, set_variables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader, Writer


@function("environ.get", effect=READS)
def get(host: "Reader", key: str, default: "Any" = "") -> "Any":
    """A variable's value."""
    return host.context.environment.get(key, default)


@function("environ.has_value", effect=READS)
def has_value(host: "Reader", key: str, value: "str | None" = None) -> bool:
    """Whether a variable is set, and to `value` if one is given."""
    found = host.context.environment.get(key)
    return found is not None and value in (None, found)


@function("environ.item", effect=READS)
def item(host: "Reader", keys: "str | list[str]", default: "Any" = "") -> "dict[str, Any]":
    """The values of some variables."""
    return {key: get(host, key, default) for key in as_list(keys)}


@function("environ.items", effect=READS)
def items(host: "Reader") -> "dict[str, str]":
    """All variables."""
    return dict(host.context.environment)


@function("environ.setenv", effect=WRITES)
def setenv(
    host: "Writer",
    environ: "dict[str, Any]",
    false_unsets: bool = False,
    clear_all: bool = False,
    update_minion: bool = False,
    permanent: bool = False,
) -> "dict[str, str | None]":
    """Set variables for the rest of this run, as the state `environ.setenv` does, and give their values."""
    changes = differences(host, environ, false_unsets, clear_all)
    set_variables(host, changes)
    return {str(name): host.context.environment.get(str(name)) for name in {**changes, **environ}}


@function("environ.setval", effect=WRITES)
def setval(host: "Writer", key: str, val: "Any", false_unsets: bool = False, permanent: bool = False) -> "str | None":
    """Set one variable for the rest of this run, and give its value."""
    return setenv(host, {key: val}, false_unsets)[str(key)]
