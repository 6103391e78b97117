"""Grains for hosts that cannot be asked: samples of the common platforms, and files that `orch show grains` saved."""

from pathlib import Path
from typing import Any, cast

from orchestrator import yaml_io
from orchestrator.errors import UsageError
from orchestrator.inventory.source import parse_yaml, read_text
from thin_runtime.common.binding import suggestion
from thin_runtime.grains.release import package_architecture, release_grains
from thin_runtime.host.files import FileReader

ANY_HOST = "*"
_ENTERPRISE = "rhel centos fedora"
# The fields of os-release (ID, ID_LIKE, NAME, VERSION_ID, VERSION_CODENAME), and the minor version of Python.
_RELEASES = {
    "debian-11": ("debian", "", "Debian GNU/Linux", "11", "bullseye", 9),
    "debian-12": ("debian", "", "Debian GNU/Linux", "12", "bookworm", 11),
    "debian-13": ("debian", "", "Debian GNU/Linux", "13", "trixie", 13),
    "ubuntu-20.04": ("ubuntu", "debian", "Ubuntu", "20.04", "focal", 8),
    "ubuntu-22.04": ("ubuntu", "debian", "Ubuntu", "22.04", "jammy", 10),
    "ubuntu-24.04": ("ubuntu", "debian", "Ubuntu", "24.04", "noble", 12),
    "rocky-8": ("rocky", _ENTERPRISE, "Rocky Linux", "8.10", "Green Obsidian", 6),
    "rocky-9": ("rocky", _ENTERPRISE, "Rocky Linux", "9.5", "Blue Onyx", 9),
    "alma-8": ("almalinux", _ENTERPRISE, "AlmaLinux", "8.10", "Cerulean Leopard", 6),
    "alma-9": ("almalinux", _ENTERPRISE, "AlmaLinux", "9.5", "Teal Serval", 9),
    "rhel-9": ("rhel", "fedora", "Red Hat Enterprise Linux", "9.5", "Plow", 9),
    "amazon-2023": ("amzn", "fedora", "Amazon Linux", "2023", "", 9),
    "fedora-41": ("fedora", "", "Fedora Linux", "41", "", 13),
    "leap-15": ("opensuse-leap", "suse opensuse", "openSUSE Leap", "15.6", "", 6),
    "alpine-3": ("alpine", "", "Alpine Linux", "3.21.0", "", 12),
    "arch": ("arch", "", "Arch Linux", "", "", 13),
}
PLATFORMS = tuple(_RELEASES)
USUAL_PLATFORMS = ("debian-12", "ubuntu-24.04", "rocky-9", "leap-15", "alpine-3", "arch")  # each family
_PROCESSORS = {"amd64": "x86_64", "arm64": "aarch64", "i386": "i686", "armhf": "armv7l", "ppc64el": "ppc64le"}
_MACHINE = """{
  kernel: Linux, kernelrelease: 6.1.0, kernelversion: '#1 SMP', virtual: kvm, num_cpus: 2, mem_total: 4096,
  swap_total: 0, cpu_model: '', cpu_flags: [], disks: [], ssds: [], uid: 0, gid: 0, pid: 1, username: root,
  groupname: root, shell: /bin/sh, server_id: 1, ps: ps -efHww, machine_id: 0123456789abcdef0123456789abcdef,
  path: '/usr/sbin:/usr/bin:/sbin:/bin', systempath: [/usr/sbin, /usr/bin, /sbin, /bin],
  pythonexecutable: /usr/bin/python3, pythonpath: [], transactional: false, saltversion: '3008.0',
  saltversioninfo: [3008, 0], systemd: {version: '252', features: ''}, ipv4: [127.0.0.1, 192.0.2.10], ipv6: ['::1'],
  fqdn_ip4: [192.0.2.10], fqdn_ip6: [], fqdns: [], ip_gw: true, ip4_gw: 192.0.2.1, ip6_gw: false,
  ip_interfaces: {lo: [127.0.0.1, '::1'], eth0: [192.0.2.10]}, ip4_interfaces: {lo: [127.0.0.1], eth0: [192.0.2.10]},
  ip6_interfaces: {lo: ['::1'], eth0: []}, hwaddr_interfaces: {lo: '00:00:00:00:00:00', eth0: '02:00:00:00:00:01'},
  dns: {nameservers: [], ip4_nameservers: [], ip6_nameservers: [], search: [], domain: ''},
  locale_info: {defaultlanguage: en_US, defaultencoding: UTF-8, timezone: UTC}
}"""


class _OnlyRelease:
    def __init__(self, fields: tuple[object, ...]) -> None:
        keys = ("ID", "ID_LIKE", "NAME", "VERSION_ID", "VERSION_CODENAME")
        self._text = "".join(f"{key}={value}\n" for key, value in zip(keys, fields, strict=True))

    def text(self, path: str) -> str | None:
        return self._text if path == "/etc/os-release" else None


def processor_of(architecture: str) -> str:
    """The kernel's name for an architecture that may have Debian's."""
    return _PROCESSORS.get(architecture, architecture)


def sample_grains(platform: str) -> dict[str, Any]:
    """Of a plain server, for a platform such as `debian-12` or `rocky-9/arm64`. Raises UsageError."""
    name, _, architecture = platform.lower().partition("/")
    if name not in _RELEASES:
        raise UsageError(f"there is no platform `{name}`{suggestion(name, PLATFORMS)}; known: {', '.join(PLATFORMS)}")
    *fields, python = _RELEASES[name]
    release = release_grains(cast(FileReader, _OnlyRelease(tuple(fields))), "Linux")
    processor = processor_of(architecture or "amd64")
    if processor not in (*_PROCESSORS.values(), "s390x", "riscv64"):
        raise UsageError(f"there is no architecture `{architecture}`; try {', '.join(_PROCESSORS)}, s390x or riscv64")
    return {
        **release,
        **yaml_io.load(_MACHINE),
        "cpuarch": processor,
        "osarch": package_architecture(release["os_family"], processor, ""),
        "init": "unknown" if release["os_family"] == "Alpine" else "systemd",
        "pythonversion": [3, python, 0, "final", 0],
    }


def saved_grains(path: Path) -> dict[str, dict[str, Any]]:
    """By host, from the output of `orch show grains --out json`, or from YAML that maps hosts to their grains.

    A file of plain grains is for every host, and comes under ANY_HOST. Raises UsageError.
    """
    data = parse_yaml(str(path), read_text(path)).data
    if not isinstance(data, dict) or not data:
        raise UsageError(f"{path} holds no grains; save them with `orch show grains --out json`")
    if "format" in data and isinstance(data.get("hosts"), dict):
        answers = {name: host.get("return") for name, host in data["hosts"].items() if isinstance(host, dict)}
        data = {name: grains for name, grains in answers.items() if isinstance(grains, dict)}
        if not data:
            raise UsageError(f"{path} is a report in which no host has given its grains")
    by_host = all(isinstance(grains, dict) for grains in data.values())
    return {str(name): grains for name, grains in data.items()} if by_host else {ANY_HOST: data}
