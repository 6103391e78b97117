"""`onlyif`, `unless`, `creates` and `check_cmd`: the same code for every state, and no memory between states."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.lookups import traverse
from thin_runtime.engine.slots import filled
from thin_runtime.providers.plain_commands import path_test
from thin_runtime.providers.shell import shell_launch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping

    from thin_runtime.host.access import Reader

_LENT_TO_COMMANDS = ("cwd", "env", "prepend_path", "runas", "shell", "success_retcodes", "timeout", "umask")


def reason_to_skip(host: "Reader", arguments: "Mapping[str, Any]") -> "str | None":
    """Raises HostError if a guard cannot be asked, which fails the state."""
    onlyif, unless, creates = (as_list(arguments.get(guard)) for guard in ("onlyif", "unless", "creates"))
    if arguments.get("creates") == []:
        return "not run, because `creates` lists nothing to create"
    if creates and all(host.files.kind(str(path), follow=True) for path in filled(host, creates)):
        return f"not run, because {', '.join(map(str, creates))} {'exists' if len(creates) == 1 else 'exist'}"
    if not onlyif and not unless:
        return None
    options = _command_options(host, arguments)
    if not all(_holds(host, guard, options) for guard in onlyif):
        return "not run, because its onlyif condition is false"
    if unless and all(_holds(host, guard, options) for guard in unless):
        return "not run, because its unless condition is true"
    return None


def check_cmd_objection(host: "Reader", commands: "Any") -> "str | None":
    for command in as_list(commands):
        done = host.run_opaque(shell_launch(host, str(command)))
        if not done.ok:
            return f"check_cmd exited with {done.retcode}: {done.err or done.out}".rstrip(": ")
    return None


def _command_options(host: "Reader", arguments: "Mapping[str, Any]") -> "dict[str, Any]":
    excluded = as_list(arguments.get("cmd_opts_exclude"))
    options = {k: filled(host, arguments[k]) for k in _LENT_TO_COMMANDS if arguments.get(k) and k not in excluded}
    if "cwd" in options and host.files.kind(str(options["cwd"]), follow=True) != "directory":
        del options["cwd"]  # trees remove their build folder, and the guard then says that the work is done
    return options


def _holds(host: "Reader", guard: "Any", options: "dict[str, Any]") -> bool:
    if isinstance(guard, bool):
        return guard
    if isinstance(guard, str) and guard.strip():  # the shell would take an empty command for true
        return _command_holds(host, filled(host, guard), **options)
    if isinstance(guard, dict) and "fun" in guard:
        return _call_holds(host, **filled(host, guard))
    raise HostError(f"a guard is a command, a boolean, or a mapping with `fun`; this is {guard!r}")


def _command_holds(
    host: "Reader", command: str, timeout: "float | None" = None, success_retcodes: "Any" = None, **how: "Any"
) -> bool:
    launch = shell_launch(host, str(command), **how)
    needs_a_process = timeout or host.deadline or "shell" in how  # only a process can be ended at a dead mount
    retcode = None if needs_a_process else path_test(launch)
    if retcode is None:
        done = host.run_opaque(launch, timeout=timeout and float(timeout))
        if done.timed_out:
            raise HostError("its guard ran out of time")
        retcode = done.retcode
    return retcode == 0 or str(retcode) in map(str, as_list(success_retcodes))


def _call_holds(
    _host: "Reader", fun: str, args: "Any" = None, get_return: "str | None" = None, **kwargs: "Any"
) -> bool:
    _host.retcode = 0
    value = _host.call(fun, as_list(args), kwargs)
    return not _host.retcode and bool(traverse(value, get_return) if get_return else value)
