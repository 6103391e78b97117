"""Which operating system this is, in the names that Salt's users key their maps by."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.files import FileReader

# By the ID of os-release. Any other system is called by its NAME, without the word Linux.
_OS = {
    "rhel": "RedHat",
    "ol": "OEL",
    "almalinux": "AlmaLinux",
    "amzn": "Amazon",
    "fedora": "Fedora",
    "cloudlinux": "CloudLinux",
    "scientific": "ScientificLinux",
    "alinux": "Alinux",
    "photon": "VMware Photon OS",
    "linuxmint": "Mint",
    "pop": "Pop",
    "archarm": "Arch ARM",
    "gentoo": "Gentoo",
    "void": "Void",
}
_FAMILIES = {
    "Debian": ("debian", "ubuntu"),
    "RedHat": ("rhel", "fedora", "centos", "amzn", "ol", "photon", "openEuler", "altlinux"),
    "Suse": ("suse", "opensuse", "sles", "sled"),
    "Arch": ("arch", "archarm"),
    "Alpine": ("alpine",),
    "Gentoo": ("gentoo",),
}
_DEBIAN_ARCHITECTURES = {
    "x86_64": "amd64",
    "aarch64": "arm64",
    "i686": "i386",
    "arm": "armhf",
    "armv7l": "armhf",
    "powerpc64le": "ppc64el",
    "ppc64le": "ppc64el",
    "loongarch64": "loong64",
}


def assignments(text: "str | None") -> "dict[str, str]":
    """The KEY=VALUE lines of a file such as os-release."""
    pairs = (line.strip().partition("=") for line in (text or "").splitlines())
    return {key: value.strip("\"'") for key, equals, value in pairs if equals and not key.startswith("#")}


def release_grains(files: "FileReader", kernel: str) -> "dict[str, Any]":
    release = assignments(files.text("/etc/os-release") or files.text("/usr/lib/os-release"))
    identity, full_name = release.get("ID", ""), release.get("NAME", kernel).strip()
    name = _OS.get(identity) or full_name.replace("GNU/Linux", "").replace(" Linux", "").strip()
    kin = [identity, *release.get("ID_LIKE", "").split()]
    family = next((family for relative in kin for family, ids in _FAMILIES.items() if relative in ids), name)
    version = release.get("VERSION_ID", "")
    if family == "Suse":
        name, full_name = "SUSE", "Leap" if identity == "opensuse-leap" else full_name
    elif identity == "centos":  # its os-release has only the major version
        words = (files.text("/etc/centos-release") or "").split()
        version = next((word for word in words if word[0].isdigit()), version)
    codename = _codename(release, family)
    lsb = assignments(files.text("/etc/lsb-release"))
    return {
        "os": name,
        "os_family": family,
        "osfullname": full_name,
        "osrelease": version,
        "oscodename": codename,
        "lsb_distrib_id": full_name,
        "lsb_distrib_release": version,
        "lsb_distrib_codename": codename,
        **{f"lsb_{key.lower()}": value for key, value in lsb.items() if key.startswith("DISTRIB_")},
        **_version_grains(name, full_name, version),
    }


def _codename(release: "dict[str, str]", family: str) -> str:
    if release.get("VERSION_CODENAME"):
        return release["VERSION_CODENAME"]
    if family == "Debian" or release.get("ID") in ("rhel", "rocky", "almalinux"):
        return release.get("VERSION", "").partition("(")[2].partition(")")[0]
    return release.get("VERSION_CODENAME", release.get("PRETTY_NAME", ""))


def _version_grains(name: str, full_name: str, version: str) -> "dict[str, Any]":
    parts = [int(part) if part.isdecimal() else part for part in version.split(".")]
    label = name if name in ("Debian", "Raspbian", "AlmaLinux") else full_name
    number = version if name in ("Ubuntu", "Pop", "NixOS") else parts[0]
    grains: "dict[str, Any]" = {"osrelease_info": parts, "osfinger": f"{label}-{number}" if version else label}
    if isinstance(parts[0], int):
        grains["osmajorrelease"] = parts[0]
    return grains


def package_architecture(family: str, machine: str, triplet: str) -> str:
    """`triplet` is what Python was built for. It tells a 32-bit system on a 64-bit kernel, as dpkg would."""
    if family != "Debian":
        return machine
    if triplet.endswith("gnueabi"):
        return "armel"
    processor = triplet.partition("-")[0] or machine
    return _DEBIAN_ARCHITECTURES.get(processor, processor)
