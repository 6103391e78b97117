"""systemd. One `systemctl show` answers for all service states of a run."""

from thin_runtime.common.errors import HostError
from thin_runtime.providers.services import SETTLING_SECONDS, Init, Service, checked
from thin_runtime.providers.upkeep import UpkeepFailed, keep_up

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Dict, Sequence

    from thin_runtime.host.access import Reader, Writer

    Unit = Dict[str, str]

_KINDS = ("service", "socket", "timer", "target", "path", "mount", "automount", "swap", "device", "slice", "scope")
_FOLDERS = ("/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib")
_PROPERTIES = "Id,LoadState,ActiveState,SubState,UnitFileState,NeedDaemonReload,Type,NRestarts,Result"
_SWITCHLESS = ("static", "indirect", "generated", "transient", "alias")
_VERBS = {"full-restart": "restart"}
_READ_AHEAD = 8  # after a change, so that a run in which every service changes stays linear
_LOG_LINES = "15"


def unit_name(name: str) -> str:
    name = checked(name)
    return name if "." in name and name.rpartition(".")[2] in _KINDS else f"{name}.service"


class _Units:
    """What `show` has said since the last change."""

    def __init__(self, host: "Reader") -> None:
        self.known: "dict[str, Unit]" = {}


class _Progress:
    def __init__(self) -> None:
        self.has_read = False


def reload_units(writer: "Writer") -> None:
    done = writer.change(["systemctl", "--no-ask-password", "daemon-reload"])
    if not done.ok:
        raise UpkeepFailed(f"systemctl daemon-reload failed: {done.err}")


