"""zypper, on SUSE."""

from thin_runtime.providers.packages.databases import without_zero_epoch
from thin_runtime.providers.packages.rpm import RpmManager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Mapping, Sequence

    from thin_runtime.host.processes import Completed

_LOCKED = 7
_NOT_FOUND = 104
_FINE = (
    0,
    100,
    101,
    102,
    103,
    106,
)  # the others of these say that updates or a restart are due, or a source was skipped


class Zypper(RpmManager):
    def _command(self, *words: str) -> "list[str]":
        unchecked = ["--no-gpg-checks"] if self.options.get("skip_verify") else []
        return ["zypper", "--non-interactive", "--no-refresh", *unchecked, *words]

    def _repositories(self, option: str) -> "list[str]":
        return [f"{option}={name}" for name in self.listed("fromrepo")]

    def refresh_command(self) -> "list[str]":
        trusting = ["--gpg-auto-import-keys"] if self.options.get("gpgautoimport") else []
        return ["zypper", "--non-interactive", *trusting, "refresh", "--", *self.listed("alias")]

    def install_command(self, targets: "Sequence[str]", downgrade: bool = False, files: bool = False) -> "list[str]":
        switches = {
            "--oldpackage": downgrade or files,
            "--force": self.options.get("reinstall"),
            "--download-only": self.options.get("downloadonly"),
            "--no-recommends": self.options.get("no_recommends") or self.options.get("install_recommends") is False,
        }
        chosen = [switch for switch, on in switches.items() if on] + ([] if files else self._repositories("--from"))
        return self._command("install", "--auto-agree-with-licenses", *chosen, "--", *targets)

    def remove_command(self, names: "Sequence[str]", purge: bool) -> "list[str]":
        return self._command("remove", "--", *names)

    def upgrade_command(self) -> "list[str]":
        verb = "dist-upgrade" if self.options.get("dist_upgrade") else "update"
        return self._command(verb, "--auto-agree-with-licenses", *self._repositories("--repo"))

    def hold_command(self, names: "Sequence[str]", hold: bool) -> "list[str]":
        return self._command("addlock" if hold else "removelock", "--", *names)

    def holds(self) -> "set[str]":
        lines = (self.host.files.text("/etc/zypp/locks") or "").splitlines()
        return {line.partition(":")[2].strip() for line in lines if line.startswith("solvable_name:")}

    def is_busy(self, done: "Completed") -> bool:
        return done.retcode == _LOCKED

    def succeeded(self, done: "Completed") -> bool:
        return done.retcode in _FINE

    def _found(self, tag: str, *words: str) -> "list[Mapping[str, str]]":
        from xml.etree.ElementTree import fromstring

        done = self.look(self._command("--xmlout", *words))
        if done.retcode not in (*_FINE, _NOT_FOUND):
            done.check()
        return [element.attrib for element in fromstring(done.stdout).iter(tag)]

    def available(self, names: "Sequence[str]") -> "dict[str, list[str]]":
        words = ["search", "--details", "--match-exact", "--type=package", *self._repositories("--repo")]
        found: "dict[str, list[str]]" = {}
        for package in self._found("solvable", *words, "--", *self.checked(names)):
            if package["name"] in names:
                found.setdefault(package["name"], []).append(without_zero_epoch(package["edition"]))
        return found

    def upgrades(self) -> "dict[str, str]":
        updates = self._found("update", "list-updates", *self._repositories("--repo"))
        return {each["name"]: each["edition"] for each in updates if each["name"] not in self.holds()}
