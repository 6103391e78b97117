"""The state for the host's time zone."""

from thin_runtime.common.errors import Missing
from thin_runtime.common.plans import Change, Done, combine
from thin_runtime.common.registry import state
from thin_runtime.providers.rewrite import rewrite
from thin_runtime.providers.settings.assignments import booted_by_systemd
from thin_runtime.providers.settings.steps import lines_of, remembered, running, text_of, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader, Writer

_ZONES, _LINK, _NAME_FILE, _ADJTIME = "/usr/share/zoneinfo", "/etc/localtime", "/etc/timezone", "/etc/adjtime"


def current_zone(host: "Reader") -> str:
    def load() -> str:
        kind = host.files.kind(_LINK)
        if kind == "link":
            return host.files.link_target(_LINK).rpartition("zoneinfo/")[2]
        named = (host.files.text(_NAME_FILE) or "").strip()
        return "UTC" if kind is None else named if _is_copy_of(host, named) else ""

    return remembered(host, ("timezone", ""), load)


def _is_copy_of(host: "Reader", zone: str) -> bool:
    path = f"{_ZONES}/{zone}"
    return host.files.kind(path, follow=True) == "file" and host.files.read(path) == host.files.read(_LINK)


def has_local_clock(host: "Reader") -> bool:
    return lines_of(host.files.text(_ADJTIME))[2:3] == ["LOCAL"]


def _linking(host: "Reader", zone: str) -> "Change":
    path = f"{_ZONES}/{zone}"
    if ".." in zone or host.files.kind(path, follow=True) != "file":
        raise Missing(f"there is no time zone {zone} in {_ZONES}")

    def apply(writer: "Writer") -> Done:
        writer.files.symlink(_LINK, path)
        return Done(f"set the time zone to {zone}", {"timezone": zone})

    return Change(f"set the time zone to {zone}", {"timezone": zone}, apply, {("timezone", ""): zone})


def _clock_to_utc(host: "Reader") -> "Change | None":
    if booted_by_systemd(host):
        return running("keep the hardware clock in UTC", {"utc": True}, ["timedatectl", "set-local-rtc", "false"])
    return rewrite(host, _ADJTIME, text_of([*lines_of(host.files.text(_ADJTIME))[:2], "UTC"]), {"utc": True})


@state("timezone.system")
def system(host: "Reader", name: str, utc: bool = True) -> "Plan":
    """Set the host's time zone, such as `Europe/Berlin`.

    `utc` keeps the hardware clock in UTC; when it is false, the clock stays as it is.
    """
    steps: "list[Change | None]" = []
    if current_zone(host) != word(name, "name"):
        steps.append(_linking(host, name))
    if host.files.kind(_NAME_FILE) == "file" and (host.files.text(_NAME_FILE) or "").strip() != name:
        steps.append(rewrite(host, _NAME_FILE, f"{name}\n", {"timezone": name}))
    if utc and has_local_clock(host):
        steps.append(_clock_to_utc(host))
    return combine(steps, f"the time zone is {name}")
