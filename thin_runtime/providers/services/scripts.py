"""The init systems that run the scripts in /etc/init.d."""

import os

from thin_runtime.providers.services import Init, Service, checked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Reader, Writer

_SCRIPTS = "/etc/init.d"
_NO_SERVICES = ("README", "skeleton", "functions", "functions.sh", "rc", "rcS")


def starts_at_boot(host: "Reader", name: str) -> bool:
    links = (link for level in "S2345" for link in host.files.names(f"/etc/rc{level}.d"))
    return any(link[0] == "S" and link[3:] == name for link in links)


class SysV(Init):
    def look(self, name: str, sig: "str | None" = None) -> Service:
        if not self.host.which(f"{_SCRIPTS}/{checked(name)}"):
            return Service(False)
        running = self._has_process(sig) if sig else self.host.run(self.command("status", name, False)).ok
        return Service(True, running, self._enabled(name))

    def _has_process(self, sig: str) -> bool:
        return bool(set(self.host.run(["pgrep", "-f", "--", sig]).out.split()) - {str(os.getpid())})

    def _enabled(self, name: str) -> bool:
        return starts_at_boot(self.host, name)

    def names(self, only: str = "") -> "list[str]":
        found = self.host.files.names(_SCRIPTS)
        found = [name for name in found if name not in _NO_SERVICES and self.host.which(f"{_SCRIPTS}/{name}")]
        if only == "running":
            return [name for name in found if self.look(name).running]
        return [name for name in found if only in ("", "enabled" if self._enabled(name) else "disabled")]

    def command(self, verb: str, name: str, no_block: bool) -> "list[str]":
        if verb not in ("enable", "disable"):
            # `service` gives the script a clean environment.
            return ["service", name, verb] if self.host.which("service") else [f"{_SCRIPTS}/{name}", verb]
        if self.host.which("update-rc.d"):
            return ["update-rc.d", name, verb]
        return ["chkconfig", name, "on" if verb == "enable" else "off"]

    def act(self, writer: "Writer", verb: str, name: str, no_block: bool = False) -> None:
        if verb == "full-restart":
            self.act(writer, "stop", name)
            verb = "start"
        if verb == "enable":
            self._register(writer, checked(name))
        super().act(writer, verb, name)

    def _register(self, writer: "Writer", name: str) -> None:
        """A script that has no links yet cannot be switched on."""
        debian = writer.which("update-rc.d")
        writer.change(["update-rc.d", name, "defaults"] if debian else ["chkconfig", "--add", name]).check()


class OpenRC(SysV):
    def _levels(self, name: str) -> "list[str]":
        files = self.host.files
        return [level for level in files.names("/etc/runlevels") if files.kind(f"/etc/runlevels/{level}/{name}")]

    def _enabled(self, name: str) -> bool:
        return bool(self._levels(name))

    def command(self, verb: str, name: str, no_block: bool) -> "list[str]":
        if verb == "enable":
            return ["rc-update", "add", name, "default"]
        if verb == "disable":
            return ["rc-update", "delete", name, *self._levels(name)]
        return ["rc-service", name, "reload" if verb == "force-reload" else verb]

    def act(self, writer: "Writer", verb: str, name: str, no_block: bool = False) -> None:
        if verb == "start" and "crashed" in self._status(checked(name)):
            super().act(writer, "zap", name)  # or OpenRC says that it has been started already
        super().act(writer, verb, name)

    def _status(self, name: str) -> str:
        done = self.host.run(self.command("status", name, False))
        return done.out + done.err

    def _register(self, writer: "Writer", name: str) -> None:
        pass
