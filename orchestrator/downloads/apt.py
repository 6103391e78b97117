"""Debian packages with their dependencies, resolved by the real apt in a root of its own."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from orchestrator.downloads.model import EVERY_PACKAGE, LATEST, Item, Package, Packages, Platform, Repository
from orchestrator.downloads.packages import lacking
from orchestrator.downloads.platforms import purl_of, repositories_of
from orchestrator.downloads.workshop import Workshop
from thin_runtime.common.errors import HostError
from thin_runtime.providers.packages.databases import field
from thin_runtime.providers.packages.versions import fulfils, newest
from thin_runtime.providers.repos.apt_format import parse_line
from thin_runtime.providers.repos.openpgp import keyring, parse_keys

_FOLDERS = "etc/apt/trusted.gpg.d etc/apt/preferences.d var/lib/apt/lists/partial var/cache/apt/archives/partial"
_SETTINGS = """
Dir "{root}/"; Dir::State::status "{root}/status"; APT::Sandbox::User "root"; Debug::NoLocking "true";
APT::Architecture "{architecture}"; APT::Architectures {{ "{architecture}"; }}; APT::Cmd::Pattern-Only "true";
APT::Update::Error-Mode "any"; Acquire::Languages "none";
"""


def fetch_packages(need: Packages, shop: Workshop) -> list[Item]:
    """Each item's `about` is its record for an index. Raises HostError."""
    present = [f"\n{record}" for record in need.installed.split("\n\n")]
    packages = lacking(need, "debian", {field(record, "Package"): field(record, "Version") for record in present})
    if not packages:
        return []
    if not shop.local.which("apt-get"):
        raise HostError(f"fetching packages for {need.target} needs apt on this machine")
    key = (str(need.target), need.repositories)
    (settings,) = shop.once(key, lambda root: [_prepare(need, shop, root)])
    with shop.room(key) as root:
        apt = _Apt(shop, settings.path)
        if (root / "status").read_text() != need.installed:
            (root / "status").write_text(need.installed)
        records = apt.records(apt.resolve(need, packages))
        return apt.download(records, need, root / "pool")


def _prepare(need: Packages, shop: Workshop, root: Path) -> Item:
    """Write the settings, and fetch the indexes. Of this machine's settings only the way to the network is taken."""
    for name in (*_FOLDERS.split(), "pool"):
        (root / name).mkdir(parents=True, exist_ok=True)
    (root / "status").touch()
    own = shop.local.run(["apt-config", "dump", "--no-empty", "Acquire"]).check().out.splitlines()
    network = [line for line in own if re.match(r"Acquire::(https?|ftp|Retries|Check-|Force)", line, re.IGNORECASE)]
    settings = root / "apt.conf"
    settings.write_text("\n".join([*network, _SETTINGS.format(root=root, architecture=need.target.architecture)]))
    for name, given in need.repositories.files:
        (root / "etc/apt" / name).write_bytes(shop.path_of(given).read_bytes())
    repositories = [*map(Repository, _platform_lines(need.target, shop)), *need.repositories.declared]
    lines = dict(_source_line(each, shop, root / f"key{number}.gpg") for number, each in enumerate(repositories))
    (root / "etc/apt/sources.list").write_text("".join(lines.values()))
    _Apt(shop, str(settings)).run("apt-get", "-q", "update")
    return shop.keep(settings, "settings")


def _platform_lines(platform: Platform, shop: Workshop) -> Iterator[str]:
    """Where this machine has a mirror of one of the platform's own suites, that is used."""
    fields = [f"Origin: {platform.os}", f"Architecture: {platform.architecture}"]
    listing = shop.local.run(["apt-get", "indextargets", "--format", "$(RELEASE) $(REPO_URI)", *fields]).out
    mirrors = dict(row.partition(" ")[::2] for row in listing.splitlines())
    for line in repositories_of(platform, shop.repositories):
        source = parse_line(line)
        if source and source.suite in mirrors and not shop.repositories:
            source.uri = mirrors[source.suite]
        yield source.line() if source else line


