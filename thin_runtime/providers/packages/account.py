"""What a host has installed, in the form from which the controller can work out what else it needs."""

from thin_runtime.providers.packages import database
from thin_runtime.providers.packages.databases import Dpkg, field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Reader

_FIELDS = "Status Version Architecture Multi-Arch Essential Provides Pre-Depends Depends Breaks Conflicts Replaces"


def account(host: "Reader") -> str:
    """For dpkg, its status file without the descriptions. Otherwise a line for each name and version."""
    installed = database(host)
    if not isinstance(installed, Dpkg):
        return "".join(f"{name} {each}\n" for name, versions in sorted(installed.versions.items()) for each in versions)
    lines = []
    for name in sorted(installed.versions):
        values = ((key, field(installed.records[name], key)) for key in _FIELDS.split())
        lines += [f"Package: {name.partition(':')[0]}", *(f"{key}: {value}" for key, value in values if value), ""]
    return "".join(f"{line}\n" for line in lines)
