"""States for the names in /etc/hosts, or in the file that the option `hosts.file` names."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.registry import state
from thin_runtime.providers.settings.hosts_file import HostsFile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Changes, Plan
    from thin_runtime.host.access import Reader


@state("host.present")
def present(
    host: "Reader", name: str, ip: "str | list[str]", comment: "str | None" = "", clean: bool = False
) -> "Plan":
    """Give `name` to each address in `ip`. `clean` takes it from all others."""
    hosts, wanted, name = HostsFile(host), list(dict.fromkeys(map(str, as_list(ip)))), str(name)
    current = hosts.addresses(name)
    changes: "Changes" = {}
    for address in wanted:
        if address not in current:
            hosts.add(address, name)
            changes.setdefault("added", {})[address] = [name]
        if comment and hosts.set_comment(address, str(comment).strip()):
            changes.setdefault("comment_added", {})[address] = [comment]
    for address in current if clean else ():
        if address not in wanted:
            hosts.remove(address, name)
            changes.setdefault("removed", {})[address] = [name]
    return hosts.saving(changes)


@state("host.absent")
def absent(host: "Reader", name: str, ip: "str | list[str]") -> "Plan":
    """Take `name` from each address in `ip`. A line that has no name left is removed."""
    hosts = HostsFile(host)
    holders = [address for address in hosts.addresses(str(name)) if address in as_list(ip)]
    for address in holders:
        hosts.remove(address, str(name))
    return hosts.saving({"host": name} if holders else {})


@state("host.only")
def only(host: "Reader", name: str, hostnames: "str | list[str]") -> "Plan":
    """Give the address `name` exactly these names, in this order. An empty list removes it."""
    hosts = HostsFile(host)
    old, new = hosts.names(name), " ".join(map(str, as_list(hostnames))).split()
    if old == new:
        return hosts.saving({})
    hosts.set_names(name, new)
    return hosts.saving({name: {"old": " ".join(old), "new": " ".join(new)}})
