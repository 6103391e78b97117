"""Package managers. A `Database` says what is installed; a `Manager` is loaded only to ask for more, or to act."""

from thin_runtime.common.errors import HostError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping

    from thin_runtime.host.access import Reader
    from thin_runtime.providers.packages.base import Manager
    from thin_runtime.providers.packages.databases import Database

# Each manager's programs, the families whose own it is, and its database.
_MANAGERS = {
    "apt": (("apt-get",), ("Debian",), "dpkg"),
    "zypper": (("zypper",), ("Suse",), "rpm"),
    "dnf": (("dnf", "yum"), ("RedHat",), "rpm"),
    "pacman": (("pacman",), ("Arch",), "pacman"),
    "apk": (("apk",), ("Alpine",), "apk"),
}


def manager_name(host: "Reader") -> str:
    """The manager of the grain `os_family`, or on an unknown family the first that is installed."""
    family = host.grains.get("os_family")
    for name, (_, families, _) in _MANAGERS.items():
        if family in families:
            return name
    for name, (programs, _, _) in _MANAGERS.items():
        if any(map(host.which, programs)):
            return name
    raise HostError(f"this host has none of the package managers that orch knows: {', '.join(_MANAGERS)}")


def database(host: "Reader") -> "Database":
    from thin_runtime.providers.packages.databases import DATABASES

    kind = DATABASES[_MANAGERS[manager_name(host)][2]]
    return host.fact(kind, kind.files)


def manager(host: "Reader", options: "Mapping[str, Any] | None" = None) -> "Manager":
    """`options` are Salt's arguments, such as `fromrepo`. As in Salt, each manager heeds only its own."""
    name = manager_name(host)
    module = __import__(f"{__name__}.{name}", fromlist=["*"])
    own: "type[Manager]" = getattr(module, name.capitalize())
    if host.opts.get("supplied"):
        from thin_runtime.providers.packages.supplied import supplied_manager

        return supplied_manager(own, host, options or {})
    return own(host, options or {})
