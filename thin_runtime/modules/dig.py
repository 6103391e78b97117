"""Name look-ups. A server that does not answer is an error: an empty list would go into a configuration unseen."""

import time

from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import READS, function
from thin_runtime.host import network
from thin_runtime.modules.addresses import check_ip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader

_MOST_SPF_LOOKUPS = 10  # as RFC 7208 allows


def _dig(reader: "Reader", name: str, kind: str, nameserver: "str | None") -> "list[str]":
    if not reader.which("dig"):
        raise HostError("this look-up needs the program dig on the host")
    server = [f"@{nameserver}"] if nameserver else []
    question = ["-x", str(name)] if kind == "PTR" else ["-q", str(name), "-t", kind]
    lines = reader.run(["dig", "+short", *server, *question]).check().out.splitlines()
    return [line for line in lines if not line.startswith(";")]


def _addresses(reader: "Reader", name: str, version: int, nameserver: "str | None") -> "list[str]":
    if nameserver is None and not reader.which("dig"):
        return network.resolve(name, version)
    return [line for line in _dig(reader, name, "A" if version == 4 else "AAAA", nameserver) if check_ip(reader, line)]


@function("dig.A", "dig.a", "dnsutil.A", effect=READS)
def a(reader: "Reader", host: str, nameserver: "str | None" = None) -> "list[str]":
    """A name's IPv4 addresses. On a host without `dig` they come from its resolver."""
    return _addresses(reader, host, 4, nameserver)


@function("dig.AAAA", "dig.aaaa", "dnsutil.AAAA", effect=READS)
def aaaa(reader: "Reader", host: str, nameserver: "str | None" = None) -> "list[str]":
    """A name's IPv6 addresses. On a host without `dig` they come from its resolver."""
    return _addresses(reader, host, 6, nameserver)


@function("dig.CNAME", "dig.cname", effect=READS)
def cname(reader: "Reader", host: str, nameserver: "str | None" = None) -> str:
    """The name that a name is an alias of; empty if it is none."""
    return "\n".join(_dig(reader, host, "CNAME", nameserver))


@function("dig.PTR", "dig.ptr", effect=READS)
def ptr(reader: "Reader", host: str, nameserver: "str | None" = None) -> "list[str]":
    """The names of an address."""
    return _dig(reader, host, "PTR", nameserver)


@function("dig.TXT", effect=READS)
def txt(reader: "Reader", host: str, nameserver: "str | None" = None) -> "list[str]":
    """A name's TXT records, in quotes."""
    return _dig(reader, host, "TXT", nameserver)


@function("dig.NS", "dig.ns", "dnsutil.NS", effect=READS)
def ns(reader: "Reader", domain: str, resolve: bool = True, nameserver: "str | None" = None) -> "list[str]":
    """The addresses of a domain's name servers or, without `resolve`, their names."""
    names = _dig(reader, domain, "NS", nameserver)
    return [address for name in names for address in a(reader, name, nameserver)] if resolve else names


@function("dig.MX", "dig.mx", "dnsutil.MX", effect=READS)
def mx(reader: "Reader", domain: str, resolve: bool = False, nameserver: "str | None" = None) -> "list[list[str]]":
    """The preference and name of each mail server or, with `resolve`, its first address."""
    servers = [line.split() for line in _dig(reader, domain, "MX", nameserver)]
    return [[rank, *a(reader, name, nameserver)[:1]] for rank, name in servers] if resolve else servers


@function("dig.SPF", "dig.spf", "dnsutil.SPF", effect=READS)
def spf(reader: "Reader", domain: str, record: str = "SPF", nameserver: "str | None" = None) -> "list[str]":
    """The addresses and networks that a domain's SPF policy allows, through its includes and redirects."""
    domains, allowed = [domain], []
    for name in domains:
        if len(domains) > _MOST_SPF_LOOKUPS + 1:
            raise HostError(f"the SPF policy of {domain} needs more than {_MOST_SPF_LOOKUPS} look-ups")
        policies = (line.replace('" "', "").strip('"') for line in txt(reader, name, nameserver))
        for term in next((policy for policy in policies if policy.startswith("v=spf1")), "").split():
            mechanism, _, value = term.lstrip("+~").replace("=", ":", 1).partition(":")
            domains += [value] * (mechanism in ("include", "redirect") and value not in domains)
            allowed += [value] * (mechanism in ("ip4", "ip6"))
    return allowed


@function("dnsutil.parse_hosts", effect=READS)
def parse_hosts(reader: "Reader", hostsfile: str = "/etc/hosts", hosts: "str | None" = None) -> "dict[str, list[str]]":
    """The names of each address in a hosts file, or in the text `hosts`."""
    found: "dict[str, list[str]]" = {}
    for line in (hosts or reader.files.text(hostsfile) or "").splitlines():
        words = line.partition("#")[0].split()
        if words:
            found.setdefault(words[0], []).extend(words[1:])
    return found


@function("dnsutil.serial", effect=READS)
def serial(reader: "Reader", zone: str = "", update: bool = False) -> "Any":
    """A zone's serial number, YYYYMMDDnn. `update` takes the next one and keeps it in a grain, which is a change."""
    key = f"dnsserial_{zone}" if zone else "dnsserial"
    stored, first_today = reader.grains.get(key), time.strftime("%Y%m%d01")
    if not update:
        return stored or first_today
    following = str(max(int(stored or 0) + 1, int(first_today)))
    reader.call("grains.setval", [key, following])
    return following
