"""Telling what lives inside a site from what must be brought there."""

from fnmatch import fnmatchcase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable


def is_remote(address: str) -> bool:
    """Whether it is on another machine: a URL, or git's `server:path`."""
    return ":" in address.partition("/")[0] and not address.startswith(("file:", "copy:", "cdrom:"))


def address_in(requirement: str) -> str:
    """The URL that one of pip's words would have it contact, if any."""
    head, separator, rest = requirement.partition("://")
    scheme = head.replace("+", " ").replace("@", " ").replace("=", " ").rpartition(" ")[2]
    return f"{scheme}://{rest.partition(' ')[0]}" if separator and scheme != "file" else ""


def is_provided(patterns: "Iterable[str]", address: str) -> bool:
    """Each pattern is a glob: on `pkg:NAME` or `pip:NAME`, on a server's name or, if it has a slash, on an address."""
    if address.startswith(("pkg:", "pip:")):
        return any(fnmatchcase(address, each) for each in patterns if each.startswith(address[:4]) or each == "*")
    scheme, separator, rest = address.partition("://") if "://" in address else ("", "", address)
    server, slash, path = rest.partition("/")
    server = server.rpartition("@")[2]
    place = f"{server}{slash}{path}"
    servers, wholes = [server, server.partition(":")[0]], [scheme + separator + place, place]
    wholes += [f"{whole}/" for whole in wholes] + [address] * (not separator)
    globs = (each + "*" * each.endswith("/") for each in patterns)
    return any(fnmatchcase(form, each) for each in globs for form in (wholes if "/" in each else servers))
