"""Users, groups and shadow entries in Salt's shapes, as the changes that a dry run has passed would leave them."""

import grp
import os
import pwd

from thin_runtime.common.errors import HostError, Missing
from thin_runtime.common.text import to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Dict

    from thin_runtime.host.access import Reader

    Record = Dict[str, Any]

GECOS = ("fullname", "roomnumber", "workphone", "homephone", "other")
AGEING = ("lstchg", "min", "max", "warn", "inact", "expire")
_SHADOW = "/etc/shadow"


def _text(field: str) -> str:
    """`pwd` and `grp` decode by the locale."""
    return to_text(os.fsencode(field))


def checked_name(name: object) -> str:
    """A name that the account tools cannot take for an option, a list or a second entry."""
    text = str(name)
    if not text or text[0] == "-" or any(character in ":,\0\r\n" for character in text):
        raise HostError(f"{text!r} cannot be the name of a user or group")
    return text


def number_of(value: "Any", what: str) -> "int | None":
    try:
        return None if value is None or value == "" else int(str(value))
    except ValueError:
        raise HostError(f"`{what}` must be a whole number, not {value!r}") from None


def names_in(value: "Any") -> "list[str]":
    """From a list, or from text with commas."""
    items = value if isinstance(value, (list, tuple)) else str(value or "").split(",")
    return [checked_name(str(item).strip()) for item in items if item != ""]


def user_record(entry: "pwd.struct_passwd") -> "Record":
    gecos = _text(entry.pw_gecos).split(",", 4) + [""] * 4
    groups = {_group_name(gid) for gid in os.getgrouplist(entry.pw_name, entry.pw_gid)}
    return {
        "name": _text(entry.pw_name),
        "passwd": entry.pw_passwd,
        "uid": entry.pw_uid,
        "gid": entry.pw_gid,
        "groups": sorted(filter(None, groups)),
        "home": _text(entry.pw_dir),
        "shell": entry.pw_shell,
        **dict(zip(GECOS, gecos)),
    }


def _group_name(gid: int) -> "str | None":
    try:
        return _text(grp.getgrgid(gid).gr_name)
    except KeyError:
        return None


def group_record(entry: "grp.struct_group") -> "Record":
    members = [_text(member) for member in entry.gr_mem]
    return {"name": _text(entry.gr_name), "passwd": entry.gr_passwd, "gid": entry.gr_gid, "members": members}


def find_user(host: "Reader", name: str) -> "Record | None":
    predicted = host.pending.get(("user", name), True)
    if predicted is not True:
        return predicted or None
    try:
        return user_record(pwd.getpwnam(str(name)))
    except KeyError:
        return None


def find_group(host: "Reader", group: "str | int") -> "Record | None":
    """By name or by number."""
    if isinstance(group, int):
        planned = [each for (kind, _), each in host.pending.items() if kind == "group" and isinstance(each, dict)]
        name = next((each["name"] for each in planned if each["gid"] == group), None) or _group_name(group)
        return None if name is None else find_group(host, name)
    predicted = host.pending.get(("group", group), True)
    if predicted is not True:
        return predicted or None
    try:
        return group_record(grp.getgrnam(group))
    except KeyError:
        return None


def existing_user(host: "Reader", name: str) -> "Record":
    account = find_user(host, name)
    if account is None:
        raise Missing(f"the user {name} does not exist")
    return account


def existing_group(host: "Reader", group: "str | int") -> "Record":
    found = find_group(host, group)
    if found is None:
        raise Missing(f"the group {group} does not exist")
    return found


def user_with_uid(host: "Reader", uid: int) -> "str | None":
    try:
        account = find_user(host, pwd.getpwuid(uid).pw_name)
    except KeyError:
        return None
    return account["name"] if account and account["uid"] == uid else None


def _read_shadow(host: "Reader") -> "dict[str, str]":
    return {line.partition(":")[0]: line for line in reversed((host.files.text(_SHADOW) or "").split("\n")) if line}


def shadow_lines(host: "Reader") -> "dict[str, str]":
    return host.fact(_read_shadow, [_SHADOW])


def find_shadow(host: "Reader", name: str) -> "Record | None":
    """An empty ageing field is -1."""
    if ("shadow", name) in host.pending:
        return host.pending["shadow", name] or None
    line = shadow_lines(host).get(name)
    if line is None:
        return None
    fields = line.split(":") + [""] * 8
    return {"name": name, "passwd": fields[1], **{key: int(days or -1) for key, days in zip(AGEING, fields[2:])}}
