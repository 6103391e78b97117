"""Filters for IP and MAC addresses. Most take one address, or a list of them."""

import ipaddress
import os
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from orchestrator.render.limits import check_size

MOST_HOSTS = 1 << 20

_SHORT_NAMES = {"ll": "link_local", "linklocal": "link_local", "lo": "loopback", "sl": "site_local", "global": "public"}
_KINDS = ("link_local", "loopback", "multicast", "private", "reserved", "site_local", "unspecified")


def _is_of_kind(address: Any, option: str) -> bool:
    kind = _SHORT_NAMES.get(option, option.replace("-", "_"))
    if kind == "public":
        return not address.is_private
    return kind not in _KINDS or getattr(address, f"is_{kind}", False)


def _normal(value: Any, options: str | None = None, version: int | None = None) -> str | None:
    """The usual spelling of an address, with or without a prefix length; None if it is not one of that kind."""
    try:
        address = (ipaddress.ip_interface if "/" in str(value) else ipaddress.ip_address)(value)
    except ValueError:
        return None
    wanted = all(_is_of_kind(address, option.strip()) for option in (options or "").split(","))
    return str(address) if wanted and version in (None, address.version) else None


def _is_many(value: Any) -> bool:
    return isinstance(value, list | tuple | Iterator)


def is_ip(value: Any, options: str | None = None, version: int | None = None) -> bool:
    return _normal(value, options, version) is not None


def ipaddr(value: Any, options: str | None = None, version: int | None = None) -> Any:
    """Of a list, those that fit: version 4 first."""
    if not _is_many(value):
        return _normal(value, options, version) if isinstance(value, str) else None
    found = filter(None, (_normal(each, options, version) for each in value))
    return sorted(found, key=lambda address: ":" in address)


def _for_each(work: Callable[[str], Any]) -> Callable[..., Any]:
    def apply(value: Any, options: str | None = None, version: int | None = None) -> Any:
        found = ipaddr(value, options, version)
        if not found:
            return None
        return [work(each) for each in found] if isinstance(found, list) else work(found)

    return apply


def _network_size(address: str) -> int:
    return ipaddress.ip_network(address, strict=False).num_addresses


def _network_hosts(address: str) -> list[str]:
    check_size(_network_size(address), MOST_HOSTS)
    return [str(host) for host in ipaddress.ip_network(address, strict=False).hosts()]


def ipwrap(value: Any) -> Any:
    if _is_many(value):
        return [ipwrap(each) for each in value]
    return f"[{value}]" if is_ip(value, version=6) else value


def filter_by_networks(values: Any, networks: list[str] | None) -> Any:
    if networks is None:
        return values
    if isinstance(values, Mapping):
        return {interface: filter_by_networks(addresses, networks) for interface, addresses in values.items()}
    parsed = [ipaddress.ip_network(network) for network in networks]
    return [value for value in values for network in parsed if ipaddress.ip_address(value) in network]


def mac_str_to_bytes(text: str) -> bytes:
    digits = text.replace(text[2], "") if len(text) == 17 else text
    if len(digits) != 12:
        raise ValueError(f"`{text}` is not a MAC address")
    return bytes.fromhex(digits)


FILTERS: dict[str, Callable[..., Any]] = {
    "filter_by_networks": filter_by_networks,
    "gen_mac": lambda prefix="AC:DE:48": f"{prefix}:{os.urandom(3).hex(':').upper()}",
    "ip_host": _for_each(lambda address: str(ipaddress.ip_interface(address))),
    "ipaddr": ipaddr,
    "ipv4": partial(ipaddr, version=4),
    "ipv6": partial(ipaddr, version=6),
    "ipwrap": ipwrap,
    "is_ip": is_ip,
    "is_ipv4": partial(is_ip, version=4),
    "is_ipv6": partial(is_ip, version=6),
    "mac_str_to_bytes": mac_str_to_bytes,
    "network_hosts": _for_each(_network_hosts),
    "network_size": _for_each(_network_size),
}
