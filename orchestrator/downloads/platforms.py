"""The repositories that each platform comes with."""

from collections.abc import Sequence
from urllib.parse import quote

from orchestrator.downloads.model import Platform
from thin_runtime.common.errors import HostError

_DEBIAN = "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian"
_UBUNTU = "deb [signed-by=/usr/share/keyrings/ubuntu-archive-keyring.gpg]"
_ROCKY = "https://dl.rockylinux.org/pub/rocky"
_ALMA = "https://repo.almalinux.org/almalinux"
_PARTS = ("BaseOS", "AppStream", "extras")


def repositories_of(platform: Platform, given: Sequence[str]) -> list[str]:
    """Source lines for apt. For dnf, each is a base URL and perhaps the URL of its key. `given` ones replace them."""
    for_apt = platform.family == "Debian"
    lines = [line for line in given if line.startswith("deb ") == for_apt] or _own(platform)
    if not lines:
        raise HostError(f"orch does not know the repositories of {platform}; name them with --repo")
    return [line.replace("$codename", platform.codename) for line in lines]


def _own(platform: Platform) -> list[str]:
    if platform.os == "Debian":
        suites = (" $codename", " $codename-updates", "-security $codename-security")
        return [f"{_DEBIAN}{suite} main" for suite in suites]
    if platform.os == "Ubuntu":
        is_pc = platform.architecture in ("amd64", "i386")
        server = "http://archive.ubuntu.com/ubuntu" if is_pc else "http://ports.ubuntu.com/ubuntu-ports"
        parts = "main restricted universe multiverse"
        return [f"{_UBUNTU} {server} $codename{suite} {parts}" for suite in ("", "-updates", "-security")]
    if platform.os == "Rocky":
        key = "rockyofficial" if platform.release == "8" else "Rocky-$releasever"
        return [f"{_ROCKY}/$releasever/{part}/$basearch/os/ {_ROCKY}/RPM-GPG-KEY-{key}" for part in _PARTS]
    if platform.os == "AlmaLinux":
        key = "" if platform.release == "8" else "-$releasever"
        return [f"{_ALMA}/$releasever/{part}/$basearch/os/ {_ALMA}/RPM-GPG-KEY-AlmaLinux{key}" for part in _PARTS]
    return []


def purl_of(kind: str, platform: Platform, name: str, version: str, architecture: str) -> str:
    system = quote(platform.os.lower())
    return f"pkg:{kind}/{system}/{quote(name)}@{quote(version)}?arch={architecture}&distro={system}-{platform.release}"
