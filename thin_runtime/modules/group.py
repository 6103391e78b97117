"""Functions for groups. Those that change one return true, or fail with the tool's own error."""

import grp

from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.providers.accounts.lookup import existing_group, find_group, group_record, names_in
from thin_runtime.providers.accounts.tools import tools_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.providers.accounts.lookup import Record


@function("group.info", effect=READS)
def info(host: "Reader", name: str) -> "Record":
    """The group's `gid` and `members`; an empty mapping if there is no such group."""
    return find_group(host, str(name)) or {}


@function("group.getent", effect=READS)
def getent(host: "Reader", refresh: bool = False) -> "list[Record]":
    """`group.info` for every group."""
    return [group_record(entry) for entry in grp.getgrall()]


@function("group.add", effect=WRITES)
def add(host: "Writer", name: str, gid: "int | None" = None, system: bool = False, non_unique: bool = False) -> bool:
    """Add a group."""
    tools_for(host).add_group(name, gid, system, non_unique)
    return True


@function("group.delete", effect=WRITES)
def delete(host: "Writer", name: str) -> bool:
    """Remove a group."""
    tools_for(host).remove_group(name)
    return True


@function("group.chgid", effect=WRITES)
def chgid(host: "Writer", name: str, gid: int, non_unique: bool = False) -> bool:
    """Set a group's number."""
    tools_for(host).renumber_group(name, gid, non_unique)
    return True


@function("group.adduser", effect=WRITES)
def adduser(host: "Writer", name: str, username: str) -> bool:
    """Put a user in the group."""
    tools_for(host).join(username, name)
    return True


@function("group.deluser", effect=WRITES)
def deluser(host: "Writer", name: str, username: str) -> bool:
    """Take a user out of the group."""
    if username in existing_group(host, name)["members"]:
        tools_for(host).leave(username, name)
    return True


@function("group.members", effect=WRITES)
def members(host: "Writer", name: str, members_list: "list[str] | str") -> bool:
    """Make these users the group's only members."""
    tools_for(host).set_members(name, names_in(members_list))
    return True