def _source_line(repository: Repository, shop: Workshop, key_file: Path) -> tuple[object, str]:
    """What tells the source from others, and its line."""
    source = parse_line(repository.text)
    if source is None:
        raise HostError("a repository for apt must be like `deb [OPTIONS] URI SUITE COMPONENT...`")
    keys = [key for given in repository.keys for key in parse_keys(shop.path_of(given).read_bytes(), "the key")]
    if keys:
        key_file.write_bytes(keyring(str(key_file), keys))
        source.options["signed-by"] = str(key_file)
    named = source.options.get("signed-by", "")
    if named.startswith("/") and not all(map(os.path.exists, named.split(","))):
        raise HostError(f"{source.suite} is signed by the keys in {named}, which neither this machine nor a state has")
    return (source.uri.rstrip("/"), source.suite, *source.components), f"{source.line()}\n"


class _Apt:
    def __init__(self, shop: Workshop, settings: str) -> None:
        self._shop = shop
        self._settings = settings

    def run(self, *argv: str, cwd: str | None = None) -> str:
        done = self._shop.local.run(argv, cwd=cwd, env={"APT_CONFIG": self._settings})
        if not done.ok:
            unmet = done.out.partition("unmet dependencies:")[2]
            raise HostError(" ".join(f"{argv[0]}: {done.err[-1500:]} {unmet[:1000]}".split()))
        return done.out

    def resolve(self, need: Packages, packages: list[Package]) -> list[str]:
        """All that would be installed, as `name:architecture=version`."""
        options = dict(need.options)
        simulate = ["apt-get", "-s", "-y", "--allow-downgrades", "--allow-change-held-packages"]
        simulate += ["--no-install-recommends"] * (options.get("install_recommends") == "False")
        simulate += ["-t", options["fromrepo"]] if "fromrepo" in options else []
        named = [package for package in packages if package.name != EVERY_PACKAGE]
        plan = self.run(*simulate, "install", "--", *(self._target(each) for each in named)) if named else ""
        if len(named) < len(packages):
            if not need.installed:
                raise HostError("what there is to upgrade can be told only from a receipt; give --receipt")
            plan += "\n" + self.run(*simulate, "dist-upgrade")
        rows = re.findall(r"^Inst ([^\s:]+)\S* (?:\[\S+\] )?\((\S+) .*?\[(\S+)\]\)", plan, re.MULTILINE)
        files = {package.name for package in named if package.file}
        return sorted({f"{name}:{architecture}={version}" for name, version, architecture in rows if name not in files})

    def _target(self, package: Package) -> str:
        if package.file is not None:
            link = self._shop.new_folder() / "package.deb"
            link.symlink_to(self._shop.path_of(package.file).resolve())
            return str(link)
        if package.version in ("", LATEST):
            return package.name
        rows = [line.split("|") for line in self.run("apt-cache", "madison", "--", package.name).splitlines()]
        offered = list(dict.fromkeys(row[1].strip() for row in rows if len(row) > 2))
        version = newest("debian", (each for each in offered if fulfils("debian", each, package.version)))
        if not version:
            only = f", only {', '.join(offered)}" if offered else ""
            raise HostError(f"no repository has {package.name} {package.version}{only}")
        return f"{package.name}={version}"

    def records(self, targets: list[str]) -> dict[str, str]:
        """By target. Each begins with a line end, as `field` expects."""
        shown = self.run("apt-cache", "show", "--", *targets) if targets else ""
        records = [f"\n{record}" for record in reversed(shown.split("\n\n")) if "\nFilename: " in record]
        return {"{}:{}={}".format(*_identity(record)): record for record in records}

    def download(self, records: dict[str, str], need: Packages, pool: Path) -> list[Item]:
        """apt checks each file against the signed index."""
        absent = [target for target, record in records.items() if not (pool / _file_name(record)).exists()]
        if absent:
            draft = self._shop.new_folder()
            self.run("apt-get", "-q", "download", "--", *absent, cwd=str(draft))
            for path in draft.iterdir():
                path.rename(pool / path.name)
        return [self._item(record, need, pool) for _, record in sorted(records.items())]

    def _item(self, record: str, need: Packages, pool: Path) -> Item:
        name, architecture, version = _identity(record)
        file = f"{name}_{version.rpartition(':')[2]}_{architecture}.deb"
        about = re.sub(r"\nFilename: .*", "", record).strip()
        return self._shop.keep(
            pool / _file_name(record), file, about, purl_of("deb", need.target, name, version, architecture)
        )


def _identity(record: str) -> tuple[str, str, str]:
    return field(record, "Package"), field(record, "Architecture"), field(record, "Version")


def _file_name(record: str) -> str:
    """As `apt-get download` names it."""
    name, architecture, version = _identity(record)
    return f"{name}_{version.replace(':', '%3a')}_{architecture}.deb"
