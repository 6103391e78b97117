"""apt, on Debian and its descendants."""

import time

from thin_runtime.common.errors import Missing
from thin_runtime.providers.packages import database
from thin_runtime.providers.packages.base import Manager
from thin_runtime.providers.packages.databases import Dpkg

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping, Sequence

    from thin_runtime.host.access import Writer
    from thin_runtime.host.processes import Completed

_LISTS = "/var/lib/apt/lists"
_NO_PATTERNS = ("-o", "APT::Cmd::Pattern-Only=true")
_BUSY = ("Could not get lock", "locked by another process")
_SWITCHES = {
    "skip_verify": ["--allow-unauthenticated"],
    "only_upgrade": ["--only-upgrade"],
    "reinstall": ["--reinstall"],
    "downloadonly": ["--download-only"],
    "download_only": ["--download-only"],
    "allow_downgrades": ["--allow-downgrades"],
    "force_yes": ["--force-yes"],
}


class Apt(Manager):
    environment = {
        "DEBIAN_FRONTEND": "noninteractive",
        "APT_LISTBUGS_FRONTEND": "none",
        "APT_LISTCHANGES_FRONTEND": "none",
        "UCF_FORCE_CONFFOLD": "1",
    }
    name_signs = "+._-:"
    file_suffix = ".deb"
    merges = True
    moves_holds = True

    @property
    def dpkg(self) -> Dpkg:
        installed = database(self.host)
        assert isinstance(installed, Dpkg)
        return installed

    def _release(self) -> "list[str]":
        release = self.options.get("fromrepo") or self.options.get("repo")
        return ["-o", f"APT::Default-Release={release}"] if release else []

    def _apt_get(self, *words: str) -> "list[str]":
        argv = ["apt-get", "-q", "-y", *_NO_PATTERNS, *self._release(), "-o", "Dpkg::Use-Pty=0"]
        for choice in ["confnew"] if self.options.get("force_conf_new") else ["confold", "confdef"]:
            argv += ["-o", f"DPkg::Options::=--force-{choice}"]
        recommends = self.options.get("install_recommends")
        if recommends is not None:
            argv.append("--install-recommends" if recommends else "--no-install-recommends")
        return argv + [word for key, switch in _SWITCHES.items() if self.options.get(key) for word in switch] + [*words]

    def query(self, verb: str, names: "Sequence[str]") -> str:
        return (
            self.look(["apt-cache", *_NO_PATTERNS, *self._release(), verb, "--", *names]).check().out if names else ""
        )

    def refresh_command(self) -> "list[str]":
        strict = ["-o", "APT::Update::Error-Mode=any"] if self.options.get("failhard") else []
        return ["apt-get", "-q", *strict, "update"]

    def install_command(self, targets: "Sequence[str]", downgrade: bool = False, files: bool = False) -> "list[str]":
        return self._apt_get(*["--allow-downgrades"] * (downgrade or files), "install", "--", *targets)

    def remove_command(self, names: "Sequence[str]", purge: bool) -> "list[str]":
        return self._apt_get("purge" if purge else "remove", "--", *names)

    def upgrade_command(self) -> "list[str]":
        return self._apt_get("dist-upgrade" if self.options.get("dist_upgrade") else "upgrade")

    def autoremove_command(self, purge: bool) -> "list[str]":
        return self._apt_get(*["--purge"] * purge, "autoremove")

    def hold_command(self, names: "Sequence[str]", hold: bool) -> "list[str]":
        return ["apt-mark", *_NO_PATTERNS, "hold" if hold else "unhold", "--", *names]

    def files_command(self, name: str) -> "list[str]":
        return ["dpkg-query", "-L", "--", name]

    def owner_command(self, path: str) -> "list[str]":
        return ["dpkg-query", "-S", "--", path]

    def owner(self, path: str) -> str:
        lines = [line for line in super().owner(path).splitlines() if not line.startswith("diversion ")]
        return self.dpkg.normalize(lines[0].partition(": ")[0]) if lines else ""

    def is_busy(self, done: "Completed") -> bool:
        return any(words in done.err for words in _BUSY) and "returned an error code (1)" not in done.err

    def holds(self) -> "set[str]":
        return self.dpkg.held

    def has_index(self) -> bool:
        return any("_Packages" in name for name in self.host.files.names(_LISTS))

    def refresh(self, writer: "Writer") -> "dict[str, Any] | bool":
        lists = writer.files.status(_LISTS)
        if lists and time.time() < lists.st_mtime + float(self.options.get("cache_valid_time") or 0):
            return {}
        return super().refresh(writer)

    def refreshed(self, output: str) -> "dict[str, Any]":
        """For each index: True if it was fetched, None if it was current, False if it could not be had."""
        marks = {"Get:": True, "Hit:": None, "Ign:": False, "Err:": False}
        lines = [line for line in output.splitlines() if line[:4] in marks]
        return {line.partition(" ")[2].partition(" [")[0]: marks[line[:4]] for line in lines}

    def confirm_names(self, names: "Sequence[str]") -> None:
        """Where no package has such a name, apt reads `.` and `+` as a pattern, and a last `-` as "remove"."""
        doubtful = [n.partition(":")[0] for n in self.checked(names) if "." in n or "+" in n or n.endswith("-")]
        known = self.suppliers(doubtful)
        for name in names:
            bare, _, architecture = name.partition(":")
            if (bare in doubtful and not known.get(bare)) or (architecture and not architecture.isalnum()):
                raise Missing(f"no repository has a package named {name}")

    def suppliers(self, names: "Sequence[str]") -> "dict[str, set[str]]":
        """For each name, all packages that have or provide it."""
        found = {}
        for record in ("\n" + self.query("showpkg", names)).split("\nPackage: ")[1:]:
            name, _, rest = record.partition("\n")
            providers = rest.partition("\nReverse Provides:")[2].split("\n")
            found[name] = {line.split()[0] for line in providers if line.strip()}
            if rest.partition("Versions:")[2].partition("Reverse Depends:")[0].strip():
                found[name].add(name)
        return found

    def _policy(self, names: "Sequence[str]") -> "dict[str, list[list[str]]]":
        """The words of each line that `apt-cache policy` has on each of the names."""
        found: "dict[str, list[list[str]]]" = {}
        lines: "list[list[str]]" = []
        for line in self.query("policy", self.checked(names)).splitlines():
            if line.startswith(" "):
                lines.append(line.replace("***", "").split())
            else:
                lines = found.setdefault(self.dpkg.normalize(line[:-1]), [])
        return {name: found[name] for name in names if name in found}

    def available(self, names: "Sequence[str]") -> "dict[str, list[str]]":
        found = {
            name: [words[0] for words in lines[3:] if len(words) == 2 and words[1].lstrip("-").isdigit()]
            for name, lines in self._policy(names).items()
        }
        return {name: versions for name, versions in found.items() if versions}

    def candidates(self, names: "Sequence[str]") -> "dict[str, str]":
        return {
            name: words[1]
            for name, lines in self._policy(names).items()
            for words in lines
            if words[0] == "Candidate:" and words[1] != "(none)"
        }

    def simulate(self, argv: "Sequence[str]") -> "tuple[dict[str, str], list[str]]":
        """The versions that an apt-get command would install, and the packages that it would remove."""
        rows = [line.split() for line in self.look([argv[0], "-s", *argv[1:]]).check().out.splitlines() if line.strip()]
        normalize = self.dpkg.normalize
        installs = {
            normalize(row[1]): next(word[1:] for word in row if word[0] == "(") for row in rows if row[0] == "Inst"
        }
        return installs, [normalize(row[1]) for row in rows if row[0] in ("Remv", "Purg")]

    def upgrades(self) -> "dict[str, str]":
        return self.simulate(self.upgrade_command())[0]

    def file_version(self, head: bytes) -> str:
        return self.look(["dpkg-deb", "--field", "/dev/stdin", "Version"], head).out

    def shares(self, requests: "Sequence[Mapping[str, str]]") -> "list[list[str]]":
        from thin_runtime.providers.packages.apt_shares import shares

        return shares(self, requests)
