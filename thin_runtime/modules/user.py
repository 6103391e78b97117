"""Functions for user accounts. Those that change one return true, or fail with the tool's own error."""

import pwd

from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.providers.accounts.lookup import (
    GECOS,
    checked_name,
    existing_group,
    existing_user,
    find_user,
    names_in,
    user_record,
)
from thin_runtime.providers.accounts.tools import NewUser, regroup, tools_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.providers.accounts.lookup import Record


@function("user.info", effect=READS)
def info(host: "Reader", name: str) -> "Record":
    """The user's IDs, groups, home, shell and GECOS fields; an empty mapping if there is no such user."""
    return find_user(host, name) or {}


@function("user.getent", effect=READS)
def getent(host: "Reader", refresh: bool = False) -> "list[Record]":
    """`user.info` for every user."""
    return [user_record(entry) for entry in pwd.getpwall()]


@function("user.list_users", effect=READS)
def list_users(host: "Reader") -> "list[str]":
    """Every user's name, sorted."""
    return sorted(entry.pw_name for entry in pwd.getpwall())


@function("user.list_groups", effect=READS)
def list_groups(host: "Reader", name: str) -> "list[str]":
    """The names of the user's groups, the primary one among them."""
    return list(info(host, name).get("groups", ()))


@function("user.primary_group", effect=READS)
def primary_group(host: "Reader", name: str) -> str:
    """The name of the user's primary group."""
    return str(existing_group(host, existing_user(host, name)["gid"])["name"])


@function("user.add", effect=WRITES)
def add(
    host: "Writer",
    name: str,
    uid: "int | None" = None,
    gid: "int | str | None" = None,
    groups: "list[str] | str | None" = None,
    home: "str | None" = None,
    shell: "str | None" = None,
    unique: bool = True,
    system: bool = False,
    fullname: str = "",
    roomnumber: str = "",
    workphone: str = "",
    homephone: str = "",
    other: str = "",
    createhome: bool = True,
    nologinit: bool = False,
    usergroup: "bool | None" = None,
) -> bool:
    """Add a user. The arguments are those of the state `user.present`."""
    fields: "Record" = dict(zip(GECOS, (fullname, roomnumber, workphone, homephone, other)))
    fields.update(uid=uid, gid=gid, groups=names_in(groups), home=home, shell=shell)
    tools_for(host).add_user(name, fields, NewUser(system, createhome, usergroup, unique, nologinit))
    return True


@function("user.delete", effect=WRITES)
def delete(host: "Writer", name: str, remove: bool = False, force: bool = False) -> bool:
    """Remove a user: with `remove` the home too, and with `force` although the user has processes."""
    tools_for(host).remove_user(name, remove, force)
    return True


@function("user.rename", effect=WRITES)
def rename(host: "Writer", name: str, new_name: str) -> bool:
    """Give a user another name."""
    tools_for(host).change_user(name, {"name": checked_name(new_name)})
    return True


@function("user.chgroups", effect=WRITES)
def chgroups(host: "Writer", name: str, groups: "list[str] | str", append: bool = False) -> bool:
    """Put a user in these groups, and unless `append` is set, in no others."""
    regroup(host, name, names_in(groups) + (list_groups(host, name) if append else []))
    return True


@function("user.chhome", effect=WRITES)
def chhome(host: "Writer", name: str, home: str, persist: bool = False) -> bool:
    """Set a user's home. `persist` moves the old one there."""
    tools_for(host).change_user(name, {"home": home}, move_home=persist)
    return True


@function("user.chuid", effect=WRITES)
def chuid(host: "Writer", name: str, uid: int) -> bool:
    """Set a user's uid."""
    tools_for(host).change_user(name, {"uid": uid})
    return True


@function("user.chgid", effect=WRITES)
def chgid(host: "Writer", name: str, gid: "int | str") -> bool:
    """Set a user's primary group."""
    tools_for(host).change_user(name, {"gid": gid})
    return True


@function("user.chshell", effect=WRITES)
def chshell(host: "Writer", name: str, shell: str) -> bool:
    """Set a user's login shell."""
    tools_for(host).change_user(name, {"shell": shell})
    return True


@function("user.chfullname", effect=WRITES)
def chfullname(host: "Writer", name: str, fullname: str) -> bool:
    """Set a user's full name."""
    tools_for(host).change_user(name, {"fullname": fullname})
    return True


@function("user.chroomnumber", effect=WRITES)
def chroomnumber(host: "Writer", name: str, roomnumber: str) -> bool:
    """Set a user's room number."""
    tools_for(host).change_user(name, {"roomnumber": roomnumber})
    return True


@function("user.chworkphone", effect=WRITES)
def chworkphone(host: "Writer", name: str, workphone: str) -> bool:
    """Set a user's work phone."""
    tools_for(host).change_user(name, {"workphone": workphone})
    return True


@function("user.chhomephone", effect=WRITES)
def chhomephone(host: "Writer", name: str, homephone: str) -> bool:
    """Set a user's home phone."""
    tools_for(host).change_user(name, {"homephone": homephone})
    return True


@function("user.chother", effect=WRITES)
def chother(host: "Writer", name: str, other: str) -> bool:
    """Set a user's last GECOS field."""
    tools_for(host).change_user(name, {"other": other})
    return True
