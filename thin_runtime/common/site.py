"""Telling what lives inside a site from what must be brought there."""

from fnmatch import fnmatchcase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable


def is_remote(address: str) -> bool:
    """Whether it is on another machine: a URL, or git's `server:path`."""
    return ":" in address.partition("/")[0] and not address.startswith(("file:", "copy:", "cdrom:"))


def is_provided(patterns: "Iterable[str]", address: str) -> bool:
    """Each pattern is a glob on an address without its login, on its server's name, or on `pkg:NAME` or `pip:NAME`."""
    forms = [address]
    if not address.startswith(("pkg:", "pip:")):
        scheme, separator, rest = address.partition("://") if "://" in address else ("", "", address)
        server, slash, path = rest.partition("/")
        server = server.rpartition("@")[2]
        plain = f"{scheme}{separator}{server}{slash}{path}"
        forms = [plain, f"{plain}/", server, server.partition(":")[0]] + [address] * (not separator)
    return any(fnmatchcase(form, pattern) for pattern in patterns for form in forms)
