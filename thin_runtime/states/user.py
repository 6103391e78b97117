"""States for user accounts."""

from thin_runtime.common.errors import HostError, Missing
from thin_runtime.common.plans import Change, Done, Unchanged, combine
from thin_runtime.common.registry import state
from thin_runtime.providers.accounts.lookup import (
    AGEING,
    GECOS,
    checked_name,
    existing_group,
    existing_user,
    find_group,
    find_shadow,
    find_user,
    names_in,
    number_of,
    user_with_uid,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from thin_runtime.common.plans import Changes, Effects, Plan
    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.providers.accounts.lookup import Record
    from thin_runtime.providers.accounts.tools import ShadowTools

_HIDDEN = "XXX-REDACTED-XXX"
_AGEING_ARGUMENTS = ("date", "mindays", "maxdays", "warndays", "inactdays", "expire")


@state(
    "user.present",
    lacks=("local",),
    ignores=("loginclass", "win_homedrive", "win_profile", "win_logonscript", "win_description"),
)
def present(
    host: "Reader",
    name: str,
    uid: "int | str | None" = None,
    gid: "int | str | None" = None,
    usergroup: "bool | None" = None,
    groups: "list[str] | str | None" = None,
    optional_groups: "list[str] | str | None" = None,
    remove_groups: bool = True,
    home: "str | None" = None,
    createhome: bool = True,
    persist_home: bool = False,
    password: "str | int | None" = None,
    hash_password: bool = False,
    enforce_password: bool = True,
    empty_password: bool = False,
    password_lock: "bool | None" = None,
    shell: "str | None" = None,
    unique: bool = True,
    system: bool = False,
    fullname: "str | int | None" = None,
    roomnumber: "str | int | None" = None,
    workphone: "str | int | None" = None,
    homephone: "str | int | None" = None,
    other: "str | int | None" = None,
    date: "int | str | None" = None,
    mindays: "int | str | None" = None,
    maxdays: "int | str | None" = None,
    inactdays: "int | str | None" = None,
    warndays: "int | str | None" = None,
    expire: "int | str | None" = None,
    nologinit: bool = False,
    allow_uid_change: bool = False,
    allow_gid_change: bool = False,
) -> "Plan":
    """Make sure that the user `name` exists. What is not given stays as it is.

    `gid` is the primary group, by name or number; `usergroup` makes it one with the user's name. An existing
    account's `uid` and `gid` change only with `allow_uid_change` and `allow_gid_change`. Once `groups` or
    `optional_groups` (those that may not exist) is given, the user leaves all others, unless `remove_groups` is
    false. `persist_home` moves the old home to a new `home`.

    `password` is a hash, or clear text with `hash_password`. Without `enforce_password` it is set only while the
    account has none. `date` (of the last change) and `expire` are days since 1970; an `expire` of -1 means never.
    """
    name = checked_name(name)
    account = find_user(host, name)
    gecos = (fullname, roomnumber, workphone, homephone, other)
    fields: "Record" = {key: str(value) for key, value in zip(GECOS, gecos) if value is not None}
    fields.update({key: value for key, value in (("home", home), ("shell", shell)) if value})
    if uid not in (None, ""):
        fields["uid"] = number_of(uid, "uid")
    primary = _primary_group(host, name, gid, usergroup, account)
    # groupmod takes a group's users along to its new number, which a dry run cannot see on their accounts.
    if primary and not (account and find_group(host, account["gid"]) == primary):
        fields["gid"] = primary["name"] if primary["gid"] is None else primary["gid"]
    further = [existing_group(host, group)["name"] for group in names_in(groups)]
    further += [group for group in names_in(optional_groups) if find_group(host, group)]

    steps: "list[Change | None]"
    if account is None:
        further = [] if primary and set(further) == {primary["name"]} else further  # no need to list it twice
        how = (system, createhome, usergroup, unique, nologinit)
        steps = [_creation(host, name, {**fields, "groups": further}, primary, how)]
    else:
        altered = {key: value for key, value in fields.items() if value != account[key]}
        for key, allowed in (("uid", allow_uid_change), ("gid", allow_gid_change)):
            if key in altered and not allowed:
                raise HostError(
                    f"the {key} of {name} is {account[key]}, not {altered[key]}: set `allow_{key}_change` to change "
                    "it, and then see to the owners of files outside the home"
                )
        exact = remove_groups and (groups is not None or bool(further))
        altered.update(_membership(host, account, primary if "gid" in altered else None, further, exact))
        steps = [*_alteration(account, altered, persist_home, unique)]
        moved = persist_home and "home" in altered and host.files.kind(account["home"], follow=True)
        if createhome and not moved:
            steps.append(_home(host, name, home or account["home"]))

    ageing = zip(AGEING, _AGEING_ARGUMENTS, (date, mindays, maxdays, warndays, inactdays, expire or None))
    days = {key: number_of(value, argument) for key, argument, value in ageing if value not in (None, "")}
    if password or empty_password or password_lock is not None or days:
        shadow = (account and find_shadow(host, name)) or {"passwd": "!"}
        hashed = "" if empty_password else _hash(shadow["passwd"], password, hash_password, enforce_password)
        steps += _shadow_steps(name, shadow, hashed, password_lock, days)
    return combine(steps, f"the user {name} is as wanted")


def _step(action: str, changes: "Changes", effects: "Effects", act: "Callable[[ShadowTools], None]") -> Change:
    from thin_runtime.providers.accounts.tools import tools_for
    from thin_runtime.providers.settings.steps import acting

    return acting(f"change the {action}", changes, lambda writer: act(tools_for(writer)), effects)


def _primary_group(
    host: "Reader", name: str, gid: "int | str | None", usergroup: "bool | None", account: "Record | None"
) -> "Record | None":
    if gid is None or gid == "":
        return find_group(host, name) if usergroup else None
    group = int(gid) if isinstance(gid, str) and gid.isdigit() else gid
    if account and account["gid"] == group:  # which need not have a name
        return find_group(host, group) or {"name": str(group), "gid": group}
    return existing_group(host, group)


def _creation(host: "Reader", name: str, fields: "Record", primary: "Record | None", how: "tuple[Any, ...]") -> Change:
    from thin_runtime.providers.accounts.tools import NewUser, check_gecos, tools_for

    options = NewUser(*how)
    check_gecos(fields)
    holder = user_with_uid(host, fields["uid"]) if options.unique and "uid" in fields else None
    if holder:
        raise Missing(f"the uid {fields['uid']} belongs to {holder}: choose another, or set `unique: false`")
    effects: "Effects" = {}
    if primary is None and options.usergroup is not False:
        primary = find_group(host, name) or {"name": name, "passwd": "x", "gid": None, "members": []}
        effects["group", name] = primary
    for group in fields["groups"]:
        joined = existing_group(host, group)
        effects["group", group] = {**joined, "members": [*joined["members"], name]}
    account: "Record" = {"name": name, "passwd": "x", "uid": None, "home": f"/home/{name}", "shell": None}
    account.update(dict.fromkeys(GECOS, ""), gid=primary["name"] if primary else "users")
    account.update(fields)
    effects["user", name] = {**account, "groups": sorted({*fields["groups"], primary["name"] if primary else "users"})}
    if options.createhome and host.files.kind(account["home"]) is None:
        effects["path", account["home"]] = "directory"

    def apply(writer: "Writer") -> Done:
        tools_for(writer).add_user(name, fields, options)
        made = existing_user(writer, name)
        return Done(f"added the user {name}", made if options.createhome else {**made, "home": ""})

    return Change(f"add the user {name}", {"name": name, **fields}, apply, effects)


def _membership(
    host: "Reader", account: "Record", primary: "Record | None", further: "list[str]", exact: bool
) -> "Record":
    """`groups` as they should be, if they differ. `primary` is a new one. Groups that share a number count as one."""
    if not (further or exact or primary):
        return {}

    def number(group: "str | int") -> "int | str":
        found = find_group(host, group)
        return group if found is None or found["gid"] is None else found["gid"]

    implied = (
        {number(primary["name"])} if primary else {account["gid"], number(account["name"]), number(account["gid"])}
    )
    numbers = {group: number(group) for group in account["groups"]}
    wanted = {group: number(group) for group in further}
    kept = [group for group, gid in numbers.items() if not exact or gid in implied or gid in wanted.values()]
    joined = [group for group, gid in wanted.items() if gid not in numbers.values()]
    if primary:  # the old primary group stays one of the user's, unless the list is exact
        return {"groups": sorted({primary["name"], *kept, *joined})}
    return {"groups": sorted(kept + joined)} if joined or len(kept) < len(numbers) else {}


def _alteration(account: "Record", altered: "Record", move_home: bool, unique: bool) -> "list[Change]":
    if not altered:
        return []
    from thin_runtime.providers.accounts.tools import check_gecos, regroup, tools_for

    name = account["name"]
    check_gecos(altered)
    fields = {key: value for key, value in altered.items() if key != "groups"}
    effects: "Effects" = {("user", name): {**account, **altered}}

    def set_fields(writer: "Writer") -> Done:
        tools_for(writer).change_user(name, fields, move_home, unique)
        return Done(f"changed the {', '.join(fields)} of {name}", fields)

    def set_groups(writer: "Writer") -> Done:
        regroup(writer, name, altered["groups"])
        return Done(f"changed the groups of {name}", {"groups": existing_user(writer, name)["groups"]})

    steps = []
    if fields:
        steps.append(Change(f"change the {', '.join(fields)} of {name}", fields, set_fields, effects))
    if "groups" in altered:
        steps.append(Change(f"change the groups of {name}", {"groups": altered["groups"]}, set_groups, effects))
    return steps


def _home(host: "Reader", name: str, home: str) -> "Change | None":
    if not home or host.files.kind(home, follow=True) is not None:
        return None

    def apply(writer: "Writer") -> Done:
        account = existing_user(writer, name)
        writer.files.make_directory(home, 0o755, parents=True, uid=account["uid"], gid=account["gid"])
        return Done(f"made {home}", {"home": home})

    return Change(f"make {home}", {"home": home}, apply, {("path", home): "directory"})


def _hash(current: str, password: "str | int | None", is_clear: bool, enforce: bool) -> str:
    """What the password field should hold, before any lock."""
    if not password or not (enforce or current in ("!", "!!")):
        return current
    if not is_clear:
        return str(password)
    from thin_runtime.providers.accounts.hashes import hash_of, matches

    return current.lstrip("!") if matches(str(password), current.lstrip("!")) else hash_of(str(password))


def _shadow_steps(name: str, shadow: "Record", hashed: str, lock: "bool | None", days: "Record") -> "list[Change]":
    current = shadow["passwd"]
    if lock and not hashed.startswith("!"):
        hashed = "!" + hashed
    elif lock is False and hashed.lstrip("!"):  # to unlock an account without a password would let anyone in
        hashed = hashed.lstrip("!")
    effects: "Effects" = {("shadow", name): {**shadow, **days, "passwd": hashed}}
    if hashed != current and "lstchg" in days:
        shadow = {**shadow, "lstchg": None}  # a new password sets the date
    days = {key: value for key, value in days.items() if value != shadow.get(key)}

    def set_password(tools: "ShadowTools") -> None:
        if not hashed:
            tools.clear_password(name)
        elif hashed == "!" + current or "!" + hashed == current:
            tools.lock_password(name, len(hashed) > len(current))
        else:
            tools.set_hash(name, hashed)

    steps = []
    if hashed != current:
        steps.append(_step(f"password of {name}", {"passwd": _HIDDEN}, effects, set_password))
    if days:
        steps.append(_step(f"password ageing of {name}", days, effects, lambda tools: tools.set_ageing(name, days)))
    return steps


@state("user.absent", lacks=("local",))
def absent(host: "Reader", name: str, purge: bool = False, force: bool = False) -> "Plan":
    """Make sure that there is no user `name`.

    `purge` also removes the home and the mail spool. `force` removes a user who still has processes.
    """
    name = checked_name(name)
    account = find_user(host, name)
    if account is None:
        return Unchanged(f"there is no user {name}")
    effects: "Effects" = {("user", name): None, ("shadow", name): None}
    own = find_group(host, name)
    if own and own["gid"] == account["gid"] and not set(own["members"]) - {name}:
        effects["group", name] = None
    if purge:
        effects["path", account["home"]] = None

    def apply(writer: "Writer") -> Done:
        from thin_runtime.providers.accounts.tools import tools_for

        tools_for(writer).remove_user(name, purge, force)
        gone = {f"{group} group": "removed" for group in account["groups"] if not find_group(writer, group)}
        return Done(f"removed the user {name}", {**gone, name: "removed"})

    return Change(f"remove the user {name}", {name: "removed"}, apply, effects)
