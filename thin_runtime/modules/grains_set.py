"""Functions that change the grains in /etc/salt/grains."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.lookups import ABSENT
from thin_runtime.common.registry import WRITES, function
from thin_runtime.providers.grains import Grain, store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Writer


def _stored(host: "Writer", grain: Grain, whole: "Any") -> "dict[str, Any]":
    store(host, {grain.top: whole})
    return {grain.top: None if whole is ABSENT else whole}


@function("grains.setvals", effect=WRITES)
def setvals(
    host: "Writer", grains: "dict[str, Any]", destructive: bool = False, refresh_pillar: bool = True
) -> "dict[str, Any]":
    """Set several top-level grains. With `destructive`, a value of None removes one."""
    if not isinstance(grains, dict):
        raise HostError("grains.setvals takes a mapping")
    values = {key: ABSENT if value is None and destructive else value for key, value in grains.items()}
    wanted = {key: Grain(host, key, "\0").with_value(value) for key, value in values.items()}
    store(host, {key: value for key, value in wanted.items() if value is not ABSENT or key in host.grains})
    return grains


@function("grains.setval", effect=WRITES)
def setval(
    host: "Writer", key: str, val: "Any", destructive: bool = False, refresh_pillar: bool = True
) -> "dict[str, Any]":
    """Set one top-level grain."""
    return setvals(host, {key: val}, destructive)


@function("grains.set", effect=WRITES)
def set_(
    host: "Writer", key: str, val: "Any" = "", force: bool = False, destructive: bool = False, delimiter: str = ":"
) -> "dict[str, Any]":
    """Set the grain at a path. `force` is needed where the old or the new value is a list or mapping."""
    grain, value = Grain(host, key, delimiter), ABSENT if val is None and destructive else val
    if grain.value == value:
        return {"comment": f"the grain {key} is set", "changes": {}, "result": True}
    try:
        return {"comment": "", "changes": _stored(host, grain, grain.replaced_by(value, force)), "result": True}
    except HostError as error:
        return {"comment": str(error), "changes": {}, "result": False}


@function("grains.delval", effect=WRITES)
def delval(host: "Writer", key: str, destructive: bool = False, force: bool = False) -> "dict[str, Any]":
    """Set a grain to None or, with `destructive`, remove it."""
    return set_(host, key, None, force, destructive)


@function("grains.delkey", effect=WRITES)
def delkey(host: "Writer", key: str, force: bool = False) -> "dict[str, Any]":
    """Remove a grain."""
    return set_(host, key, None, force, destructive=True)


@function("grains.append", effect=WRITES)
def append(host: "Writer", key: str, val: "Any", convert: bool = False, delimiter: str = ":") -> "Any":
    """Add a value, or a list of them, to a grain that is a list. `convert` first makes a list of any other value."""
    grain = Grain(host, key, delimiter)
    if val in grain.items(convert):
        return f"the grain {key} already holds {val}"
    return _stored(host, grain, grain.with_value(grain.items(convert) + as_list(val)))


@function("grains.remove", effect=WRITES)
def remove(host: "Writer", key: str, val: "Any", delimiter: str = ":") -> "Any":
    """Take a value from a grain that is a list."""
    grain = Grain(host, key, delimiter)
    if val not in grain.items():
        return f"the grain {key} does not hold {val}"
    return _stored(host, grain, grain.with_value([item for item in grain.items() if item != val]))
