"""An inventory while its files are read: hosts, groups and their settings, in layers."""

from collections.abc import Iterable, Mapping
from typing import Any

from orchestrator.inventory.names import MOST_HOSTS, checked_address
from orchestrator.inventory.settings import Settings
from orchestrator.inventory.target import Target
from thin_runtime.common.merging import merged

EVERYONE = "all"


def layered(below: Settings, above: Settings) -> Settings:
    """Grains and pillar merge. Groups and SSH options add up; of those options the first wins, as in ssh."""
    result = {**below, **above}
    for key in below.keys() & above.keys():
        if isinstance(above[key], dict):
            result[key] = merged(below[key], above[key])
        elif key == "groups":
            result[key] = tuple(dict.fromkeys(below[key] + above[key]))
        elif key == "ssh_options":
            result[key] = above[key] + below[key]
    return result


class Draft:
    """A group's `groups` are its parents.

    A host gets each of `defaults` that it lacks, whole, as with salt-ssh's `roster_defaults`; SSH options add up.
    `options` are Salt's, for rendering a roster.
    """

    def __init__(self, defaults: Settings | None = None, options: Mapping[str, Any] | None = None) -> None:
        self._defaults = defaults or {}
        self.options = options or {}
        self.hosts: dict[str, Settings] = {}
        self.groups: dict[str, Settings] = {EVERYONE: {}}
        self.sort_groups = False  # Ansible lets the later name win; we, the later in the host's list
        self._inherited: dict[tuple[str, ...], Settings] = {}

    def add_host(self, name: str, settings: Settings) -> None:
        self.hosts[name] = layered(self.hosts[name], settings) if name in self.hosts else settings
        if len(self.hosts) > MOST_HOSTS:
            raise ValueError(f"the inventory holds more than {MOST_HOSTS:,} hosts")

    def add_group(self, name: str, settings: Settings) -> None:
        self.groups[name] = layered(self.groups.get(name, {}), settings)

    def add_child(self, parent: str, child: str) -> None:
        if child in self._with_ancestors([parent]) or child == EVERYONE:
            raise ValueError(f"the group `{child}` would contain itself")
        self.add_group(parent, {})
        self.add_group(child, {"groups": (parent,)})

    def _parents(self, name: str) -> tuple[str, ...]:
        parents: tuple[str, ...] = self.groups.get(name, {}).get("groups", ())
        return parents

    def _with_ancestors(self, names: Iterable[str]) -> list[str]:
        found = list(dict.fromkeys(names))
        for name in found:
            found += [parent for parent in self._parents(name) if parent not in found]
        return found

    def _depth(self, name: str) -> int:
        level, depth = {name}, 0
        while level := {parent for each in level for parent in self._parents(each) if parent != EVERYONE}:
            depth += 1
        return depth

    def _of_groups(self, direct: tuple[str, ...]) -> Settings:
        """A child's settings win over its parents'."""
        if direct not in self._inherited:
            names = [name for name in self._with_ancestors(direct) if name != EVERYONE]
            settings: Settings = {}
            for name in [EVERYONE, *sorted(sorted(names) if self.sort_groups else names, key=self._depth)]:
                settings = layered(settings, self.groups.get(name, {}))
            self._inherited[direct] = {**settings, "groups": tuple(names)}
        return self._inherited[direct]

    def targets(self) -> tuple[Target, ...]:
        return tuple(self._target(name, own) for name, own in self.hosts.items())

    def _target(self, name: str, own: Settings) -> Target:
        inherited = self._of_groups(self._parents(EVERYONE) + own.get("groups", ()))
        settings: dict[str, Any] = {**layered(inherited, own), "groups": inherited["groups"]}
        if self._defaults:
            ssh_options = settings.get("ssh_options", ()) + self._defaults.get("ssh_options", ())
            settings = {**self._defaults, **settings, "ssh_options": ssh_options}
        if "host" not in settings:
            settings["host"] = name if "via" in settings else checked_address(name)
        if runner := settings.pop("container", None):
            settings["via"] = (runner, "exec", "-i", settings["host"])
        return Target(name, **settings)

    def has_members(self, group: str) -> bool:
        return any(group in settings.get("groups", ()) for settings in (*self.hosts.values(), *self.groups.values()))
