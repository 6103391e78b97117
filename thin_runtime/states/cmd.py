"""States that run a command or a script."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Change, Done, Failed, Unchanged
from thin_runtime.common.registry import state, watcher
from thin_runtime.providers.commands import run_command, run_script
from thin_runtime.providers.shell import variables_of, words_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from thin_runtime.common.plans import Outcome, Plan
    from thin_runtime.host.access import Reader
    from thin_runtime.providers.commands import Options, Ran

_IGNORED = ("password", "use_vt", "ignore_retcode", "log_callback", "python_shell")
_MAY_DO_ANYTHING = {("anything", ""): True}


class _NoScript(HostError):
    """Salt reports this in the shape of a command that failed."""


@state("cmd.run", lacks=("root",), ignores=(*_IGNORED, "encoded_cmd"))
@watcher("cmd.run", "cmd.wait", "cmd.watch")
def run(
    host: "Reader",
    name: str,
    cwd: "str | None" = None,
    runas: "str | None" = None,
    group: "str | None" = None,
    shell: "str | None" = None,
    env: "dict[str, Any] | list[dict[str, Any]] | None" = None,
    clean_env: bool = False,
    prepend_path: "str | None" = None,
    umask: "str | int | None" = None,
    reset_system_locale: bool = True,
    stdin: "str | None" = None,
    stdin_raw_newlines: bool = False,
    stateful: "bool | list[dict[str, str]]" = False,
    bg: bool = False,
    timeout: "float | None" = None,
    ignore_timeout: bool = False,
    hide_output: bool = False,
    output_loglevel: str = "debug",
    output_encoding: "str | None" = None,
    redirect_stderr: bool = False,
    rstrip: bool = True,
    template: "str | None" = None,
    success_retcodes: "list[int] | int | None" = None,
    success_stdout: "list[str] | str | None" = None,
    success_stderr: "list[str] | str | None" = None,
) -> "Plan":
    """Run the shell command `name`, on every run that its guards and requisites allow.

    It starts in `cwd`, or else in its user's home, and in the C locale unless `reset_system_locale` is false. With
    `runas` it gets the variables that a login of that user would. The values in `env` are not expanded: use
    `prepend_path` to add to `PATH`. A backslash and `n` in `stdin` become a line end, unless `stdin_raw_newlines`.

    After `timeout` seconds the command is ended with all that it started, and fails unless `ignore_timeout`. `bg`
    starts it and goes on. An exit code in `success_retcodes`, or output that holds one of `success_stdout` or
    `success_stderr`, is a success too. `hide_output` keeps the output out of the result, and
    `output_loglevel: quiet` out of the live view.

    A `stateful` command says itself whether it changed anything: by a last line such as `changed=yes comment='did it'`,
    or by printing one JSON object. No output means no change. With `stateful: [test_name: COMMAND]`, a dry run runs
    that command to find out.

    `template: jinja` is accepted only where it leaves nothing to do, as the SLS file has rendered the command already.
    """
    if template and (template != "jinja" or any(mark in f"{name} {cwd}" for mark in ("{{", "{%", "{#"))):
        raise HostError("orch does not render a command line a second time; let the SLS file do it")
    options = dict(locals())
    return _plan(host, name, options, lambda runner, command: run_command(runner, command, options))


@state("cmd.script", lacks=("pillar", "pillarenv"), ignores=(*_IGNORED, "retcode"))
@watcher("cmd.script", "cmd.wait_script")
def script(
    host: "Reader",
    name: str,
    source: "str | list[str] | None" = None,
    args: "str | list[Any] | None" = None,
    template: "str | None" = None,
    defaults: "dict[str, Any] | None" = None,
    context: "dict[str, Any] | None" = None,
    source_hash: "str | None" = None,
    cwd: "str | None" = None,
    runas: "str | None" = None,
    group: "str | None" = None,
    shell: "str | None" = None,
    env: "dict[str, Any] | list[dict[str, Any]] | None" = None,
    prepend_path: "str | None" = None,
    umask: "str | int | None" = None,
    reset_system_locale: bool = True,
    stdin: "str | None" = None,
    stateful: "bool | list[dict[str, str]]" = False,
    bg: bool = False,
    timeout: "float | None" = None,
    hide_output: bool = False,
    output_loglevel: str = "debug",
    output_encoding: "str | None" = None,
    success_retcodes: "list[int] | int | None" = None,
    success_stdout: "list[str] | str | None" = None,
    success_stderr: "list[str] | str | None" = None,
    **variables: "Any",
) -> "Plan":
    """Fetch the script at `source`, or else at `name`, and run it. The other arguments are those of `cmd.run`.

    Its arguments are `args`, or else the words of `name` after the first; no shell expands them. A script without
    `#!` is run by `shell`. It is kept in a private file only while it runs, and needs no writable or executable
    `/tmp`. A download is checked against `source_hash` if there is one.
    """
    options = dict(locals())
    arguments = {"name": name, "template": template, "defaults": defaults, "context": context, **variables}

    def start(runner: "Reader", line: str) -> "Ran":
        from thin_runtime.host.sources import Sources

        first, _, rest = str(line).strip().partition(" ")
        try:
            content = Sources(runner, arguments).open(source or first, source_hash, skip_verify=not source_hash)
        except HostError as error:
            raise _NoScript(str(error)) from None
        return run_script(runner, content, args or rest, options)

    return _plan(host, name, options, start)


@state("cmd.wait", "cmd.watch", lacks=("root",))
def wait(host: "Reader", name: str, **arguments: "Any") -> "Plan":
    """Run the command only when a watched state changes. It takes the arguments of `cmd.run`."""
    return Unchanged("nothing that it watches has changed")


@state("cmd.wait_script")
def wait_script(host: "Reader", name: str, **arguments: "Any") -> "Plan":
    """Run the script only when a watched state changes. It takes the arguments of `cmd.script`."""
    return wait(host, name)


def _plan(host: "Reader", name: str, options: "Options", start: "Callable[[Reader, str], Ran]") -> "Plan":
    variables_of(options["env"])  # a dry run finds a malformed one too
    stateful = options["stateful"]
    rehearsal = variables_of(stateful).get("test_name") if isinstance(stateful, list) else None
    predicted = {"cmd": name}
    if rehearsal and host.opts.get("test"):  # the user's own stand-in, which is meant for dry runs alone
        outcome = _outcome(start(host, rehearsal), options)
        if isinstance(outcome, Failed):
            return outcome
        if not outcome.changes:
            return Unchanged(outcome.comment)
        predicted = outcome.changes

    def apply(writer: "Reader") -> "Outcome":
        try:
            return _outcome(start(writer, name), options)
        except _NoScript as error:
            return Failed(str(error), {"pid": 0, "retcode": 1, "stdout": "", "stderr": "", "cache_error": True})

    return Change("run the command", predicted, apply, _MAY_DO_ANYTHING)


def _outcome(ran: "Ran", options: "Options") -> "Outcome":
    changes = ran.shown(options["hide_output"])
    if ran.retcode is None:
        return Done("started the command in the background", changes)
    comment = f"exited with {ran.retcode}" if ran.retcode else "ran the command"
    if ran.timed_out:
        comment = "the command ran out of time"
    elif options["stateful"]:
        try:
            said, changes = _as_it_says(ran, changes)
        except HostError as error:
            return Failed(f"{comment}, but {error}", changes)
        comment = f"{comment}: {said}" if ran.retcode and said else said or comment
    return Failed(comment, changes) if ran.retcode else Done(comment, changes)


def _as_it_says(ran: "Ran", shown: "dict[str, Any]") -> "tuple[str, dict[str, Any]]":
    """The comment and the changes of a stateful command."""
    if not ran.stdout:
        return shown["stderr"], {}
    said, rest = _statement(ran.stdout)
    changed = str(said.get("changed", "no")).lower()
    if changed not in ("true", "yes", "1", "false", "no", "0"):
        raise HostError("its `changed` is neither yes nor no")
    comment = str(said.pop("comment", ""))
    return comment, {**shown, **said, "stdout": shown["stdout"] and rest} if changed in ("true", "yes", "1") else {}


def _statement(stdout: str) -> "tuple[dict[str, Any], str]":
    """What a stateful command says of itself, and the rest of its output."""
    if stdout.lstrip().startswith("{"):
        import json

        try:
            return json.loads(stdout), ""
        except ValueError:
            pass  # then the last line counts
    rest, _, last = stdout.rstrip().rpartition("\n")
    pairs = [word.partition("=") for word in words_of(last)]
    if not all(equals for _, equals, _ in pairs):
        raise HostError("a stateful command must print a JSON object, or end with a line of name=value pairs")
    return {key: value for key, _, value in pairs}, rest
