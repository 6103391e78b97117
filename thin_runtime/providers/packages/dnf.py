"""dnf, or yum where there is no dnf."""

from thin_runtime.providers.packages import database
from thin_runtime.providers.packages.databases import without_zero_epoch
from thin_runtime.providers.packages.rpm import RpmManager
from thin_runtime.providers.packages.versions import compare

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Mapping, Sequence

    from thin_runtime.host.processes import Completed

_LOCKED = 200
_HAS_UPDATES = 100
_FOREIGN = ("i386", "i586", "i686", "armv7hl", "s390", "ppc")
_LOCK_LISTS = ("/etc/dnf/plugins/versionlock.list", "/etc/yum/pluginconf.d/versionlock.list")


class Dnf(RpmManager):
    environment = {"COLUMNS": "1000"}

    @property
    def program(self) -> str:
        return "dnf" if self.host.which("dnf") else "yum"

    def _command(self, *words: str) -> "list[str]":
        argv = [self.program, "-y", "--setopt=exit_on_lock=True"]
        only = self.listed("fromrepo") or self.listed("repo")
        argv += [f"--disablerepo={name}" for name in (["*"] if only else self.listed("disablerepo"))]
        argv += [f"--enablerepo={name}" for name in only or self.listed("enablerepo")]
        argv += [f"--disableexcludes={name}" for name in self.listed("disableexcludes")]
        argv += [f"--setopt={setting}" for setting in self.listed("setopt")]
        if self.options.get("skip_verify"):
            argv.append("--nogpgcheck")
        if self.options.get("install_recommends") is not None and self.program == "dnf":
            argv.append(f"--setopt=install_weak_deps={bool(self.options['install_recommends'])}")
        return [*argv, *words]

    def target(self, name: str, version: str) -> str:
        bare, _, architecture = name.rpartition(".")
        if not version:
            return name
        return f"{bare}-{version}.{architecture}" if architecture in _FOREIGN else f"{name}-{version}"

    def refresh_command(self) -> "list[str]":
        if self.program == "yum":
            return self._command("--setopt=*.metadata_expire=0", "makecache", "fast")
        return self._command("--refresh", "makecache")

    def install_command(self, targets: "Sequence[str]", downgrade: bool = False, files: bool = False) -> "list[str]":
        return self._command("downgrade" if downgrade else "install", *targets) + self._only_download()

    def _only_download(self) -> "list[str]":
        return ["--downloadonly"] if self.options.get("downloadonly") else []

    def install_commands(self, versions: "Mapping[str, str]", downgrade: bool) -> "list[list[str]]":
        """Installing, downgrading and reinstalling are separate commands."""
        installed = database(self.host).versions
        by_order: "dict[int, list[str]]" = {1: [], 0: [], -1: []}
        for name, version in versions.items():
            orders = [compare("rpm", version or each, each) for each in installed.get(name, ())]
            order = orders[0] if len(orders) == 1 else 1
            by_order[order if order or self.options.get("reinstall") else 1].append(self.target(name, version))
        commands = [self.install_command(by_order[order], order < 0) for order in (1, -1) if by_order[order]]
        return commands + [self._command("reinstall", *by_order[0])] * bool(by_order[0])

    def remove_command(self, names: "Sequence[str]", purge: bool) -> "list[str]":
        return self._command("remove", *names)

    def upgrade_command(self) -> "list[str]":
        return self._command("upgrade") + self._only_download()

    def hold_command(self, names: "Sequence[str]", hold: bool) -> "list[str]":
        return self._command("versionlock", "add" if hold else "delete", *names)

    def holds(self) -> "set[str]":
        """A lock is `name-0:1.0-1.*` for dnf 4, `0:name-1.0-1.*` for yum, and a table for dnf 5."""
        lines = [line for path in _LOCK_LISTS for line in (self.host.files.text(path) or "").splitlines()]
        names = {line.rsplit("-", 2)[0].rpartition(":")[2] for line in lines if line[:1].isalnum()}
        tables = (self.host.files.text("/etc/dnf/versionlock.toml") or "").splitlines()
        return names | {line.split('"')[1] for line in tables if line.startswith('name = "')}

    def is_busy(self, done: "Completed") -> bool:
        return done.retcode == _LOCKED or "Another app is currently holding the yum lock" in done.err

    def _rows(self, listing: str) -> "list[tuple[str, str]]":
        """Names and versions. Long rows are wrapped, and headings have no dot in their first word."""
        lines = listing.partition("\nObsoleting ")[0].replace("\n ", " ").splitlines()
        rows = [words for words in map(str.split, lines) if len(words) == 3 and "." in words[0]]
        normalize = database(self.host).normalize
        return [(normalize(name), without_zero_epoch(version)) for name, version, _ in rows]

    def available(self, names: "Sequence[str]") -> "dict[str, list[str]]":
        done = self.look(self._command("-q", "list", "--showduplicates", *self.checked(names)))
        if "no matching packages" not in done.err.lower():
            done.check()
        found: "dict[str, list[str]]" = {}
        for name, version in self._rows(done.out):
            if name in names and version not in found.setdefault(name, []):
                found[name].append(version)
        return found

    def upgrades(self) -> "dict[str, str]":
        done = self.look(self._command("-q", "check-update"))
        return dict(self._rows(done.out if done.retcode == _HAS_UPDATES else done.check().out))
