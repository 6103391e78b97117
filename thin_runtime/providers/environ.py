"""The variables that the programs of this run inherit."""

from thin_runtime.common.errors import HostError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader, Writer


def differences(host: "Reader", wanted: "Any", false_unsets: bool, clear_all: bool) -> "dict[str, str | None]":
    """The new value of each variable that would change. None unsets it."""
    if not isinstance(wanted, dict):
        raise HostError("the variables must be a mapping")
    current = host.context.environment
    changes: "dict[str, str | None]" = {}
    for key, value in {**dict.fromkeys(current if clear_all else (), False), **wanted}.items():
        name = str(key)
        if value is not False and (isinstance(value, bool) or not isinstance(value, (str, int, float))):
            raise HostError(f"the value of {name} must be text, or false")
        if not name or "=" in name or "\0" in f"{name}{value}":
            raise HostError(f"`{name}` cannot be set in an environment")
        new = str(value) if value is not False else None if false_unsets else ""
        if current.get(name) != new and (new or name != "PATH"):  # without it, no state would find its tools
            changes[name] = new
    return changes


def set_variables(writer: "Writer", changes: "dict[str, str | None]") -> None:
    """The mapping is replaced, since a parallel state may be reading it."""
    variables = {**writer.context.environment, **changes}
    writer.context.environment = {name: value for name, value in variables.items() if value is not None}
