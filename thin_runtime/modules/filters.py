"""The host's side of the Jinja filters of the same names."""

import os

from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import READS, function
from thin_runtime.common.text import to_bytes, to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Reader

_CONNECT_SECONDS = 2


def _is_binary(path: str, size: int) -> bool:
    from codecs import utf_8_decode

    with open(to_bytes(path), "rb") as file:
        start = file.read(size)
    try:
        return "\0" in utf_8_decode(start, "strict", False)[0]
    except UnicodeDecodeError:
        return True


@function("filters.is_bin_file", effect=READS)
def is_bin_file(host: "Reader", path: str) -> bool:
    """Whether `path` is a file that does not start as UTF-8 text."""
    return host.files.kind(path, follow=True) == "file" and _is_binary(path, 2048)


@function("filters.is_text_file", effect=READS)
def is_text_file(host: "Reader", path: str, blocksize: int = 512) -> bool:
    """Whether `path` is a file that starts as UTF-8 text."""
    return host.files.kind(path, follow=True) == "file" and not _is_binary(path, blocksize)


@function("filters.is_empty", effect=READS)
def is_empty(host: "Reader", filename: str) -> bool:
    """Whether there is a file of no bytes at this path."""
    status = host.files.status(filename, follow=True)
    return status is not None and status.st_size == 0


@function("filters.list_files", effect=READS)
def list_files(host: "Reader", directory: str) -> "list[str]":
    """A folder and all that is below it, sorted."""
    walk = os.walk(to_bytes(directory))
    below = [to_text(os.path.join(top, name)) for top, folders, files in walk for name in folders + files]
    return sorted([directory, *below])


@function("filters.get_uid", effect=READS)
def get_uid(host: "Reader", user: "str | None" = None) -> "int | None":
    """A user's number, or that of the user who runs the states; None if there is no such user."""
    return os.geteuid() if user is None else (host.call("user.info", [user]) or {}).get("uid")


@function("filters.dns_check", effect=READS)
def dns_check(host: "Reader", addr: str, port: "int | str", safe: bool = False, ipv6: "bool | None" = None) -> str:
    """The first of a name's addresses that takes a connection to `port`, or else its first; IPv6 in brackets."""
    import socket

    family = socket.AF_INET if ipv6 is False else socket.AF_UNSPEC
    try:
        found = [str(each[4][0]) for each in socket.getaddrinfo(addr, port, family, socket.SOCK_STREAM)]
    except OSError as error:
        raise HostError(f"cannot resolve {addr}: {error.strerror}") from None
    if ipv6:
        found.sort(key=lambda address: ":" not in address)

    def answers(address: str) -> bool:
        try:
            socket.create_connection((address, int(port)), _CONNECT_SECONDS).close()
        except OSError:
            return False
        return True

    address = next(filter(answers, found), found[0]) if len(found) > 1 else found[0]
    return f"[{address}]" if ":" in address else address
