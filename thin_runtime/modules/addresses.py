"""The `network` functions that only calculate."""

import ipaddress

from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import PURE, function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.data import HostData


def parsed(text: "Any") -> "ipaddress.IPv4Interface | ipaddress.IPv6Interface":
    """An address, which may have a prefix length or a netmask."""
    try:
        return ipaddress.ip_interface(str(text))
    except ValueError:
        raise HostError(f"`{text}` is not an IP address or network") from None


@function("network.calc_net", effect=PURE)
def calc_net(host: "HostData", ip_addr: str, netmask: "str | int | None" = None) -> str:
    """The network that an address is in, such as `10.1.0.0/16`."""
    return str(parsed(ip_addr if netmask is None else f"{ip_addr}/{netmask}").network)


@function("network.convert_cidr", effect=PURE)
def convert_cidr(host: "HostData", cidr: str) -> "dict[str, str]":
    """A network's `network` address, `netmask` and `broadcast` address."""
    net = parsed(cidr).network
    return {"network": str(net.network_address), "netmask": str(net.netmask), "broadcast": str(net.broadcast_address)}


@function("network.ip_in_subnet", effect=PURE)
def ip_in_subnet(host: "HostData", ip_addr: "str | list[str]", cidr: str) -> bool:
    """Whether the address, or one of a list, is in a network."""
    network = parsed(cidr).network
    return any(parsed(address).ip in network for address in (ip_addr if isinstance(ip_addr, list) else [ip_addr]))


@function("network.is_private", effect=PURE)
def is_private(host: "HostData", ip_addr: str) -> bool:
    """Whether an address is not one of the public internet."""
    return parsed(ip_addr).ip.is_private


@function("network.is_loopback", effect=PURE)
def is_loopback(host: "HostData", ip_addr: str) -> bool:
    """Whether an address is a loopback address."""
    return parsed(ip_addr).ip.is_loopback


@function("network.reverse_ip", effect=PURE)
def reverse_ip(host: "HostData", ip_addr: str) -> str:
    """The name of an address's PTR record."""
    return parsed(ip_addr).ip.reverse_pointer


@function("dig.check_ip", "dnsutil.check_ip", effect=PURE)
def check_ip(host: "HostData", addr: "Any") -> bool:
    """Whether this is an IP address, with or without a prefix length."""
    try:
        return isinstance(addr, str) and bool(parsed(addr))
    except HostError:
        return False
