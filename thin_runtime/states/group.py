"""States for groups of users."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Change, Done, Unchanged, combine
from thin_runtime.common.registry import state
from thin_runtime.providers.accounts.lookup import checked_name, existing_group, find_group, names_in, number_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Effects, Plan
    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.providers.accounts.tools import ShadowTools


def _tools(writer: "Writer") -> "ShadowTools":
    from thin_runtime.providers.accounts.tools import tools_for

    return tools_for(writer)


@state("group.present", lacks=("local",))
def present(
    host: "Reader",
    name: str,
    gid: "int | str | None" = None,
    system: bool = False,
    addusers: "list[str] | str | None" = None,
    delusers: "list[str] | str | None" = None,
    members: "list[str] | str | None" = None,
    non_unique: bool = False,
) -> "Plan":
    """Make sure that the group `name` exists.

    `members` names all of its members. `addusers` and `delusers` name some, and leave the others as they are.
    `non_unique` lets it share its `gid` with another group.
    """
    name, number = checked_name(name), number_of(gid, "gid")
    group = find_group(host, name)
    current = group["members"] if group else []
    wanted = _members(current, names_in(addusers), names_in(delusers), members)
    if number is None and group:
        number = group["gid"]
    effects: "Effects" = {("group", name): {"name": name, "passwd": "x", "gid": number, "members": wanted}}

    def add(writer: "Writer") -> Done:
        _tools(writer).add_group(name, number, system, non_unique)
        return Done(f"added the group {name}", existing_group(writer, name))

    def renumber(writer: "Writer") -> Done:
        _tools(writer).renumber_group(name, number or 0, non_unique)
        return Done(f"changed the gid of {name}", {"gid": number})

    def set_members(writer: "Writer") -> Done:
        _tools(writer).set_members(name, wanted)
        return Done(f"changed the members of {name}", {"members": wanted})

    steps = []
    if group is None:
        steps.append(Change(f"add the group {name}", {"name": name, "gid": number}, add, effects))
    elif number != group["gid"]:
        steps.append(Change(f"change the gid of {name}", {"gid": number}, renumber, effects))
    if set(wanted) != set(current):
        steps.append(Change(f"change the members of {name}", {"members": wanted}, set_members, effects))
    return combine(steps, f"the group {name} is as wanted")


def _members(current: "list[str]", added: "list[str]", removed: "list[str]", members: object) -> "list[str]":
    if members is not None and (added or removed):
        raise HostError("`members` cannot go with `addusers` or `delusers`")
    both = sorted(set(added) & set(removed))
    if both:
        raise HostError(f"both `addusers` and `delusers` name {', '.join(both)}")
    names = current + added if members is None else names_in(members)
    return [user for user in dict.fromkeys(names) if user not in removed]


@state("group.absent", lacks=("local",))
def absent(host: "Reader", name: str) -> "Plan":
    """Make sure that there is no group `name`."""
    name = checked_name(name)
    if find_group(host, name) is None:
        return Unchanged(f"there is no group {name}")

    def apply(writer: "Writer") -> Done:
        _tools(writer).remove_group(name)
        return Done(f"removed the group {name}", {name: ""})

    return Change(f"remove the group {name}", {name: ""}, apply, {("group", name): None})
