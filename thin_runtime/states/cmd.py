"""States that run a command."""

from thin_runtime.common.plans import Change, Done, Failed, Unchanged
from thin_runtime.common.registry import state, watcher
from thin_runtime.providers.shell import shell_launch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Outcome, Plan
    from thin_runtime.host.access import Reader, Writer


@state("cmd.run")
@watcher("cmd.run", "cmd.wait", "cmd.watch")
def run(
    host: "Reader",
    name: str,
    cwd: "str | None" = None,
    env: "Any" = None,
    prepend_path: "str | None" = None,
    runas: "str | None" = None,
    shell: "str | None" = None,
    umask: "str | int | None" = None,
    timeout: "float | None" = None,
    success_retcodes: "list[int] | None" = None,
) -> "Plan":
    """Run the shell command `name`, on every run that its guards and requisites allow."""

    def apply(writer: "Writer") -> "Outcome":
        done = writer.run_opaque(
            shell_launch(writer, name, cwd, env, prepend_path, runas, shell, umask), timeout=timeout
        )
        changes = {"pid": done.pid, "retcode": done.retcode, "stdout": done.out, "stderr": done.err}
        if done.ok or done.retcode in (success_retcodes or ()):
            return Done("ran the command", changes)
        return Failed("the command ran out of time" if done.timed_out else f"exited with {done.retcode}", changes)

    return Change("run the command", {"cmd": name}, apply)


@state("cmd.wait", "cmd.watch")
def wait(host: "Reader", name: str, **arguments: "Any") -> "Plan":
    """Run the command only when a watched state changes. It takes the arguments of `cmd.run`."""
    return Unchanged("nothing that it watches has changed")
