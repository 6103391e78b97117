"""Changing the grains that a host keeps in its file."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.lookups import ABSENT, traverse
from thin_runtime.common.merging import copied
from thin_runtime.common.text import to_bytes
from thin_runtime.host.formats import dump_yaml
from thin_runtime.host.static_grains import read_static_grains, static_grains_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Effects
    from thin_runtime.host.access import Reader, Writer


class Grain:
    """The grain at a path, as earlier states of a dry run would have left it. ABSENT stands for none."""

    def __init__(self, host: "Reader", path: str, delimiter: str = ":") -> None:
        self.path = path
        self.top, *self._below = str(path).split(delimiter)
        self._given = self.top in host.context.given_grains
        (self._whole,) = host.pending.get(("grain", self.top)) or [host.grains.get(self.top, ABSENT)]
        self.value = traverse(self._whole, self._below, ABSENT)

    def with_value(self, value: "Any", force: bool = False) -> "Any":
        """What the top-level grain becomes."""
        if self._given:
            raise HostError(f"the inventory sets the grain {self.top}, and wins over the host; change it there")
        return _placed(copied(self._whole), self._below, value, force)

    def replaced_by(self, value: "Any", force: bool) -> "Any":
        """As `with_value`, but without `force` no list or mapping takes the place of a value, or loses its own."""
        nested = isinstance(self.value, (dict, list)) or isinstance(value, (dict, list))
        if nested and not force and self.value is not ABSENT and self.value is not None:
            raise HostError(f"the grain {self.path} is set, and it or its new value is a list or mapping; use force")
        return self.with_value(value, force)

    def items(self, convert: bool = False) -> "list[Any]":
        if isinstance(self.value, list):
            return self.value
        if self.value and self.value is not ABSENT and not convert:
            raise HostError(f"the grain {self.path} is not a list")
        return [] if self.value in (ABSENT, None) or not convert else [self.value]

    def effects(self, whole: "Any") -> "Effects":
        return {("grain", self.top): [whole]}


def _placed(holder: "Any", keys: "list[str]", value: "Any", force: bool) -> "Any":
    if not keys:
        return value
    key = keys[0]
    if isinstance(holder, list):
        found = [at for at, item in enumerate(holder) if item == key or (isinstance(item, dict) and key in item)]
        if not found:
            return [*holder, _placed({}, keys, value, force)]
        holder[found[0]] = _placed(holder[found[0]], keys, value, force)
        return holder
    if not isinstance(holder, dict):
        if not force and holder not in (ABSENT, None, key):
            raise HostError(f"`{key}` cannot be set below the plain value `{holder}`; use force")
        holder = {}
    holder[key] = _placed(holder.get(key, ABSENT), keys[1:], value, force)
    return {name: item for name, item in holder.items() if item is not ABSENT}


def store(writer: "Writer", values: "dict[str, Any]") -> None:
    """Set top-level grains, in the file and for the rest of the run. ABSENT removes one."""
    path, before = static_grains_file(writer), read_static_grains(writer)
    for name, value in values.items():
        if value is ABSENT and name not in before:
            raise HostError(f"the grain {name} does not come from {path}, so it cannot be removed")
    kept = {name: value for name, value in {**before, **values}.items() if value is not ABSENT}
    folder = path.rpartition("/")[0]
    if writer.files.kind(folder) is None:
        writer.files.make_directory(folder, parents=True)
    writer.files.write(path, to_bytes(dump_yaml(writer, kept, default_flow_style=False) + "\n"))
    for name, value in values.items():
        if value is ABSENT:
            writer.grains.pop(name, None)
        else:
            writer.grains[name] = value
