"""The host's interfaces, addresses and routes."""

import socket

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError, describe
from thin_runtime.common.lookups import glob_matches
from thin_runtime.common.registry import READS, function
from thin_runtime.host import network
from thin_runtime.modules.addresses import ip_in_subnet, parsed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader


def _held(version: int, interface: "Any", include_loopback: bool) -> "list[Any]":
    """Each address with its network. `interface` is a glob, a list of them, or several with commas."""
    globs = interface.split(",") if isinstance(interface, str) else as_list(interface) or ["*"]
    found = [
        parsed(f"{address['address']}/{address.get('netmask') or address['prefixlen']}")
        for name, details in network.interfaces().items()
        if any(glob_matches(name, glob.strip()) for glob in globs)
        for address in network.addresses_of(details, version)
    ]
    return [address for address in found if include_loopback or not address.ip.is_loopback]


def _addresses(version: int, interface: "Any", include_loopback: bool, cidr: "str | None") -> "list[Any]":
    addresses = sorted({address.ip for address in _held(version, interface, include_loopback)})
    return [address for address in addresses if not cidr or address in parsed(cidr).network]


def _networks(version: int, interface: "Any", include_loopback: bool = False, verbose: bool = False) -> "Any":
    networks = sorted({address.network for address in _held(version, interface, include_loopback)})
    if not verbose:
        return list(map(str, networks))
    return {
        str(net): {
            "address": str(net.network_address),
            "netmask": str(net.netmask),
            "num_addresses": net.num_addresses,
            "prefixlen": net.prefixlen,
        }
        for net in networks
    }


def _interface(name: str) -> "dict[str, Any]":
    found = network.interfaces()
    if name not in found:
        raise HostError(f"there is no interface {name}; there are {', '.join(found)}")
    return found[name]


@function("network.interfaces", effect=READS)
def interfaces(host: "Reader") -> "dict[str, Any]":
    """Each interface's `hwaddr`, whether it is `up`, and its `inet`, `inet6` and `secondary` addresses."""
    return network.interfaces()


@function("network.interface", effect=READS)
def interface(host: "Reader", iface: str) -> "Any":
    """The IPv4 addresses of one interface, with their netmasks."""
    return _interface(iface).get("inet", [])


@function("network.interface_ip", effect=READS)
def interface_ip(host: "Reader", iface: str) -> str:
    """The first IPv4 address of an interface; empty if it has none."""
    return next((str(address["address"]) for address in interface(host, iface)), "")


@function("network.hw_addr", "network.hwaddr", effect=READS)
def hw_addr(host: "Reader", iface: str) -> "Any":
    """The hardware address of an interface."""
    return _interface(iface).get("hwaddr", "")


@function("network.ip_addrs", "network.ipaddrs", effect=READS)
def ip_addrs(
    host: "Reader",
    interface: "str | list[str] | None" = None,
    include_loopback: bool = False,
    cidr: "str | None" = None,
    type: "str | None" = None,
) -> "list[str]":
    """The IPv4 addresses: of all interfaces or those named, in the network `cidr`, `public` or `private`."""
    unwanted = {"public": True, "private": False}.get(type or "")
    return [str(found) for found in _addresses(4, interface, include_loopback, cidr) if found.is_private != unwanted]


@function("network.ip_addrs6", "network.ipaddrs6", effect=READS)
def ip_addrs6(
    host: "Reader",
    interface: "str | list[str] | None" = None,
    include_loopback: bool = False,
    cidr: "str | None" = None,
) -> "list[str]":
    """The IPv6 addresses: of all interfaces or those named, in the network `cidr`."""
    return list(map(str, _addresses(6, interface, include_loopback, cidr)))


@function("network.subnets", effect=READS)
def subnets(host: "Reader", interfaces: "str | list[str] | None" = None) -> "Any":
    """The IPv4 networks that the host is in."""
    return _networks(4, interfaces)


@function("network.subnets6", effect=READS)
def subnets6(host: "Reader") -> "Any":
    """The IPv6 networks that the host is in."""
    return _networks(6, None)


@function("network.ip_networks", effect=READS)
def ip_networks(
    host: "Reader", interface: "str | list[str] | None" = None, include_loopback: bool = False, verbose: bool = False
) -> "Any":
    """The IPv4 networks of some interfaces; with `verbose`, a mapping that describes each."""
    return _networks(4, interface, include_loopback, verbose)


@function("network.ip_networks6", effect=READS)
def ip_networks6(
    host: "Reader", interface: "str | list[str] | None" = None, include_loopback: bool = False, verbose: bool = False
) -> "Any":
    """The IPv6 networks of some interfaces; with `verbose`, a mapping that describes each."""
    return _networks(6, interface, include_loopback, verbose)


@function("network.in_subnet", effect=READS)
def in_subnet(host: "Reader", cidr: str) -> bool:
    """Whether the host has an address in this network."""
    return ip_in_subnet(host, ip_addrs(host) + ip_addrs6(host), cidr)


@function("network.routes", effect=READS)
def routes(host: "Reader", family: "str | None" = None) -> "list[dict[str, Any]]":
    """The main routing table. `family` is `inet` or `inet6`."""
    if family not in (None, "inet", "inet6"):
        raise HostError(f"the family is inet or inet6, not {family}")
    return [route for route in network.routes() if family in (None, route["addr_family"])]


@function("network.default_route", effect=READS)
def default_route(host: "Reader", family: "str | None" = None) -> "list[dict[str, Any]]":
    """The default routes. `family` is `inet` or `inet6`."""
    return list(filter(network.is_default, routes(host, family)))


@function("network.get_route", effect=READS)
def get_route(host: "Reader", ip: str) -> "dict[str, Any]":
    """The `gateway`, `interface` and `source` address that lead to an address. It needs the program `ip`."""
    words = host.run(["ip", "route", "get", str(parsed(ip).ip)]).check().out.split()
    after = dict(zip(words, words[1:]))
    return {"destination": ip, "gateway": after.get("via"), "interface": after.get("dev"), "source": after.get("src")}


@function("network.get_hostname", effect=READS)
def get_hostname(host: "Reader") -> str:
    """The kernel's name for the host, as it is now."""
    return socket.gethostname()


@function("network.get_fqdn", effect=READS)
def get_fqdn(host: "Reader") -> str:
    """The host's full name, as it is now."""
    return network.full_name()


@function("network.ping", effect=READS)
def ping(reader: "Reader", host: str, timeout: "int | bool" = False, return_boolean: bool = False) -> "str | bool":
    """What `ping` prints for four packets or, with `return_boolean`, whether any was answered."""
    done = reader.run(["ping", "-c", "4", *(["-W", str(timeout)] if timeout else []), "--", str(host)])
    reader.retcode = done.retcode
    return done.ok if return_boolean else done.out or done.err


@function("network.connect", effect=READS)
def connect(reader: "Reader", host: str, port: int, timeout: float = 5) -> "dict[str, Any]":
    """Whether a TCP connection can be made, as `result` and `comment`."""
    try:
        socket.create_connection((str(host), int(port)), timeout).close()
    except OSError as error:
        return {"result": False, "comment": f"cannot connect to {host} on port {port}: {describe(error)}"}
    return {"result": True, "comment": f"connected to {host} on port {port}"}
