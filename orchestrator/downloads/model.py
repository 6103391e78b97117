"""What a state needs from the network, and the files that meet that need."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from thin_runtime.host.sources.downloads import without_login

if TYPE_CHECKING:
    from thin_runtime.host.access import Reader

EVERY_PACKAGE = "*"  # the name that stands for upgrading all
LATEST = "latest"


def shown(url: str) -> str:
    """Without a login or a query, which often holds a token."""
    return (without_login(url) if "://" in url else url).partition("?")[0]


@dataclass(frozen=True, slots=True)
class Platform:
    """`release` is what repositories go by: 12 for Debian, 24.04 for Ubuntu. `python` is such as 3.11."""

    os: str
    family: str
    release: str
    codename: str
    architecture: str
    processor: str
    python: str

    @classmethod
    def of(cls, grains: Mapping[str, Any]) -> "Platform":
        keys = ("os", "os_family", "osrelease", "oscodename", "osarch", "cpuarch")
        os, family, release, codename, architecture, processor = (str(grains.get(key, "")) for key in keys)
        release = release if os == "Ubuntu" else release.partition(".")[0]
        python = ".".join(map(str, list(grains.get("pythonversion") or ())[:2]))
        return cls(os, family, release, codename, architecture, processor, python)

    def __str__(self) -> str:
        return f"{self.os.lower()}-{self.release}/{self.architecture}"


@dataclass(frozen=True, slots=True)
class Item:
    """A file on the controller. `about` is what the host needs to use it, such as a package's index record."""

    name: str
    size: int
    sha256: str
    path: str
    about: str = ""
    purl: str = ""


@dataclass(frozen=True, slots=True)
class Web:
    """`hash` is a state's `source_hash`, or a file of hashes in which one of `names` is looked up."""

    url: str
    hash: "str | Given" = ""
    names: tuple[str, ...] = ()
    verify_ssl: bool = True
    platform = ""

    @property
    def keys(self) -> tuple[str, ...]:
        return (f"url {self.url}",)


@dataclass(frozen=True, slots=True)
class Git:
    """`identity` holds private keys from the tree."""

    url: str
    rev: str = "HEAD"
    submodules: bool = False
    login: tuple[str | None, str | None] = (None, None)
    identity: tuple["Given", ...] = ()
    platform = ""

    @property
    def keys(self) -> tuple[str, ...]:
        return (f"git {without_login(self.url) if self.url.startswith('http') else self.url}",)


@dataclass(frozen=True, slots=True)
class InGit:
    repository: Git
    path: str


@dataclass(frozen=True, slots=True)
class InTree:
    location: str


Given = bytes | Web | InGit | InTree  # a file that is needed to work out what else is


@dataclass(frozen=True, slots=True)
class Wheels:
    """`files` are requirements files, by the address that the state gives. `variables` are pip's."""

    requirements: tuple[str, ...]
    target: Platform
    files: tuple[tuple[str, Given], ...] = ()
    switches: tuple[str, ...] = ()
    variables: tuple[tuple[str, str], ...] = ()

    @property
    def platform(self) -> str:
        return f"Python {self.target.python} on {self.target}"

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(f"pip {text}" for text in (*self.requirements, *(address for address, _ in self.files)))


@dataclass(frozen=True, slots=True)
class Repository:
    """`text` is a source line for apt, or a section of a .repo file for dnf."""

    text: str
    keys: tuple[Given, ...] = ()


@dataclass(frozen=True, slots=True)
class Repositories:
    """What a host's states add to its platform's. `files` are further ones below /etc/apt, such as pins."""

    declared: tuple[Repository, ...] = ()
    files: tuple[tuple[str, Given], ...] = ()


@dataclass(frozen=True, slots=True)
class Package:
    """`version` holds conditions, or LATEST. `file` is the package itself, which needs only its dependencies."""

    name: str
    version: str = ""
    file: Given | None = None


@dataclass(frozen=True, slots=True)
class Packages:
    """`installed` is what the host says that it has; see `thin_runtime.providers.packages.account`."""

    packages: tuple[Package, ...]
    target: Platform
    repositories: Repositories
    options: tuple[tuple[str, str], ...] = ()
    installed: str = field(default="", repr=False)

    @property
    def platform(self) -> str:
        return str(self.target)

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(f"pkg {package.name}" for package in self.packages)


Need = Web | Git | Wheels | Packages


class Depot(Protocol):
    """Where a run's downloads come from in place of the hosts' own network. A picklable value."""

    @property
    def site_provides(self) -> tuple[str, ...]:
        """Patterns for what hosts reach by themselves."""

    @property
    def is_live(self) -> bool:
        """Whether it resolves packages as they are asked for, and so has use for what the host has installed."""

    def get(self, need: Need, local: "Reader") -> list[Item]:
        """May take long. `local` is this machine; stopping its processes ends the work. Raises HostError."""
