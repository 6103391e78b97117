"""A state for the environment of later commands."""

from thin_runtime.common.plans import Change, Done, Unchanged
from thin_runtime.common.registry import state
from thin_runtime.providers.environ import differences, set_variables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader, Writer


@state("environ.setenv", ignores=("update_minion", "permanent"))
def setenv(
    host: "Reader",
    name: str,
    value: "str | bool | dict[str, Any]",
    false_unsets: bool = False,
    clear_all: bool = False,
) -> "Plan":
    """Set the variable `name`, or each one in the mapping `value`, for the rest of this run. No run keeps it.

    False empties a variable, or with `false_unsets` removes it. `clear_all` does that to all others but `PATH`.
    """
    changes = differences(host, value if isinstance(value, dict) else {name: value}, false_unsets, clear_all)
    if not changes:
        return Unchanged("the variables are set")

    def apply(writer: "Writer") -> Done:
        set_variables(writer, changes)
        return Done(f"set {', '.join(changes)}", changes)

    return Change(f"set {', '.join(changes)}", changes, apply)
