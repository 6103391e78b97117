"""Functions for users' crontabs. They see only the part below the line that marks it as managed."""

from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.providers.settings.crontab import crontab_of, crontab_text
from thin_runtime.providers.settings.steps import carry_out
from thin_runtime.states import cron

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.providers.accounts.lookup import Record


@function("cron.raw_cron", effect=READS)
def raw_cron(host: "Reader", user: str) -> str:
    """The whole crontab, as text."""
    return crontab_text(host, user)


@function("cron.list_tab", "cron.ls", effect=READS)
def list_tab(host: "Reader", user: str) -> "dict[str, list[Any]]":
    """The crontab's unmanaged lines (`pre`), variables (`env`), jobs (`crons`) and @ jobs (`special`)."""
    tab = crontab_of(host, user)
    kinds = {kind: [item.fields for item in tab.items if item.kind == kind] for kind in ("crons", "special", "env")}
    return {"pre": tab.unmanaged, **kinds}


@function("cron.get_entry", effect=READS)
def get_entry(host: "Reader", user: str, identifier: "str | None" = None, cmd: "str | None" = None) -> "Record | bool":
    """The job with this identifier or command; False if there is none."""
    tab = list_tab(host, user)
    key, value = ("identifier", identifier) if identifier else ("cmd", cmd)
    return next((job for job in tab["crons"] + tab["special"] if job[key] == value), False)


def _set(host: "Writer", user: str, plan: "Plan") -> str:
    before = len(crontab_of(host, user).items)
    if not carry_out(host, plan):
        return "present"
    return "new" if len(crontab_of(host, user).items) > before else "updated"


@function("cron.set_job", effect=WRITES)
def set_job(
    host: "Writer",
    user: str,
    minute: "str | int",
    hour: "str | int",
    daymonth: "str | int",
    month: "str | int",
    dayweek: "str | int",
    cmd: str,
    commented: bool = False,
    comment: "str | None" = None,
    identifier: "str | None" = None,
) -> str:
    """Add or update a job. Returns `new`, `updated` or `present`."""
    return _set(
        host,
        user,
        cron.present(host, cmd, user, minute, hour, daymonth, month, dayweek, comment, commented, identifier),
    )


@function("cron.set_special", effect=WRITES)
def set_special(
    host: "Writer",
    user: str,
    special: str,
    cmd: str,
    commented: bool = False,
    comment: "str | None" = None,
    identifier: "str | None" = None,
) -> str:
    """Add or update a job that runs at a time such as `@reboot`. Returns `new`, `updated` or `present`."""
    return _set(
        host,
        user,
        cron.present(host, cmd, user, comment=comment, commented=commented, identifier=identifier, special=special),
    )


@function("cron.rm_job", "cron.rm", "cron.rm_special", effect=WRITES)
def rm_job(host: "Writer", user: str, cmd: str, special: "str | None" = None, identifier: "str | None" = None) -> str:
    """Remove a job. Returns `removed` or `absent`."""
    return "removed" if carry_out(host, cron.absent(host, cmd, user, identifier, special)) else "absent"


@function("cron.set_env", effect=WRITES)
def set_env(host: "Writer", user: str, name: str, value: "str | None" = None) -> str:
    """Set a variable. Returns `new`, `updated` or `present`."""
    return _set(host, user, cron.env_present(host, name, value, user))


@function("cron.rm_env", effect=WRITES)
def rm_env(host: "Writer", user: str, name: str) -> str:
    """Remove a variable. Returns `removed` or `absent`."""
    return "removed" if carry_out(host, cron.env_absent(host, name, user)) else "absent"
