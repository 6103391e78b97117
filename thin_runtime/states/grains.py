"""Grains that a host keeps in /etc/salt/grains."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.lookups import ABSENT
from thin_runtime.common.plans import Change, Done, Failed, Unchanged
from thin_runtime.common.registry import state
from thin_runtime.providers.grains import Grain, store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Changes, Plan
    from thin_runtime.host.access import Reader, Writer


def _change(grain: Grain, whole: "Any", action: str, done: str, changes: "Changes") -> Change:
    def apply(writer: "Writer") -> Done:
        store(writer, {grain.top: whole})
        return Done(f"{done} the grain {grain.path}", changes)

    return Change(f"{action} the grain {grain.path}", changes, apply, grain.effects(whole))


@state("grains.exists")
def exists(host: "Reader", name: str, delimiter: str = ":") -> "Plan":
    """Fail unless there is a grain at the path `name`."""
    found = Grain(host, name, delimiter).value is not ABSENT
    return Unchanged(f"the grain {name} exists") if found else Failed(f"there is no grain {name}")


@state("grains.present")
def present(host: "Reader", name: str, value: "Any", delimiter: str = ":", force: bool = False) -> "Plan":
    """Set the grain at a path such as `site:rack`.

    `force` is needed to replace a list or mapping, or to put one in the place of a plain value.
    """
    grain = Grain(host, name, delimiter)
    if grain.value == value:
        return Unchanged(f"the grain {name} is set")
    whole = grain.replaced_by(value, force)
    return _change(grain, whole, "set", "set", {grain.top: whole})


@state("grains.absent")
def absent(host: "Reader", name: str, destructive: bool = False, delimiter: str = ":", force: bool = False) -> "Plan":
    """Set a grain to null or, with `destructive`, remove it. A list or mapping needs `force`."""
    grain = Grain(host, name, delimiter)
    if grain.value is ABSENT or (grain.value is None and not destructive):
        return Unchanged(f"the grain {name} is absent")
    if destructive:
        return _change(grain, grain.replaced_by(ABSENT, force), "remove", "removed", {"deleted": name})
    return _change(grain, grain.replaced_by(None, force), "clear", "cleared", {"grain": name, "value": None})


@state("grains.list_present")
def list_present(host: "Reader", name: str, value: "Any", delimiter: str = ":") -> "Plan":
    """Have a value, or each of a list of them, in a grain that is a list. The grain is made if need be."""
    grain = Grain(host, name, delimiter)
    missing = [item for item in as_list(value) if item not in grain.items()]
    if not missing:
        return Unchanged(f"the grain {name} holds {value}")
    whole = grain.with_value(grain.items() + missing)
    return _change(grain, whole, "add to", "added to", {"new": {grain.top: whole}})


@state("grains.list_absent")
def list_absent(host: "Reader", name: str, value: "Any", delimiter: str = ":") -> "Plan":
    """Keep a value, or each of a list of them, out of a grain that is a list."""
    grain = Grain(host, name, delimiter)
    found = [item for item in as_list(value) if item in grain.items()]
    if not found:
        return Unchanged(f"the grain {name} does not hold {value}")
    whole = grain.with_value([item for item in grain.items() if item not in found])
    return _change(grain, whole, "take from", "took from", {"deleted": found})


@state("grains.append")
def append(host: "Reader", name: str, value: "Any", convert: bool = False, delimiter: str = ":") -> "Plan":
    """Add a value to a grain that exists and is a list. `convert` first makes a list of any other value."""
    grain = Grain(host, name, delimiter)
    if grain.value is ABSENT:
        return Failed(f"there is no grain {name}")
    items = grain.items(convert)
    wanted = items + [item for item in as_list(value) if item not in items]
    if wanted == grain.value:
        return Unchanged(f"the grain {name} holds {value}")
    return _change(grain, grain.with_value(wanted), "add to", "added to", {"added": value})
