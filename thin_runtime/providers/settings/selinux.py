"""What SELinux's tools report."""

from thin_runtime.common.errors import HostError
from thin_runtime.providers.settings.steps import lines_of, remembered

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader

CONFIG = "/etc/selinux/config"
FILE_TYPES = {
    "a": "all files",
    "f": "regular file",
    "d": "directory",
    "c": "character device",
    "b": "block device",
    "s": "socket",
    "l": "symbolic link",
    "p": "named pipe",
}


def _report(host: "Reader", *command: str) -> "list[str]":
    return remembered(host, ("selinux", " ".join(command)), lambda: lines_of(host.run(command).check().out))


def enforcement(host: "Reader") -> str:
    value = host.files.text("/sys/fs/selinux/enforce")
    return "Disabled" if value is None else "Enforcing" if value.strip() == "1" else "Permissive"


def switch_of(value: object) -> str:
    text = str(value).lower()
    if text in ("1", "on", "yes", "true", "enabled"):
        return "on"
    if text in ("0", "off", "no", "false", "disabled"):
        return "off"
    raise HostError(f"`{value}` is neither on nor off")


def booleans(host: "Reader") -> "dict[str, dict[str, str]]":
    """From lines such as `name  (on   ,  off)  What it allows`."""
    found = {}
    for line in _report(host, "semanage", "boolean", "-l", "-n"):
        name, _, rest = line.partition("(")
        values, _, description = rest.partition(")")
        now, _, default = values.partition(",")
        if default:
            found[name.strip()] = {"State": now.strip(), "Default": default.strip(), "Description": description.strip()}
    return found


def modules(host: "Reader") -> "dict[str, dict[str, Any]]":
    """From lines such as `400 name pp disabled`. The highest priority comes first, and counts."""
    rows = [line.split() for line in reversed(_report(host, "semodule", "--list-modules=full"))]
    return {row[1]: {"Enabled": "disabled" not in row[3:], "Version": None} for row in rows if len(row) > 2}


def file_context(host: "Reader", pattern: str, filetype: str, local: bool = False) -> "dict[str, str] | None":
    if filetype not in FILE_TYPES:
        raise HostError(f"`filetype` must be one of {', '.join(FILE_TYPES)}")
    kind = FILE_TYPES[filetype]
    for line in reversed(_report(host, "semanage", "fcontext", "-l", "-n", *(["-C"] if local else []))):
        rest = line[len(pattern) :].strip()
        if line.startswith(pattern + " ") and rest.startswith(kind):
            label = (rest[len(kind) :].strip().split(":", 3) + [""] * 3)[:4]
            return {
                "filespec": pattern,
                "filetype": kind,
                **dict(zip(("sel_user", "sel_role", "sel_type", "sel_level"), label)),
            }
    return None


def port_type(host: "Reader", protocol: str, port: str, local: bool = False) -> "str | None":
    """From lines such as `http_port_t  tcp  80, 443`. A local rule wins."""
    rows = [
        line.replace(",", " ").split()
        for line in _report(host, "semanage", "port", "-l", "-n", *(["-C"] if local else []))
    ]
    types = [row[0] for row in rows if row[1:2] == [protocol] and port in row[2:]]
    return (
        port_type(host, protocol, port, True) or types[0]
        if len(types) > 1 and not local
        else "".join(types[:1]) or None
    )


def relabelling(output: str) -> "dict[str, Any]":
    """From restorecon's lines, such as `Relabeled PATH from OLD to NEW`, or an old one's `... context OLD->NEW`."""
    changes = {}
    for line in lines_of(output):
        for start in ("Relabeled ", "Would relabel ", "restorecon reset "):
            if line.startswith(start):
                path, _, old, _, new = line[len(start) :].replace("->", " to ").rsplit(" ", 4)
                changes[path] = {"old": old, "new": new}
    return changes
