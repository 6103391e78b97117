"""apk, on Alpine Linux."""

from thin_runtime.providers.packages.base import Manager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Mapping, Sequence

    from thin_runtime.host.processes import Completed


def _name_of(package: str) -> str:
    """From `name-1.0-r0`."""
    return package.rsplit("-", 2)[0]


class Apk(Manager):
    name_signs = "+._-:"  # cmd:ssh and so:libz.so.1 are virtual names
    file_suffix = ".apk"

    def _command(self, *words: str) -> "list[str]":
        return ["apk", "--no-progress", *["--allow-untrusted"] * bool(self.options.get("skip_verify")), *words]

    def refresh_command(self) -> "list[str]":
        return self._command("update")

    def install_command(self, targets: "Sequence[str]", downgrade: bool = False, files: bool = False) -> "list[str]":
        return self._command("add", *targets)

    def install_commands(self, versions: "Mapping[str, str]", downgrade: bool) -> "list[list[str]]":
        """apk remembers a version that it is given as a pin, so the newest is asked for as an upgrade."""
        newest = self.candidates([name for name in versions if versions[name]])
        targets = [
            name if newest.get(name) == version else self.target(name, version) for name, version in versions.items()
        ]
        commands = [self.install_command(["--upgrade"] * any(versions.values()) + targets)]
        return commands + [self._command("fix", "--reinstall", *versions)] * bool(self.options.get("reinstall"))

    def remove_command(self, names: "Sequence[str]", purge: bool) -> "list[str]":
        return self._command("del", *["--purge"] * purge, *names)

    def upgrade_command(self) -> "list[str]":
        return self._command("upgrade")

    def owner_command(self, path: str) -> "list[str]":
        return ["apk", "info", "--who-owns", "--", path]

    def owner(self, path: str) -> str:
        return _name_of(super().owner(path).partition(" is owned by ")[2])

    def files_command(self, name: str) -> "list[str]":
        return ["apk", "--quiet", "info", "--contents", name]

    def is_busy(self, done: "Completed") -> bool:
        return "Unable to lock database" in done.err and "Permission denied" not in done.err

    def available(self, names: "Sequence[str]") -> "dict[str, list[str]]":
        found: "dict[str, list[str]]" = {}
        versions: "list[str]" = []
        for line in self.look(["apk", "policy", *self.checked(names)]).out.splitlines() if names else ():
            if line.endswith(" policy:"):
                versions = found.setdefault(line.split()[0], [])
            elif line.endswith(":"):
                versions.append(line.strip()[:-1])
        return {name: found[name] for name in names if found.get(name)}

    def upgrades(self) -> "dict[str, str]":
        """From lines such as `(1/2) Upgrading name (1.0-r0 -> 1.1-r0)`."""
        lines = self.look(self._command("upgrade", "--simulate")).check().out.splitlines()
        rows = [line.partition(") Upgrading ")[2].split() for line in lines]
        return {row[0]: row[-1].rstrip(")") for row in rows if row}
