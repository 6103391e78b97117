"""salt-ssh's roster, and our own YAML, which is a roster under `hosts` with `defaults` and `groups` beside it."""

from typing import Any

from orchestrator.inventory.draft import EVERYONE, Draft, layered
from orchestrator.inventory.names import checked_address, checked_name, expanded, split_login
from orchestrator.inventory.settings import KEYS, Settings, setting
from orchestrator.inventory.source import Source
from thin_runtime.common.binding import as_list, suggestion

SECTIONS = ("defaults", "groups", "hosts")


def settings_at(source: Source, entry: Any, path: tuple[Any, ...]) -> Settings:
    settings: Settings = {}
    for key, value in source.mapping(entry, path, "settings").items():
        try:
            settings = layered(settings, setting(key, value))
        except ValueError as error:
            raise source.error((*path, key), str(error)) from None
    return settings


def read_roster(source: Source, hosts: Any, draft: Draft, *path: str) -> None:
    if isinstance(hosts, list):
        for number, item in enumerate(hosts):
            for name, entry in item.items() if isinstance(item, dict) else [(item, None)]:
                _read_host(source, draft, name, entry, (*path, number))
    else:
        for name, entry in source.mapping(hosts, path, "hosts").items():
            _read_host(source, draft, name, entry, (*path, str(name)))


def _read_host(source: Source, draft: Draft, name: Any, entry: Any, path: tuple[Any, ...]) -> None:
    with source.at(*path):
        if isinstance(name, bool) or not isinstance(name, str | int):
            raise ValueError(f"YAML reads this name as `{name}`; put it in quotes")
        if name in KEYS and not isinstance(entry, dict) and entry is not None:
            raise ValueError(f"`{name}` is a setting; indent it below its host")
        pattern, settings = split_login(str(name))
        if isinstance(entry, str):
            address, login = split_login(entry.strip())
            settings = {**settings, **login, "host": checked_address(address)}
        else:
            settings = layered(settings, settings_at(source, entry, path))
        for each in expanded(pattern):
            draft.add_host(each, settings)


def read_ours(source: Source, draft: Draft) -> None:
    data = source.data
    for key in data:
        if key not in SECTIONS:
            words = f"an inventory has `defaults`, `groups` and `hosts`, not `{key}`{suggestion(str(key), SECTIONS)}"
            raise source.error((key,), words)
    draft.add_group(EVERYONE, settings_at(source, data.get("defaults"), ("defaults",)))
    groups = source.mapping(data.get("groups"), ("groups",), "groups")
    read_roster(source, data.get("hosts"), draft, "hosts")
    for name, body in groups.items():
        _read_group(source, draft, str(name), body)
    for name, entry in data["hosts"].items() if isinstance(data.get("hosts"), dict) else ():
        for group in as_list(entry.get("groups")) if isinstance(entry, dict) else ():
            _refuse_misspelt_group(source, str(group), groups, ("hosts", name, "groups"))


def _read_group(source: Source, draft: Draft, name: str, body: Any) -> None:
    path = ("groups", name)
    body = dict(source.mapping({"hosts": body} if isinstance(body, list) else body, path, "settings"))
    members = as_list(body.pop("hosts", None))
    settings = settings_at(source, body, path)
    with source.at(*path):
        for parent in settings.pop("groups", ()):
            draft.add_child(parent, name)
        draft.add_group(checked_name(name), settings)
    with source.at(*path, "hosts"):
        for member in (each for pattern in members for each in expanded(str(pattern))):
            draft.add_host(member, {"groups": (name,)})


def _refuse_misspelt_group(source: Source, group: str, declared: dict[Any, Any], path: tuple[Any, ...]) -> None:
    """A group needs no declaration, but one with the letters of a declared one would silently miss its settings."""
    for other in map(str, declared) if group not in declared else ():
        swapped = sorted(group.lower()) == sorted(other.lower()) and group.isalpha()
        if swapped or group in (f"{other}s", other.removesuffix("s")):
            raise source.error(path, f"the group `{group}` is not under `groups`; did you mean `{other}`?")