class Systemd(Init):
    def look(self, name: str, sig: "str | None" = None) -> Service:
        wanted = unit_name(name)
        if "@." in wanted:  # a template can be enabled, but is never loaded
            return self._from_files(name)
        unit = self._unit(wanted)
        missing = unit["LoadState"] == "not-found"
        stale = self._has_file(wanted) if missing else unit.get("NeedDaemonReload") == "yes"
        if stale and keep_up(self.host, "service.systemctl_reload"):
            unit = self._unit(wanted)
        running = unit["ActiveState"] in ("active", "reloading")
        starting = unit["ActiveState"] == "activating"
        return Service(unit["LoadState"] != "not-found" or running, running, self._enabled(unit), starting)

    def _from_files(self, name: str) -> Service:
        state = self.host.run(["systemctl", "is-enabled", "--", unit_name(name)]).out
        exists = state not in ("", "not-found")
        return Service(exists, False, None if state in _SWITCHLESS else state.startswith("enabled"))

    def _unit(self, name: str) -> "Unit":
        known = self.host.fact(_Units).known
        if name not in known:
            progress = self.host.kept(_Progress)
            others = [other for other in self._coming() if other != name and other not in known]
            try:
                known.update(self._show([name, *(others[:_READ_AHEAD] if progress.has_read else others)]))
            except HostError:  # another state's name must not fail this one
                known.update(self._show([name]))
            progress.has_read = True
        return known[name]

    def _coming(self) -> "list[str]":
        """The units of the service states that are still to run."""
        names = []
        for chunk in self.host.context.chunks[self.host.chunk.position :] if self.host.chunk else ():
            if chunk.function.startswith("service.") and not chunk.has_slots:
                try:
                    names.append(unit_name(chunk.arguments["name"]))
                except HostError:
                    pass
        return [name for name in dict.fromkeys(names) if "@." not in name]

    def _show(self, names: "Sequence[str]") -> "dict[str, Unit]":
        blocks = self.host.run(["systemctl", "show", "-p", _PROPERTIES, "--", *names]).check().out.split("\n\n")
        if len(blocks) != len(names):
            raise HostError(f"systemctl knows nothing of {', '.join(names)}")
        rows = ([line.partition("=") for line in block.splitlines()] for block in blocks)
        return {name: {key: value for key, _, value in row} for name, row in zip(names, rows)}

    def _has_file(self, name: str) -> bool:
        stem, _, kind = name.rpartition(".")
        template = f"{stem.partition('@')[0]}@.{kind}" if "@" in stem else name
        paths = [f"{folder}/systemd/system/{each}" for folder in _FOLDERS for each in {name, template}]
        return any(self.host.files.status(path) for path in [*paths, f"/etc/init.d/{stem}"])

    def _enabled(self, unit: "Unit") -> "bool | None":
        name, state, files = unit["Id"], unit.get("UnitFileState", ""), self.host.files
        if state in ("generated", "") and files.kind(f"/etc/init.d/{name.rpartition('.')[0]}"):
            from thin_runtime.providers.services.scripts import starts_at_boot

            return starts_at_boot(self.host, name.rpartition(".")[0])
        if "@" in name and state != "static":  # older versions give the state of the template
            folders = [each for each in files.names("/etc/systemd/system") if each.endswith((".wants", ".requires"))]
            return any(files.kind(f"/etc/systemd/system/{folder}/{name}") for folder in folders)
        return None if state in _SWITCHLESS else state.startswith("enabled")

    def names(self, only: str = "") -> "list[str]":
        argv = [
            "systemctl",
            "list-units" if only == "running" else "list-unit-files",
            "--no-legend",
            "--full",
            "--plain",
        ]
        listing = self.host.run(argv + [f"--state={only}"] * bool(only)).out
        units = [line.split()[0] for line in listing.splitlines()]
        return sorted({unit[: -len(".service")] if unit.endswith(".service") else unit for unit in units})

    def command(self, verb: str, name: str, no_block: bool) -> "list[str]":
        unit = unit_name(name)
        if verb in ("enable", "disable") and not self.offline and "@." not in unit:
            unit = self._unit(unit)["Id"]  # an alias cannot be enabled
        return ["systemctl", "--no-ask-password", *["--no-block"] * no_block, _VERBS.get(verb, verb), "--", unit]

    def act(self, writer: "Writer", verb: str, name: str, no_block: bool = False) -> None:
        try:
            super().act(writer, verb, name, no_block)
        except HostError as error:
            raise HostError(f"{error}{'' if verb in ('enable', 'disable') else self._log(name)}") from None

    def confirm_running(self, name: str, sig: "str | None", delay: "float | None") -> None:
        wanted = unit_name(name)
        first = last = self._show([wanted])[wanted]
        # systemd has already waited for the other types to be ready.
        pause = delay or (SETTLING_SECONDS if first.get("Type") in ("simple", "exec", "idle") else 0)
        if pause:
            self.host.sleep(pause)
            last = self._show([wanted])[wanted]
        if last["ActiveState"] not in ("active", "reloading"):
            raise HostError(f"{name} started, but is now {last['ActiveState']} ({last['SubState']}){self._log(name)}")
        if last.get("NRestarts") != first.get("NRestarts"):
            raise HostError(f"{name} started, but keeps ending and being restarted{self._log(name)}")

    def _log(self, name: str) -> str:
        if not self.host.which("journalctl"):
            return ""
        self.host.run(["journalctl", "--sync"], timeout=5)
        argv = ["journalctl", "--quiet", "--no-pager", "--boot", "-n", _LOG_LINES, f"--unit={unit_name(name)}"]
        return f"\n{self.host.run(argv, timeout=10).out}".rstrip()

    def is_masked(self, name: str, runtime: bool) -> bool:
        path = f"{'/run' if runtime else '/etc'}/systemd/system/{unit_name(name)}"
        return self.host.files.kind(path) == "link" and self.host.files.link_target(path) == "/dev/null"

    def set_mask(self, writer: "Writer", name: str, masked: bool, runtime: bool) -> None:
        verb = "mask" if masked else "unmask"
        writer.change(["systemctl", "--no-ask-password", verb, *["--runtime"] * runtime, "--", unit_name(name)]).check()


class OfflineSystemd(Systemd):
    """Unit files can be enabled and masked, but nothing runs."""

    offline = True

    def look(self, name: str, sig: "str | None" = None) -> Service:
        return self._from_files(name)

    def act(self, writer: "Writer", verb: str, name: str, no_block: bool = False) -> None:
        if verb not in ("enable", "disable"):
            raise HostError(f"cannot {verb} {name}: systemd is not running on this host")
        super().act(writer, verb, name, no_block)
