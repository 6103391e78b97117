"""Running a user's command or script, and judging how it went, for the `cmd` states and functions."""

import os

from thin_runtime.common.errors import HostError
from thin_runtime.common.text import to_bytes, to_text
from thin_runtime.providers.shell import items_of, program_launch, shell_of, words_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping

    from thin_runtime.host.access import Reader
    from thin_runtime.host.processes import Completed
    from thin_runtime.host.sources import Content

    Options = Mapping[str, Any]

_SURROUNDINGS = ("cwd", "env", "prepend_path", "runas", "group", "shell", "umask", "clean_env", "reset_system_locale")


class Ran:
    """`retcode` is 0 for whatever counts as success. For a command in the background only `pid` is known."""

    def __init__(
        self,
        pid: int,
        retcode: "int | None" = None,
        stdout: "str | None" = None,
        stderr: "str | None" = None,
        timed_out: bool = False,
    ) -> None:
        self.pid = pid
        self.retcode = retcode
        self.stdout = stdout
        self.stderr = stderr
        self.timed_out = timed_out

    def shown(self, hide_output: bool = False) -> "dict[str, Any]":
        stdout, stderr = ("", "") if hide_output else (self.stdout, self.stderr)
        return {"pid": self.pid, "retcode": self.retcode, "stdout": stdout, "stderr": stderr}


def run_command(host: "Reader", command: "Any", options: "Options") -> Ran:
    """`options` have the names that Salt gives them. A list of words never goes through a shell."""
    if isinstance(command, (list, tuple)) or options.get("python_shell") is False:
        return run_program(host, words_of(command), options)
    return run_program(host, [shell_of(host, options.get("shell")), "-c", str(command)], options)


def run_program(host: "Reader", argv: "list[str]", options: "Options") -> Ran:
    if not argv:
        raise HostError("the command is empty")
    launch = program_launch(host, argv, **{key: options[key] for key in _SURROUNDINGS if key in options})
    if options.get("bg"):
        host.context.facts.outdate()
        return Ran(host.context.processes.detach(launch))
    stdin = "" if options.get("stdin") is None else str(options["stdin"])
    if not options.get("stdin_raw_newlines"):
        stdin = stdin.replace("\\n", "\n")
    timeout = _seconds(options.get("timeout"))
    return _judged(host.run_opaque(launch, to_bytes(stdin), timeout, bool(options.get("redirect_stderr"))), options)


def _seconds(timeout: "Any") -> "float | None":
    try:
        return float(timeout) if timeout else None
    except (TypeError, ValueError):
        raise HostError(f"`timeout` must be a number of seconds, not {timeout!r}") from None


def _judged(done: "Completed", options: "Options") -> Ran:
    encoding = options.get("output_encoding")
    stdout, stderr = (
        data.decode(encoding, "replace") if encoding else to_text(data) for data in (done.stdout, done.stderr)
    )
    if options.get("rstrip", True):
        stdout, stderr = stdout.rstrip(), stderr.rstrip()
    if done.timed_out:
        return Ran(done.pid, 0 if options.get("ignore_timeout") else 1, stdout, stderr, timed_out=True)
    accepted = (
        str(done.retcode) in items_of(options.get("success_retcodes"))
        or any(text and text in stdout for text in items_of(options.get("success_stdout")))
        or any(text and text in stderr for text in items_of(options.get("success_stderr")))
    )
    return Ran(done.pid, 0 if accepted else done.retcode, stdout, stderr)


def run_script(
    host: "Reader", content: "Content", args: "Any", options: "Options", interpreter: "str | None" = None
) -> Ran:
    """Run `content` from a private file. Its interpreter is started by name, so a noexec mount is no obstacle."""
    from thin_runtime.providers.owners import uid_of

    name = os.path.basename(content.address) or "script"
    with content.on_disk(name, 0o500, uid_of(host, options.get("runas"))) as path:
        head = next(host.files.pieces(path), b"")
        start = [interpreter] if interpreter else _interpreter(head, shell_of(host, options.get("shell")))
        argv = [*start, path, *words_of(args)]
        if not options.get("bg"):
            return run_program(host, argv, options)
        # The file is about to go, so the script reads it through a descriptor that it has opened by then.
        opener = ["/bin/sh", "-c", 'exec 9<"$0"; "$@" >/dev/null 2>&1 & echo $!', path, *start, "/dev/fd/9"]
        started = run_program(host, opener + words_of(args), {**options, "bg": False})
        return started if started.retcode else Ran(int(started.stdout or 0))


def _interpreter(head: bytes, shell: str) -> "list[str]":
    """The words that the kernel would put before the file's path; none for a compiled program."""
    if head.startswith(b"\x7fELF"):
        return []
    line = to_text(head[2:4096].partition(b"\n")[0]) if head.startswith(b"#!") else ""
    return line.strip().split(None, 1) or [shell]
