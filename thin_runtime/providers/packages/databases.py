"""What is installed, read in bulk. Only rpm needs a process for that."""

from thin_runtime.common.text import to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Sequence

    from thin_runtime.host.access import Reader


class Database:
    """`versions` has each installed package, and `remnants` those that are half installed or left their settings.

    A package of a foreign architecture has that in its name. `scheme` names the rules that order versions.
    """

    files: "Sequence[str]" = ()
    scheme = ""

    def __init__(self, host: "Reader") -> None:
        self.versions: "dict[str, list[str]]" = {}
        self.remnants: "dict[str, str]" = {}
        self._provided: "dict[str, list[str]]" = {}
        self._read(host)

    def _read(self, host: "Reader") -> None:
        raise NotImplementedError

    def normalize(self, name: str) -> str:
        """The name without the host's own architecture."""
        return name

    def providers(self, host: "Reader", name: str) -> "list[str]":
        """The installed packages that stand in for a virtual name."""
        return self._provided.get(name, [])

    def version(self, name: str) -> str:
        return ",".join(self.versions.get(self.normalize(name), ()))

    def changes_since(self, before: "Database") -> "dict[str, Any]":
        names = sorted({*before.versions, *self.versions})
        pairs = ((name, before.version(name), self.version(name)) for name in names)
        return {name: {"old": old, "new": new} for name, old, new in pairs if old != new}

    def _add(self, name: str, version: str, provides: "Sequence[str]") -> None:
        self.versions[name] = [version]
        for provided in provides:
            self._provided.setdefault(provided.partition("=")[0], []).append(name)


def field(record: str, name: str) -> str:
    """A field of one line from a Debian control record."""
    start = record.find(f"\n{name}: ")
    if start < 0:
        return ""
    end = record.find("\n", start + 1)
    return record[start + len(name) + 3 : end if end > 0 else None]


class Dpkg(Database):
    files = ("/var/lib/dpkg/status", "/var/lib/dpkg/updates")
    scheme = "debian"
    _USABLE = ("installed", "triggers-pending", "triggers-awaited")

    def _read(self, host: "Reader") -> None:
        status, journal = self.files
        texts = ["\n" + to_text(host.files.read(status))]
        texts += [host.files.text(f"{journal}/{name}") or "" for name in host.files.names(journal) if name.isdigit()]
        own = texts[0].find("\nPackage: dpkg\n")
        self.architecture = field(texts[0][own : own + 1000], "Architecture")
        self.records: "dict[str, str]" = {}
        self.held: "set[str]" = set()
        for text in texts:
            for record in ("\n" + text).split("\nPackage: ")[1:]:
                self._note(record)

    def _note(self, record: str) -> None:
        """A later record of a package, from the journal of a dpkg that is at work or was killed, replaces the first."""
        name, architecture = record[: record.find("\n")], field(record, "Architecture")
        if architecture not in (self.architecture, "all", ""):
            name = f"{name}:{architecture}"
        if name in self.records:
            self.versions.pop(name, None)
            self.remnants.pop(name, None)
            self.held.discard(name)
        self.records[name] = record
        wish, _, status = field(record, "Status").split(" ")
        if status in self._USABLE:
            self.versions[name] = [field(record, "Version")]
        elif status != "not-installed":
            self.remnants[name] = field(record, "Version")
        if wish == "hold":
            self.held.add(name)

    def normalize(self, name: str) -> str:
        bare, _, architecture = name.partition(":")
        return bare if architecture in (self.architecture, "all", "any") else name

    def providers(self, host: "Reader", name: str) -> "list[str]":
        if not self._provided:
            for package in self.versions:
                for provided in filter(None, field(self.records[package], "Provides").split(",")):
                    self._provided.setdefault(provided.split()[0], []).append(package)
        return super().providers(host, name)


class Rpm(Database):
    files = tuple(
        f"{folder}/{name}"
        for folder in ("/var/lib/rpm", "/usr/lib/sysimage/rpm")
        for name in ("rpmdb.sqlite", "rpmdb.sqlite-wal", "Packages", "Packages.db")
    )
    scheme = "rpm"
    VERSION_FORMAT = "%|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}"

    def _read(self, host: "Reader") -> None:
        import os

        listing = host.run(["rpm", "-qa", "--qf", f"%{{NAME}}.%{{ARCH}} {self.VERSION_FORMAT}\n"]).check().out
        rows = [line.split() for line in listing.splitlines() if not line.startswith("gpg-pubkey.")]
        own = [name[4:] for name, _ in rows if name.rpartition(".")[0] == "rpm"]
        self._native = {"noarch", own[0] if own else os.uname().machine}
        for name, version in sorted(rows):
            self.versions.setdefault(self.normalize(name), []).append(without_zero_epoch(version))

    def normalize(self, name: str) -> str:
        bare, _, architecture = name.rpartition(".")
        return bare if architecture in self._native else name

    def providers(self, host: "Reader", name: str) -> "list[str]":
        found = host.run(["rpm", "-q", "--qf", "%{NAME}\n", "--whatprovides", "--", name])
        return found.out.split() if found.ok else []


def without_zero_epoch(version: str) -> str:
    return version[2:] if version.startswith("0:") else version


class Alpm(Database):
    files = ("/var/lib/pacman/local",)
    scheme = "pacman"

    def _read(self, host: "Reader") -> None:
        for entry in host.files.names(self.files[0]):
            if entry.count("-") > 1:
                name, version, release = entry.rsplit("-", 2)
                self.versions[name] = [f"{version}-{release}"]

    def providers(self, host: "Reader", name: str) -> "list[str]":
        if not self._provided:
            for package, (version,) in list(self.versions.items()):
                text = host.files.text(f"{self.files[0]}/{package}-{version}/desc") or ""
                self._add(package, version, text.partition("%PROVIDES%\n")[2].partition("\n\n")[0].split())
        return super().providers(host, name)


class ApkInstalled(Database):
    files = ("/lib/apk/db/installed",)
    scheme = "apk"

    def _read(self, host: "Reader") -> None:
        for record in to_text(host.files.read(self.files[0])).split("\n\n"):
            fields = {line[0]: line[2:] for line in record.partition("\nF:")[0].split("\n") if line}
            if "P" in fields:
                self._add(fields["P"], fields["V"], fields.get("p", "").split())


DATABASES: "dict[str, type[Database]]" = {"dpkg": Dpkg, "rpm": Rpm, "pacman": Alpm, "apk": ApkInstalled}
