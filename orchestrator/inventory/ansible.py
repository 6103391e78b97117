"""Ansible's YAML and JSON inventories, and its variables. Only those that say how to connect are read."""

import shlex
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from orchestrator.inventory.draft import EVERYONE, Draft, layered
from orchestrator.inventory.names import checked_name, expanded, split_login
from orchestrator.inventory.settings import Settings, setting
from orchestrator.inventory.source import Source, parse_yaml, read_text
from thin_runtime.common.binding import as_list, suggestion

PARTS = ("hosts", "children", "vars")

_OURS = {
    "host": "host ssh_host",
    "port": "port ssh_port",
    "user": "user ssh_user",
    "passwd": "password ssh_pass ssh_password",
    "priv": "ssh_private_key_file private_key_file",
    "sudo": "become sudo",
    "sudo_user": "become_user sudo_user",
    "sudo_password": "become_password become_pass sudo_pass",
    "become_method": "become_method",
    "timeout": "timeout ssh_timeout",
    "python": "python_interpreter",
    "connection": "connection",
    "arguments": "ssh_common_args ssh_extra_args ssh_args",
}
_VARIABLES = {f"ansible_{name}": key for key, names in _OURS.items() for name in names.split()}
_SSH_FLAGS = {"-J": "ProxyJump", "-i": "IdentityFile", "-p": "Port", "-l": "User"}


def variable(name: str, value: Any) -> Settings:
    """What one variable sets; `orch_KEY` gives one of our own keys. Raises ValueError."""
    if name.startswith("orch_"):
        return setting(name.removeprefix("orch_"), value)
    key = _VARIABLES.get(name)
    if key is None:
        _refuse_near_miss(name)
        return {}
    if isinstance(value, str) and ("{{" in value or value.startswith("$ANSIBLE_VAULT")):
        raise ValueError(f"`{name}` must be a plain value: orch runs neither Ansible's templates nor its vault")
    if key == "connection":
        return _connection(str(value))
    if key == "arguments":
        return {"ssh_options": tuple(_ssh_options(name, iter(shlex.split(str(value or "")))))}
    if key == "python" and str(value).startswith(("auto", "/usr/bin/env ")):
        return {}
    return setting(key, value)


@lru_cache(maxsize=1024)
def _refuse_near_miss(name: str) -> None:
    if name[:3].lower() in ("ans", "asn", "nsi"):
        from difflib import get_close_matches

        for meant in get_close_matches(name.lower(), _VARIABLES, n=1, cutoff=0.91):
            raise ValueError(f"there is no variable `{name}`; did you mean `{meant}`?")


def _connection(plugin: str) -> Settings:
    kind = plugin.rpartition(".")[2]
    if kind in ("docker", "podman"):
        return {"container": kind}
    if kind not in ("local", "ssh", "smart", "paramiko", "paramiko_ssh"):
        raise ValueError(f"orch has no connection `{plugin}`; name a program that gives a shell with `orch_via`")
    return {"via": () if kind == "local" else None, "container": None}


def _ssh_options(name: str, words: Iterator[str]) -> Iterator[str]:
    for word in words:
        flag, value = word[:2], word[2:]
        if flag == "-o":
            yield value or next(words, "")
        elif flag in _SSH_FLAGS:
            yield f"{_SSH_FLAGS[flag]}={value or next(words, '')}"
        elif word not in ("-C", "-q", "-A", "-4", "-6"):
            raise ValueError(f"of ssh's options in `{name}`, orch takes -o, {', '.join(_SSH_FLAGS)}; not `{flag}`")


def _variables(source: Source, data: Any, *path: Any) -> Settings:
    settings: Settings = {}
    for name, value in source.mapping(data, path, "variables").items():
        try:
            settings = layered(settings, variable(str(name), value))
        except ValueError as error:
            raise source.error((*path, name), str(error)) from None
    return settings


def read_groups(source: Source, draft: Draft) -> None:
    """Both the YAML form, of nested mappings, and the JSON of inventory programs, which has lists."""
    draft.sort_groups = True
    for name, body in source.data.items():
        if name != "_meta":
            _read_group(source, draft, str(name), {"hosts": body} if isinstance(body, list) else body, (name,))
    meta = source.mapping(source.data.get("_meta"), ("_meta",), "hostvars")
    for name, variables in source.mapping(meta.get("hostvars"), ("_meta", "hostvars"), "hosts").items():
        if name in draft.hosts:
            draft.add_host(name, _variables(source, variables, "_meta", "hostvars", name))


def _named(source: Source, value: Any, path: tuple[Any, ...]) -> dict[Any, Any]:
    if isinstance(value, list | str):
        return dict.fromkeys(map(str, as_list(value)))
    return source.mapping(value, path, "names")


def _read_group(source: Source, draft: Draft, group: str, body: Any, path: tuple[Any, ...]) -> None:
    draft.add_group(group, {})
    for part, value in source.mapping(body, path, "`hosts`, `children` and `vars`").items():
        if part == "vars":
            draft.add_group(group, _variables(source, value, *path, part))
        elif part == "hosts":
            for pattern, variables in _named(source, value, (*path, part)).items():
                _read_host(source, draft, group, str(pattern), variables, (*path, part, str(pattern)))
        elif part == "children":
            for child, inner in _named(source, value, (*path, part)).items():
                with source.at(*path, part, str(child)):
                    draft.add_child(group, checked_name(str(child)))
                _read_group(source, draft, str(child), inner, (*path, part, str(child)))
        else:
            words = f"a group has `hosts`, `children` and `vars`, not `{part}`{suggestion(str(part), PARTS)}"
            raise source.error((*path, part), words)


def _read_host(source: Source, draft: Draft, group: str, pattern: str, variables: Any, path: tuple[Any, ...]) -> None:
    with source.at(*path):
        names, settings = split_login(pattern)
        settings = layered(settings, _variables(source, variables, *path))
        if group not in (EVERYONE, "ungrouped"):
            settings = layered(settings, {"groups": (group,)})
        for name in expanded(names):
            draft.add_host(name, settings)


def read_variable_folders(folder: Path, draft: Draft) -> None:
    """`group_vars` and `host_vars`. As in Ansible, they win over the inventory's own variables."""
    for kind, known, add in (("group_vars", draft.groups, draft.add_group), ("host_vars", draft.hosts, draft.add_host)):
        for entry in sorted((folder / kind).glob("*")):
            name = entry.stem if entry.suffix in (".yml", ".yaml", ".json") and entry.name not in known else entry.name
            for path in _variable_files(entry) if name in known else ():
                text = read_text(path)
                if not text.startswith("$ANSIBLE_VAULT"):
                    source = parse_yaml(str(path), text)
                    add(name, _variables(source, source.data))


def _variable_files(entry: Path) -> list[Path]:
    if not entry.is_dir():
        return [entry]
    inside = (path for path in entry.rglob("*") if path.is_file() and not path.name.startswith("."))
    return sorted(path for path in inside if path.suffix in ("", ".yml", ".yaml", ".json") and path.name[-1] != "~")
