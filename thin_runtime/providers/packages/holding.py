"""How a change of holds is reported."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Sequence


def hold_changes(names: "Sequence[str]", hold: bool) -> "dict[str, Any]":
    old, new = ("install", "hold") if hold else ("hold", "install")
    return {name: {"old": old, "new": new} for name in names}


def hold_report(names: "Sequence[str]", changed: "Sequence[str]", hold: bool) -> "dict[str, Any]":
    """Salt's shape: a small state result for each package."""
    changes, comment = hold_changes(changed, hold), "held" if hold else "not held"
    return {
        name: {"name": name, "result": True, "changes": changes.get(name, {}), "comment": comment} for name in names
    }
