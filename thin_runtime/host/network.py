"""Interfaces, addresses and routes, asked of the kernel over netlink: a small host may have no `ip`."""

import socket
import struct

from thin_runtime.common.text import to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator

# From linux/netlink.h and linux/rtnetlink.h.
_GET_LINKS, _GET_ADDRESSES, _GET_ROUTES = 18, 22, 26
_ERROR, _DONE, _DUMP_REQUEST = 2, 3, 0x301
_LINK_ADDRESS, _LINK_NAME = 1, 3
_ADDRESS, _LOCAL, _LABEL, _BROADCAST = 1, 2, 3, 4
_DESTINATION, _INTERFACE, _GATEWAY = 1, 4, 5
_SECONDARY, _UP, _MAIN_TABLE = 1, 1, 254
_SCOPES = {0: "global", 200: "site", 253: "link", 254: "host"}
_FAMILIES: "dict[int, str]" = {socket.AF_INET: "inet", socket.AF_INET6: "inet6"}


def _records(data: bytes, header: str) -> "Iterator[tuple[int, bytes]]":
    """Messages and their attributes are laid out alike: a length, a type, and padding to four bytes."""
    size, offset = struct.calcsize(header), 0
    while offset + size <= len(data):
        length, kind = struct.unpack_from(header, data, offset)
        yield kind, data[offset + size : offset + length]
        offset += max(size, (length + 3) & ~3)


def _dump(request: int, header: str) -> "Iterator[tuple[tuple[int, ...], dict[int, bytes]]]":
    size = struct.calcsize(header)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE) as link:
        link.settimeout(10)
        link.send(struct.pack("=IHHII", 16 + size, request, _DUMP_REQUEST, 1, 0) + bytes(size))
        while True:
            for kind, body in _records(link.recv(1 << 16), "=IH10x"):
                if kind in (_DONE, _ERROR):
                    return
                yield struct.unpack_from(header, body), dict(_records(body[size:], "=HH"))


def _name(value: bytes) -> str:
    return to_text(value.rstrip(b"\0"))


def _netmask(length: int) -> str:
    return socket.inet_ntoa(struct.pack("!I", 0xFFFFFFFF << (32 - length) & 0xFFFFFFFF))


def interfaces() -> "dict[str, dict[str, Any]]":
    """In the shape of Salt's `network.interfaces`."""
    names, found = {}, {}
    for (index, flags), fields in _dump(_GET_LINKS, "=4xiI4x"):
        names[index] = _name(fields[_LINK_NAME])
        details: "dict[str, Any]" = {"up": bool(flags & _UP)}
        if _LINK_ADDRESS in fields:
            details["hwaddr"] = ":".join(f"{byte:02x}" for byte in fields[_LINK_ADDRESS])
        found[names[index]] = details
    for (family, length, flags, scope, index), fields in _dump(_GET_ADDRESSES, "=BBBBI"):
        if family not in _FAMILIES or index not in names:
            continue
        address: "dict[str, Any]" = {"address": socket.inet_ntop(family, fields.get(_LOCAL) or fields[_ADDRESS])}
        section = _FAMILIES[family]
        if family == socket.AF_INET6:
            address.update(prefixlen=str(length), scope=_SCOPES.get(scope, str(scope)))
        else:
            broadcast = socket.inet_ntoa(fields[_BROADCAST]) if _BROADCAST in fields else None
            address.update(netmask=_netmask(length), broadcast=broadcast, label=_name(fields.get(_LABEL, b"")))
            if flags & _SECONDARY:
                section, address["type"] = "secondary", "inet"
        found[names[index]].setdefault(section, []).append(address)
    return found


def addresses_of(details: "dict[str, Any]", version: int) -> "list[dict[str, Any]]":
    """The addresses of one interface."""
    sections = ("inet", "secondary") if version == 4 else ("inet6",)
    return [address for section in sections for address in details.get(section, ())]


def in_order(addresses: "Any") -> "list[str]":
    return sorted(
        set(addresses), key=lambda text: socket.inet_pton(socket.AF_INET6 if ":" in text else socket.AF_INET, text)
    )


def routes() -> "list[dict[str, Any]]":
    """The main table, in the shape of Salt's `network.routes`."""
    names = dict(socket.if_nameindex())
    found = []
    for (family, length, table), fields in _dump(_GET_ROUTES, "=BB2xB7x"):
        if family not in _FAMILIES or table != _MAIN_TABLE:
            continue
        nowhere = bytes(4 if family == socket.AF_INET else 16)
        destination = socket.inet_ntop(family, fields.get(_DESTINATION, nowhere))
        found.append(
            {
                "addr_family": _FAMILIES[family],
                "destination": destination if family == socket.AF_INET else f"{destination}/{length}",
                "gateway": socket.inet_ntop(family, fields.get(_GATEWAY, nowhere)),
                "netmask": _netmask(length) if family == socket.AF_INET else "",
                "flags": "UG" if _GATEWAY in fields else "U",
                "interface": names.get(struct.unpack("=i", fields.get(_INTERFACE, bytes(4)))[0], ""),
            }
        )
    return found


def is_default(route: "dict[str, Any]") -> bool:
    return bool(route["destination"] == "::/0" or route["netmask"] == "0.0.0.0")


def resolve(name: str, version: int) -> "list[str]":
    """The addresses that the host's resolver gives for a name."""
    try:
        answers = socket.getaddrinfo(name, None, socket.AF_INET if version == 4 else socket.AF_INET6)
    except (OSError, UnicodeError):
        return []
    return in_order(str(answer[4][0]).partition("%")[0] for answer in answers)


def full_name() -> str:
    """As `hostname --fqdn` gives it."""
    try:
        return socket.getaddrinfo(socket.gethostname(), None, flags=socket.AI_CANONNAME)[0][3] or socket.getfqdn()
    except (OSError, UnicodeError):
        return socket.gethostname()


def names_of(address: str) -> "list[str]":
    """What reverse look-up gives."""
    try:
        name, aliases, _ = socket.gethostbyaddr(address)
    except OSError:
        return []
    return [name, *(alias for alias in aliases if "." in alias)]
