"""Shell text for what `orch run` is asked to do."""

import os
import shlex
from collections.abc import Mapping, Sequence

from orchestrator.errors import UsageError

_LARGEST_SCRIPT = 1 << 20
# The login has read the rc files already, and what they print a second time would land in the command's output.
_USER_SHELL = (
    'set -- /bin/sh; [ -x "$SHELL" ] && case ${SHELL##*/} in '
    'bash) set -- "$SHELL" --norc;; zsh) set -- "$SHELL" -f;; ash|dash|ksh|ksh93|mksh) set -- "$SHELL";; esac'
)


def quoted_path(path: str) -> str:
    """A word for the host's shell that is never an option, and in which only a leading `~/` has a meaning."""
    if path == "~" or path.startswith("~/"):
        return '"$HOME"' + (shlex.quote(path[1:]) if path[1:] else "")
    return shlex.quote(path if path.startswith("/") else f"./{path}")


def _preamble(env: Mapping[str, str], cwd: str | None) -> str:
    steps = [_USER_SHELL, *([f"cd {quoted_path(cwd)} || exit"] if cwd else [])]
    return "; ".join([*steps, *(f"export {name}={shlex.quote(value)}" for name, value in env.items())])


def for_command(command: str, env: Mapping[str, str] | None = None, cwd: str | None = None) -> str:
    """The command goes to the user's own shell, if that is a POSIX one."""
    return f'{_preamble(env or {}, cwd)}; exec "$@" -c -- {shlex.quote(command)}'


def for_file(path: str, arguments: Sequence[str], env: Mapping[str, str], cwd: str | None) -> str:
    """The interpreter reads the file's text from a pipe, so the host needs no place to write or execute it."""
    try:
        with open(path, "rb") as file:
            content = file.read(_LARGEST_SCRIPT + 1)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    if len(content) > _LARGEST_SCRIPT or b"\0" in content:
        raise UsageError(f"{path} is not a script of at most 1 MiB; put it on the hosts with `orch copy`")
    text = os.fsdecode(content)
    named = text[2:].partition("\n")[0].strip().split(None, 1) if text.startswith("#!") else []
    interpreter = shlex.join(named) or '"$@"'
    start = f"{interpreter} /dev/fd/3 {shlex.join(arguments)} 3<&0 <&4 4<&-"
    return f"{_preamble(env, cwd)}; exec 4<&0; printf %s {shlex.quote(text)} 2>/dev/null | {start}"
