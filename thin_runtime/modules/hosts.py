"""Functions for /etc/hosts."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.providers.settings.hosts_file import HostsFile
from thin_runtime.providers.settings.steps import carry_out
from thin_runtime.states.host import absent, present

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader, Writer


@function("hosts.list_hosts", effect=READS)
def list_hosts(host: "Reader") -> "dict[str, Any]":
    """For each address, its `aliases`, and its `comment` if it has one."""
    found: "dict[str, Any]" = {}
    for _, line in HostsFile(host).holding():
        found.setdefault(line.address, {"aliases": []})["aliases"] += line.names
        if line.comment:
            found[line.address]["comment"] = line.comment
    return found


@function("hosts.get_ip", effect=READS)
def get_ip(reader: "Reader", host: str) -> str:
    """The first address that has this name; empty if none has."""
    return (HostsFile(reader).addresses(host) or [""])[0]


@function("hosts.get_alias", effect=READS)
def get_alias(host: "Reader", ip: str) -> "list[str]":
    """The names of an address."""
    return HostsFile(host).names(ip)


@function("hosts.has_pair", effect=READS)
def has_pair(host: "Reader", ip: str, alias: "str | list[str]") -> bool:
    """Whether the address has this name, or all of these."""
    return set(as_list(alias)) <= set(get_alias(host, ip))


@function("hosts.add_host", effect=WRITES)
def add_host(host: "Writer", ip: str, alias: str) -> bool:
    """Give an address one more name."""
    carry_out(host, present(host, alias, ip))
    return True


@function("hosts.rm_host", effect=WRITES)
def rm_host(host: "Writer", ip: str, alias: str) -> bool:
    """Take a name from an address."""
    carry_out(host, absent(host, alias, ip))
    return True


@function("hosts.set_host", effect=WRITES)
def set_host(host: "Writer", ip: str, alias: str, comment: "str | None" = None) -> bool:
    """Make the words of `alias` the only names of an address."""
    hosts = HostsFile(host)
    hosts.set_names(ip, alias.split())
    if comment:
        hosts.set_comment(ip, comment)
    carry_out(host, hosts.saving({ip: alias}))
    return True
