"""The keys that an inventory may give a host, and their values. Mistakes raise ValueError."""

import shlex
from collections.abc import Callable
from typing import Any

from orchestrator.inventory.names import checked_address, checked_name, checked_port, checked_user, split_login
from thin_runtime.common.binding import as_list, suggestion

Settings = dict[str, Any]  # by the names of Target's fields

_WORDS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
_ONLY_FOR_SALT = ("thin_dir", "relenv")  # they tune Salt's own runtime
_LACKING = [
    "ssh_pre_flight",
    "ssh_pre_flight_args",
    "ssh_pre_hook",
    "set_path",
    "cmd_umask",
    "remote_port_forwards",
    "winrm",
]
_KEEPALIVES = {"keepalive_interval": "ServerAliveInterval", "keepalive_count_max": "ServerAliveCountMax"}


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("must be text; put it in quotes")  # as a number, 0123 would lose its zero
    return value


def _flag(value: Any) -> bool:
    if str(value).strip().lower() not in _WORDS:
        raise ValueError(f"must be true or false, not `{value}`")
    return _WORDS[str(value).strip().lower()]


def _seconds(value: Any) -> float:
    if isinstance(value, bool) or not str(value).replace(".", "", 1).isdecimal():
        raise ValueError(f"must be a number of seconds, not `{value}`")
    return float(value)


def _mapping(value: Any) -> dict[Any, Any]:
    if not isinstance(value, dict):
        raise ValueError("must be a mapping")
    return value


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(_text, as_list(value)))


def _groups(value: Any) -> tuple[str, ...]:
    return tuple(checked_name(name.strip()) for item in as_list(value) for name in str(item).split(","))


def _user(value: Any) -> str:
    return checked_user(_text(value).strip())


def _method(value: Any) -> str:
    if value not in ("sudo", "doas", "su"):
        raise ValueError(f"must be sudo, doas or su, not `{value}`")
    return str(value)


def _jump(value: Any) -> str:
    hops = [hop.strip() for item in _texts(value) for hop in item.split(",")]
    for hop in hops:
        checked_address(split_login(hop)[0])
    return ",".join(hops)


def _program(value: Any) -> tuple[str, ...]:
    words = tuple(shlex.split(value)) if isinstance(value, str) else tuple(map(str, as_list(value)))
    if not words:
        raise ValueError("must name a program, or be `local`")
    return () if words == ("local",) else words


# For each key: how to read it, its JSON Schema type, and what it means.
KEYS: dict[str, tuple[Callable[[Any], Any], str | list[str], str]] = {
    "host": (lambda value: checked_address(_text(value).strip()), "string", "The address; by default the name."),
    "port": (checked_port, ["integer", "string"], "The SSH port."),
    "user": (_user, "string", "The user to log in as."),
    "priv": (_text, "string", "The file of a private key."),
    "priv_passwd": (_text, "string", "That key's passphrase."),
    "passwd": (_text, "string", "The login password."),
    "sudo": (_flag, "boolean", "Become root, or `sudo_user`."),
    "sudo_user": (_user, "string", "The user to become."),
    "sudo_password": (_text, "string", "The password for sudo, doas or su; by default `passwd`."),
    "become_method": (_method, "string", "`sudo`, `doas` or `su`."),
    "tty": (_flag, "boolean", "Always ask for a terminal."),
    "jump": (_jump, ["string", "array"], "Bastions, as `ssh -J` takes them."),
    "ssh_options": (_texts, ["string", "array"], "Options, each as `ssh -o` takes it."),
    "identities_only": (_flag, "boolean", "Offer no key but the named ones."),
    "timeout": (_seconds, "number", "Seconds to wait for the connection."),
    "via": (_program, ["string", "array"], "A program that gives a shell, in place of SSH; or `local`."),
    "python": (_text, "string", "The path of the host's Python."),
    "state_dir": (_text, "string", "Where the host keeps its lock, hold and owed triggers."),
    "noop": (_flag, "boolean", "Only ever report what would change."),
    "site": (_text, "string", "The site whose workers serve this host, under `--scheduler`."),
    "groups": (_groups, ["string", "array"], "The groups that the host, or group, belongs to."),
    "grains": (_mapping, "object", "Grains, which win over the host's own."),
    "pillar": (_mapping, "object", "Pillar, laid over that of the pillar tree."),
    "minion_opts": (_mapping, "object", "Salt's options, which templates see in `opts`."),
    "mine_functions": (_mapping, "object", "What `mine.get` may ask this host."),
}


def setting(key: object, value: Any) -> Settings:
    """What one key of a roster or of our own YAML sets."""
    if key in _LACKING and value:
        raise ValueError(f"orch does not support salt-ssh's `{key}`")
    if key in _ONLY_FOR_SALT or key in _LACKING or (key, value) == ("priv", "agent-forwarding"):
        return {}
    if isinstance(value, str) and value.startswith("sdb://"):
        raise ValueError(f"`{key}` cannot be an sdb address; write {{{{ salt['environ.get']('NAME') }}}} in the roster")
    if key in ("keepalive", *_KEEPALIVES):
        return _keepalive(str(key), value)
    if not isinstance(key, str) or key not in KEYS:
        known = {"password": "passwd", "hostname": "host", "address": "host", "username": "user", "become": "sudo"}
        raise ValueError(f"there is no setting `{key}`{suggestion(known.get(str(key), str(key)), KEYS)}")
    if value is None:
        return {}
    try:
        read = KEYS[key][0](value)
    except ValueError as error:
        raise ValueError(f"`{key}` {error}" if str(error).startswith("must") else str(error)) from None
    if key == "identities_only":
        return {"ssh_options": (f"IdentitiesOnly={'yes' if read else 'no'}",)}
    if key == "minion_opts" and "grains" in read:
        return {key: read, **setting("grains", read["grains"])}
    return {"connect_timeout" if key == "timeout" else key: read}


def _keepalive(key: str, value: Any) -> Settings:
    try:
        if value is None or (key == "keepalive" and _flag(value)):
            return {}
        option = "ServerAliveInterval=0" if key == "keepalive" else f"{_KEEPALIVES[key]}={_seconds(value):.0f}"
    except ValueError as error:
        raise ValueError(f"`{key}` {error}") from None
    return {"ssh_options": (option,)}
