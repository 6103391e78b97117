"""Functions that run a user's own command. A command that fails makes `orch call` fail."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import OPAQUE, READS, function
from thin_runtime.common.text import to_bytes
from thin_runtime.providers.commands import run_command, run_script

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader
    from thin_runtime.providers.commands import Options, Ran


def _reported(host: "Reader", ran: "Ran", options: "Options") -> "dict[str, Any]":
    if ran.timed_out:
        ran.stdout = f"{ran.stdout}\nTimed out after {options.get('timeout')} seconds".lstrip()
    shown = ran.shown(bool(options.get("hide_output")))
    host.retcode = 0 if options.get("ignore_retcode") else ran.retcode or 0
    if host.retcode and options.get("raise_err"):
        raise HostError(f"the command exited with {ran.retcode}: {shown['stderr'] or shown['stdout']}")
    return shown


@function("cmd.run_all", effect=OPAQUE)
def run_all(host: "Reader", cmd: "str | list[str]", cwd: "str | None" = None, **options: "Any") -> "dict[str, Any]":
    """Run a command, and give its `pid`, `retcode`, `stdout` and `stderr`.

    It takes the arguments of the state `cmd.run`, and these: `python_shell=False` splits the command into words and
    uses no shell, `ignore_retcode` keeps a failure from failing the call, and `raise_err` makes it an error.
    """
    if options.get("template"):
        raise HostError("orch does not support the argument `template` of the cmd functions")
    return _reported(host, run_command(host, cmd, {"cwd": cwd, **options}), options)


@function("cmd.run", "cmd.shell", effect=OPAQUE)
def run(host: "Reader", cmd: "str | list[str]", cwd: "str | None" = None, **options: "Any") -> "Any":
    """What a command prints, on both streams. It takes the arguments of `cmd.run_all`."""
    return run_all(host, cmd, cwd, **{"redirect_stderr": True, **options})["stdout"]


@function("cmd.run_stdout", effect=OPAQUE)
def run_stdout(host: "Reader", cmd: "str | list[str]", cwd: "str | None" = None, **options: "Any") -> "Any":
    """A command's standard output. It takes the arguments of `cmd.run_all`."""
    return run_all(host, cmd, cwd, **options)["stdout"]


@function("cmd.run_stderr", effect=OPAQUE)
def run_stderr(host: "Reader", cmd: "str | list[str]", cwd: "str | None" = None, **options: "Any") -> "Any":
    """A command's standard error. It takes the arguments of `cmd.run_all`."""
    return run_all(host, cmd, cwd, **options)["stderr"]


@function("cmd.retcode", effect=OPAQUE)
def retcode(host: "Reader", cmd: "str | list[str]", cwd: "str | None" = None, **options: "Any") -> "Any":
    """A command's exit code. It takes the arguments of `cmd.run_all`."""
    return run_all(host, cmd, cwd, **options)["retcode"]


@function("cmd.run_bg", effect=OPAQUE)
def run_bg(host: "Reader", cmd: "str | list[str]", cwd: "str | None" = None, **options: "Any") -> "dict[str, int]":
    """Start a command that outlives the call, and give its `pid`. It takes the arguments of `cmd.run_all`."""
    return {"pid": run_all(host, cmd, cwd, **{**options, "bg": True})["pid"]}


@function("cmd.script", effect=OPAQUE)
def script(host: "Reader", source: str, args: "str | list[Any] | None" = None, **options: "Any") -> "dict[str, Any]":
    """Fetch a script and run it with `args`. It takes the arguments of `cmd.run_all`, and gives the same."""
    if options.get("template"):
        raise HostError("the function cmd.script renders no template: use the state cmd.script")
    content = host.sources.open(source, options.get("source_hash"), skip_verify=not options.get("source_hash"))
    return _reported(host, run_script(host, content, args, options), options)


@function("cmd.script_retcode", effect=OPAQUE)
def script_retcode(host: "Reader", source: str, args: "str | list[Any] | None" = None, **options: "Any") -> "Any":
    """A script's exit code. It takes the arguments of `cmd.script`."""
    return script(host, source, args, **options)["retcode"]


@function("cmd.exec_code_all", effect=OPAQUE)
def exec_code_all(
    host: "Reader", lang: str, code: str, cwd: "str | None" = None, args: "Any" = None, **options: "Any"
) -> "dict[str, Any]":
    """Have the program `lang`, such as `python3`, run the text `code`. It gives what `cmd.run_all` does."""
    from thin_runtime.host.sources import Content

    ran = run_script(host, Content.of(to_bytes(code)), as_list(args), {"cwd": cwd, **options}, lang)
    return _reported(host, ran, options)


@function("cmd.exec_code", effect=OPAQUE)
def exec_code(
    host: "Reader", lang: str, code: str, cwd: "str | None" = None, args: "Any" = None, **options: "Any"
) -> "Any":
    """The standard output of the text `code`, when the program `lang` runs it."""
    return exec_code_all(host, lang, code, cwd, args, **options)["stdout"]


@function("cmd.which", effect=READS)
def which(host: "Reader", cmd: str) -> "str | None":
    """The path of a program, or None."""
    return host.which(str(cmd))


@function("cmd.which_bin", effect=READS)
def which_bin(host: "Reader", cmds: "list[str]") -> "str | None":
    """The path of the first of these programs that is installed, or None."""
    return next(filter(None, (which(host, cmd) for cmd in as_list(cmds))), None)


@function("cmd.has_exec", effect=READS)
def has_exec(host: "Reader", cmd: str) -> bool:
    """Whether a program is installed."""
    return which(host, cmd) is not None


@function("cmd.shells", effect=READS)
def shells(host: "Reader") -> "list[str]":
    """The login shells that /etc/shells lists."""
    return [line.strip() for line in (host.files.text("/etc/shells") or "").splitlines() if line.startswith("/")]
