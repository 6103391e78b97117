"""pacman, on Arch Linux."""

from thin_runtime.providers.packages.base import Manager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Sequence

    from thin_runtime.host.processes import Completed


class Pacman(Manager):
    name_signs = "+._-@"
    file_suffix = ".pkg.tar"

    def _command(self, operation: str, *targets: str) -> "list[str]":
        needed = ["--needed"] if operation in ("-S", "-U") and not self.options.get("reinstall") else []
        return ["pacman", operation, "--noconfirm", "--noprogressbar", *needed, "--", *targets]

    def target(self, name: str, version: str) -> str:
        repository = self.options.get("fromrepo")
        return (f"{repository}/" if repository else "") + super().target(name, version)

    def refresh_command(self) -> "list[str]":
        return self._command("-Sy")

    def install_command(self, targets: "Sequence[str]", downgrade: bool = False, files: bool = False) -> "list[str]":
        return self._command("-U" if files else "-Sw" if self.options.get("downloadonly") else "-S", *targets)

    def remove_command(self, names: "Sequence[str]", purge: bool) -> "list[str]":
        return self._command("-Rs" if purge else "-R", *names)

    def upgrade_command(self) -> "list[str]":
        return self._command("-Su")

    def owner_command(self, path: str) -> "list[str]":
        return ["pacman", "-Qqo", "--", path]

    def files_command(self, name: str) -> "list[str]":
        return ["pacman", "-Qql", "--", name]

    def is_busy(self, done: "Completed") -> bool:
        return "unable to lock database" in done.err and "Permission denied" not in done.err

    def has_index(self) -> bool:
        return bool(self.host.files.names("/var/lib/pacman/sync"))

    def available(self, names: "Sequence[str]") -> "dict[str, list[str]]":
        found: "dict[str, list[str]]" = {}
        for repository, name, version, *_ in map(str.split, self.look(["pacman", "-Sl"]).out.splitlines()):
            if name in names and self.options.get("fromrepo", repository) == repository:
                found.setdefault(name, [version])  # the first repository wins
        return found

    def upgrades(self) -> "dict[str, str]":
        rows = map(str.split, self.look(["pacman", "-Qu"]).out.splitlines())
        return {row[0]: row[3] for row in rows if len(row) == 4}  # a fifth word is [ignored]
