"""The interface of a package manager, and what all of them share: waiting for the lock, and finding what changed."""

import time

from thin_runtime.common.errors import HostError, Missing
from thin_runtime.providers.packages import database
from thin_runtime.providers.packages.versions import compare, newest
from thin_runtime.providers.shell import variables_of
from thin_runtime.providers.upkeep import UpkeepFailed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable, Mapping, Sequence

    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.host.processes import Completed

LOCK_PATIENCE = 900  # seconds, unless the state has `lock_timeout`
_SHOWN = 3000  # characters of a failed tool's output


class Transaction:
    """What one run of a manager did. `error` is empty if it succeeded; `busy` says that it never got the lock."""

    def __init__(self, changes: "dict[str, Any]", error: str = "", output: str = "", busy: bool = False) -> None:
        self.changes = changes
        self.error = error
        self.output = output
        self.busy = busy


class Manager:
    """Subclasses build command lines and read their output. A target is a path, or what `target` gives."""

    environment: "Mapping[str, str]" = {}
    name_signs = "+._-"  # besides letters and digits
    file_suffix = ""
    merges = False  # whether it has `shares`
    moves_holds = False  # whether it changes a held package that is named, without `update_holds`

    def __init__(self, host: "Reader", options: "Mapping[str, Any]") -> None:
        self.host = host
        self.options = options

    def refresh_command(self) -> "list[str]":
        raise NotImplementedError

    def install_command(self, targets: "Sequence[str]", downgrade: bool = False, files: bool = False) -> "list[str]":
        raise NotImplementedError

    def install_commands(self, versions: "Mapping[str, str]", downgrade: bool) -> "list[list[str]]":
        return [self.install_command([self.target(*package) for package in versions.items()], downgrade)]

    def remove_command(self, names: "Sequence[str]", purge: bool) -> "list[str]":
        raise NotImplementedError

    def upgrade_command(self) -> "list[str]":
        raise NotImplementedError

    def hold_command(self, names: "Sequence[str]", hold: bool) -> "list[str]":
        raise HostError(f"orch cannot hold packages with {type(self).__name__.lower()}")

    def is_busy(self, done: "Completed") -> bool:
        """Whether it failed only because another process has the lock."""
        raise NotImplementedError

    def succeeded(self, done: "Completed") -> bool:
        return done.ok

    def available(self, names: "Sequence[str]") -> "dict[str, list[str]]":
        """The versions in the repositories, for those of the names that are real packages."""
        raise NotImplementedError

    def upgrades(self) -> "dict[str, str]":
        """What `upgrade_command` would bring."""
        raise NotImplementedError

    def owner_command(self, path: str) -> "list[str]":
        raise NotImplementedError

    def owner(self, path: str) -> str:
        done = self.look(self.owner_command(path))
        return done.out if done.ok else ""

    def files_command(self, name: str) -> "list[str]":
        raise NotImplementedError

    def holds(self) -> "set[str]":
        return set()

    def has_index(self) -> bool:
        return True

    def file_version(self, head: bytes) -> "str | None":
        """The version of the package file that begins so: empty if that is too little, None if it cannot be told."""
        return None

    def shares(self, requests: "Sequence[Mapping[str, str]]") -> "list[list[str]]":
        """For as many of the first requests (name -> target) as can be merged, the packages that each one adds."""
        return []

    def refreshed(self, output: str) -> "dict[str, Any] | bool":
        return True

    def confirm_names(self, names: "Sequence[str]") -> None:
        """Raise if the manager would take one of these for something other than a package's name."""
        self.checked(names)

    def target(self, name: str, version: str) -> str:
        return f"{name}={version}" if version else name

    def candidates(self, names: "Sequence[str]") -> "dict[str, str]":
        """The version that installing each name would bring."""
        scheme = database(self.host).scheme
        return {name: newest(scheme, versions) for name, versions in self.available(names).items()}

    def newer(self, names: "Sequence[str]") -> "dict[str, str]":
        """The candidates that are not installed yet."""
        installed = database(self.host)
        return {
            name: candidate
            for name, candidate in self.candidates(names).items()
            if all(compare(installed.scheme, candidate, version) > 0 for version in installed.versions.get(name, ()))
        }

    def checked(self, names: "Iterable[str]") -> "list[str]":
        """No name may pass for an option, a path or a pattern."""
        names = list(names)
        for name in names:
            plain = all((sign.isalnum() and sign < "~") or sign in self.name_signs for sign in name)
            if not (plain and name[:1].isalnum()):
                raise HostError(f"`{name}` is not the name of a package")
        return names

    def look(self, argv: "Sequence[str]", input: bytes = b"") -> "Completed":
        until = self._patience()
        while True:
            done = self.host.run(argv, input, env=self._variables())
            if not self._waited(done, until):
                return done

    def transact(self, writer: "Writer", argv: "Sequence[str]", wait: bool = True, whole: bool = True) -> Transaction:
        """`whole` means that it is left to finish if the run is stopped. Waiting for the lock never is."""
        until = self._patience() if wait else 0
        while True:
            before = database(writer)  # for each attempt: what the lock's holder did is no change of ours
            done = writer.change(argv, env=self._variables(), transaction=whole)
            if not self._waited(done, until):
                break
        if self.succeeded(done):
            return Transaction(database(writer).changes_since(before), output=done.out)
        if self.is_busy(done):
            return Transaction({}, f"the package manager is still locked: {done.err or done.out}", busy=True)
        words = "\n".join(filter(None, [done.out[-_SHOWN:], done.err[-_SHOWN:]]))
        ending = "ran out of time" if done.timed_out else f"exited with {done.retcode}"
        return Transaction(database(writer).changes_since(before), f"{argv[0]} {ending}:\n{words}")

    def refresh(self, writer: "Writer") -> "dict[str, Any] | bool":
        done = self.transact(writer, self.refresh_command(), whole=False)
        if done.error:
            raise UpkeepFailed(f"could not refresh the package index: {done.error}")
        return self.refreshed(done.output)

    def set_holds(self, writer: "Writer", names: "Sequence[str]", hold: bool) -> None:
        if not names:
            return
        self.confirm_names(names)
        error = self.transact(writer, self.hold_command(names, hold)).error
        if error:
            raise HostError(error)
        left = [name for name in names if (name in self.holds()) != hold]
        if left:
            raise Missing(f"could not {'hold' if hold else 'release'} {', '.join(left)}")

    def _variables(self) -> "dict[str, str]":
        return {**variables_of(self.options.get("env")), **self.environment}

    def _patience(self) -> float:
        seconds = self.options.get("lock_timeout")
        return time.monotonic() + float(LOCK_PATIENCE if seconds is None else seconds)

    def _waited(self, done: "Completed", until: float) -> bool:
        if done.ok or not self.is_busy(done) or time.monotonic() >= until:
            return False
        self.host.sleep(1)
        return True
