"""Functions for the host's time zone."""

from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.providers.settings.steps import carry_out
from thin_runtime.states.timezone import current_zone, has_local_clock, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Reader, Writer


@function("timezone.get_zone", effect=READS)
def get_zone(host: "Reader") -> str:
    """The zone's name, such as `Europe/Berlin`."""
    return current_zone(host)


@function("timezone.zone_compare", effect=READS)
def zone_compare(host: "Reader", timezone: str) -> bool:
    """Whether this is the host's zone."""
    return current_zone(host) == timezone


@function("timezone.get_zonecode", effect=READS)
def get_zonecode(host: "Reader") -> str:
    """The zone's short name now, such as `CET`."""
    return host.run(["date", "+%Z"]).check().out


@function("timezone.get_offset", effect=READS)
def get_offset(host: "Reader") -> str:
    """The offset from UTC now, such as `+0100`."""
    return host.run(["date", "+%z"]).check().out


@function("timezone.get_hwclock", effect=READS)
def get_hwclock(host: "Reader") -> str:
    """What the hardware clock keeps: `UTC` or `localtime`."""
    return "localtime" if has_local_clock(host) else "UTC"


@function("timezone.set_zone", effect=WRITES)
def set_zone(host: "Writer", timezone: str) -> bool:
    """Set the zone."""
    carry_out(host, system(host, timezone, utc=False))
    return True
