"""States for users' crontabs."""

import os

from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Unchanged
from thin_runtime.common.registry import state
from thin_runtime.common.text import to_text
from thin_runtime.providers.accounts.lookup import find_user
from thin_runtime.providers.settings.crontab import FIELDS, Crontab, Item, crontab_of, crontab_text, installing
from thin_runtime.providers.settings.steps import lines_of, one_line, text_of, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader

_RANDOM = {"minute": (0, 59), "hour": (0, 23), "daymonth": (1, 28), "month": (1, 12), "dayweek": (0, 6)}


def _identifier(identifier: object, command: str) -> "str | None":
    if identifier is False:
        return command
    return None if identifier in (None, "") else one_line(identifier, "identifier")


def _time(field: str, value: object, current: "str | None") -> str:
    """A random choice is made once, and then kept."""
    text = "*" if value is None else word(value, field).lower()
    low, colon, high = text.partition(":")
    if text == "random":
        least, most = _RANDOM[field]
        if current not in (None, "*"):
            return str(current)
    elif colon and low.isdigit() and high.isdigit():
        least, most = sorted((int(low), int(high)))
        if current and current.isdigit() and least <= int(current) <= most:
            return current
    else:
        return text
    return str(least + int.from_bytes(os.urandom(4), "big") % (most - least + 1))


def _replacing(host: "Reader", user: str, name: str, tab: Crontab, old: "list[Item]", new: "Item | None") -> "Plan":
    if [item.fields for item in old] == ([new.fields] if new else []):
        return Unchanged(f"the crontab of {user} is as wanted")
    return installing(host, user, tab.text_with(old, new), {user: name})


def _removing(host: "Reader", user: str, name: str, is_meant: "Callable[[Item], bool]") -> "Plan":
    tab = crontab_of(host, user) if find_user(host, user) else Crontab("")
    return _replacing(host, user, name, tab, list(filter(is_meant, tab.items)), None)


@state("cron.present")
def present(
    host: "Reader",
    name: str,
    user: str = "root",
    minute: "str | int | None" = "*",
    hour: "str | int | None" = "*",
    daymonth: "str | int | None" = "*",
    month: "str | int | None" = "*",
    dayweek: "str | int | None" = "*",
    comment: "str | None" = None,
    commented: bool = False,
    identifier: "str | int | bool | None" = False,
    special: "str | None" = None,
) -> "Plan":
    """Have cron run the command `name` as `user`.

    The job is found again by `identifier`, which defaults to the command: give one, or a changed command leaves
    the old job in place. A time may be `random`, or `'10:20'` for a random value in that range; it is chosen once.
    `special`, such as `@reboot`, stands in for the times. `commented` keeps the job but switches it off.
    """
    command = one_line(str(name).strip(), "name")
    known_as = _identifier(identifier, command)
    tab = crontab_of(host, user)
    old = [item for item in tab.items if item.is_job(command, known_as)]
    old = ([item for item in old if item.fields["identifier"]] or old)[:1]
    current = old[0].fields if old else {}
    note = (
        current.get("comment")
        if comment is None
        else "\n".join(line.lstrip("# ") for line in str(comment).strip().split("\n"))
    )
    fields = {"cmd": command, "identifier": known_as, "commented": bool(commented)}
    fields["comment"] = note or ("" if known_as else None)
    if special:
        if not word(special, "special").startswith("@"):
            raise HostError(f"`special` must start with @, as in @daily, not {special}")
        fields["spec"] = special
    else:
        times = zip(FIELDS, (minute, hour, daymonth, month, dayweek))
        fields.update({field: _time(field, value, current.get(field)) for field, value in times})
    return _replacing(host, user, command, tab, old, Item("special" if special else "crons", fields))


@state("cron.absent", ignores=("minute", "hour", "daymonth", "month", "dayweek", "comment", "commented"))
def absent(
    host: "Reader",
    name: str,
    user: str = "root",
    identifier: "str | int | bool | None" = False,
    special: "str | None" = None,
) -> "Plan":
    """Remove the job with this `identifier`, which defaults to the command `name`. Jobs added by hand stay."""
    command = str(name).strip()
    known_as = _identifier(identifier, command)

    def is_meant(item: Item) -> bool:
        return item.is_job(command, known_as) and special in (None, item.fields.get("spec"))

    return _removing(host, user, command, is_meant)


@state("cron.env_present")
def env_present(host: "Reader", name: str, value: "str | int | float | None" = None, user: str = "root") -> "Plan":
    """Set the variable `name` for the jobs of `user`."""
    if "=" in word(name, "name"):
        raise HostError("`name` cannot hold =")
    text = "" if value is None else one_line(value, "value").strip()
    tab = crontab_of(host, user)
    old = [item for item in tab.items if item.is_setting(name)]
    return _replacing(host, user, name, tab, old, Item("env", {"name": name, "value": text or '""'}))


@state("cron.env_absent")
def env_absent(host: "Reader", name: str, user: str = "root") -> "Plan":
    """Remove the variable `name` from the crontab of `user`."""
    return _removing(host, user, name, lambda item: item.is_setting(name.strip()))


@state("cron.file", lacks=("backup",))
def file(
    host: "Reader",
    name: str,
    source_hash: "str | None" = None,
    source_hash_name: "str | None" = None,
    user: str = "root",
    template: "str | None" = None,
    context: "dict[str, Any] | None" = None,
    defaults: "dict[str, Any] | None" = None,
    replace: bool = True,
    **variables: "Any",
) -> "Plan":
    """Make the source `name` the whole crontab of `user`. With `replace: false`, only if the user has none."""
    from thin_runtime.providers.rewrite import diff_of

    old = crontab_text(host, user)
    new = text_of(
        lines_of(to_text(host.sources.open(name, source_hash or None, source_hash_name=source_hash_name).read()))
    )
    if old == new or (old and not replace):
        return Unchanged(f"the crontab of {user} is as wanted")
    return installing(host, user, new, {"diff": diff_of(host, f"crontab of {user}", old, new)})
