"""The grains that cost a name look-up, a process or a heavy import. See `common.lazy_grains`."""

import os
import time

from thin_runtime.grains.machine import peek

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from thin_runtime.host.access import Reader

_FIRMWARE = {
    "biosvendor": "bios_vendor",
    "biosversion": "bios_version",
    "biosreleasedate": "bios_date",
    "boardname": "board_name",
    "manufacturer": "sys_vendor",
    "productname": "product_name",
    "serialnumber": "product_serial",
    "uuid": "product_uuid",
}
_SECURE_BOOT = "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"


def _names(host: "Reader") -> "dict[str, Any]":
    from thin_runtime.host.network import full_name, resolve

    fqdn = full_name()
    short, _, domain = fqdn.partition(".")
    return {"fqdn": fqdn, "host": short, "domain": domain, "fqdn_ip4": resolve(fqdn, 4), "fqdn_ip6": resolve(fqdn, 6)}


def _reverse_names(host: "Reader") -> "dict[str, Any]":
    from concurrent.futures import ThreadPoolExecutor

    from thin_runtime.host.network import names_of

    if not host.opts.get("enable_fqdns_grains", True):
        return {"fqdns": []}
    grains = _network(host)
    addresses = [at for at in grains["ipv4"] + grains["ipv6"] if at != "::1" and not at.startswith(("127.", "fe80:"))]
    with ThreadPoolExecutor(32) as pool:
        return {"fqdns": sorted({name for names in pool.map(names_of, addresses) for name in names})}


def _network(host: "Reader") -> "dict[str, Any]":
    from thin_runtime.host import network

    interfaces = network.interfaces()
    defaults = list(filter(network.is_default, network.routes()))
    grains: "dict[str, Any]" = {"ip_gw": bool(defaults), "dns": _resolver(host)}
    for version, family in (4, "inet"), (6, "inet6"):
        held = {name: [at["address"] for at in network.addresses_of(one, version)] for name, one in interfaces.items()}
        gateways = (route["flags"] == "U" or route["gateway"] for route in defaults if route["addr_family"] == family)
        grains[f"ip{version}_interfaces"] = held
        grains[f"ipv{version}"] = network.in_order(address for group in held.values() for address in group)
        grains[f"ip{version}_gw"] = next(gateways, False)
    grains["ip_interfaces"] = {
        name: grains["ip4_interfaces"][name] + grains["ip6_interfaces"][name] for name in interfaces
    }
    grains["hwaddr_interfaces"] = {name: one["hwaddr"] for name, one in interfaces.items() if "hwaddr" in one}
    return grains


def _resolver(host: "Reader") -> "dict[str, Any]":
    """systemd-resolved's own file names the real servers, where /etc/resolv.conf names only its stub."""
    text = peek(host.files, "/run/systemd/resolve/resolv.conf") or peek(host.files, "/etc/resolv.conf")
    lines = [line.replace(";", "#").partition("#")[0].split() for line in text.splitlines()]

    def values(keyword: str) -> "list[str]":
        return list(dict.fromkeys(word for words in lines if words[:1] == [keyword] for word in words[1:]))

    servers = values("nameserver")
    return {
        "nameservers": servers,
        "ip4_nameservers": [server for server in servers if ":" not in server],
        "ip6_nameservers": [server for server in servers if ":" in server],
        "domain": "".join(values("domain")[-1:]),
        **{keyword: values(keyword) for keyword in ("sortlist", "search", "options")},
    }


def _hardware(host: "Reader") -> "dict[str, Any]":
    files = host.files
    rows = (line.partition(":") for line in peek(files, "/proc/cpuinfo").partition("\n\n")[0].splitlines())
    cpu = {key.strip(): value.strip() for key, _, value in rows}
    real = (name for name in files.names("/sys/block") if files.kind(f"/sys/block/{name}/device"))
    spinning = {name: peek(files, f"/sys/block/{name}/queue/rotational") for name in real}
    firmware = {name: peek(files, f"/sys/class/dmi/id/{file}") for name, file in _FIRMWARE.items()}
    parameters = (word.partition("=") for word in peek(files, "/proc/cmdline").split())
    return {
        **{name: value for name, value in firmware.items() if value},
        "cpu_model": cpu.get("model name") or cpu.get("cpu") or cpu.get("vendor_id") or "Unknown",
        "cpu_flags": (cpu.get("flags") or cpu.get("Features") or "").split(),
        "disks": [name for name in spinning if spinning[name] == "1"],
        "ssds": [name for name in spinning if spinning[name] == "0"],
        "efi": files.kind("/sys/firmware/efi") is not None,
        "efi-secure-boot": peek(files, _SECURE_BOOT).endswith("\1"),
        "kernelparams": [[key, value.strip('"') if equals else None] for key, equals, value in parameters],
    }


def _account(host: "Reader") -> "dict[str, Any]":
    import grp
    import pwd
    from hashlib import sha256

    def name_of(find: "Callable[[int], Any]", number: int) -> "Any":
        try:
            return find(number)[0]
        except KeyError:
            return str(number)

    environment = host.context.environment
    locale = environment.get("LC_ALL") or environment.get("LC_CTYPE") or environment.get("LANG") or "C.UTF-8"
    language, _, encoding = locale.partition(".")
    return {
        "username": name_of(pwd.getpwuid, os.geteuid()),
        "groupname": name_of(grp.getgrgid, os.getegid()),
        "server_id": int(sha256(str(host.opts.get("id", "")).encode()).hexdigest(), 16) % 2**31,
        "locale_info": {
            "defaultlanguage": language,
            "defaultencoding": encoding or None,
            "detectedencoding": "utf-8",
            "timezone": time.strftime("%Z"),
        },
    }


def _systemd(host: "Reader") -> "dict[str, Any]":
    lines = host.run(["systemctl", "--version"]).out.splitlines() if host.which("systemctl") else []
    return {"systemd": {"version": lines[0].split()[1], "features": lines[1]}} if len(lines) > 1 else {}


LOOKUPS: "dict[str, Callable[[Reader], dict[str, Any]]]" = {
    "names": _names,
    "reverse_names": _reverse_names,
    "network": _network,
    "hardware": _hardware,
    "account": _account,
    "systemd": _systemd,
}
