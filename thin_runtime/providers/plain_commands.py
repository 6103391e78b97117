"""Command lines that need no shell, which takes longer to start than most guards take to run.

A third of the guards in public formulas only test a path, and many others are a program with plain words. Whatever a
shell might read in another way, or shells disagree on, is left to the shell.
"""

import os
import stat

from thin_runtime.common.text import to_bytes, to_text
from thin_runtime.host.processes import Launch, which

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

_SHELLS = ("sh", "ash", "bash", "dash")  # the others read a start-up file, which may define anything
_PLAIN = frozenset("/._-+,:@%=0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
# Some systems have programs by these names too, which are not what a shell would run.
_SHELLS_OWN = (
    ". : alias bg bind break builtin caller case cd chdir command compgen complete compopt continue coproc declare "
    "dirs disown do done echo elif else enable esac eval exec exit export false fc fg fi for function getopts hash "
    "help history if in jobs kill let local logout mapfile popd printf pushd pwd read readarray readonly return "
    "select set shift shopt source suspend test then time times trap true type typeset ulimit umask unalias unset "
    "until wait while"
)
_OF_THE_ASKER = ("/dev/", "/proc/")
_QUESTIONS: "dict[str, Callable[[os.stat_result], bool]]" = {
    "-e": lambda status: True,
    "-f": lambda status: stat.S_ISREG(status.st_mode),
    "-d": lambda status: stat.S_ISDIR(status.st_mode),
    "-s": lambda status: status.st_size > 0,
    "-L": lambda status: stat.S_ISLNK(status.st_mode),
    "-h": lambda status: stat.S_ISLNK(status.st_mode),
    "-x": lambda status: bool(status.st_mode & 0o111),
}


def _words(launch: Launch) -> "list[str]":
    """Those of `SHELL -c LINE`, unquoted; none unless each is plain, or is the `[`, `!` or `]` of a test."""
    if list(launch.argv[1:-1]) != ["-c"] or os.path.basename(launch.argv[0]) not in _SHELLS or launch.identity:
        return []
    if any(name.startswith(("BASH_ENV", "BASH_FUNC_")) for name in launch.env):
        return []
    words = [word for word in launch.argv[2].rstrip("\n").split(" ") if word]
    bare = [word[1:-1] if len(word) > 1 and word[0] == word[-1] and word[0] in "'\"" else word for word in words]
    return bare if all(_PLAIN.issuperset(word) or word in ("[", "!", "]") for word in bare) else []


def without_shell(launch: Launch) -> Launch:
    """The program that the shell would become, with the variables that it would set; else `launch` itself."""
    words, path = _words(launch), launch.env.get("PATH", "")
    if not words or "=" in words[0] or f" {words[0]} " in f" [ ! {_SHELLS_OWN} ":
        return launch
    program = which(words[0], path) if all(folder[:1] == "/" for folder in path.split(":")) else None
    if program is None or program[0] != "/" or not _is_compiled(program):
        return launch
    env = {**launch.env, "_": program}
    if launch.cwd or "PWD" not in env:
        env["PWD"] = to_text(os.path.realpath(to_bytes(launch.cwd or ".")))
    return Launch(words, env, launch.cwd, None, launch.umask)


def _is_compiled(program: str) -> bool:
    """A shell has its own ways with a script that lacks a `#!` line or an interpreter."""
    try:
        with open(to_bytes(program), "rb", 0) as file:
            return file.read(4) == b"\x7fELF"
    except OSError:
        return False


def path_test(launch: Launch) -> "int | None":
    """The exit code of `test -f /path`, `[ ! -d /path ]` and the like; None if it takes a process to tell."""
    words = _words(launch)
    operands = words[1:] if words[:1] == ["test"] else words[1:-1] if words[:1] + words[-1:] == ["[", "]"] else []
    negated = operands[:1] == ["!"]
    answer = _answer(*operands[-2:]) if len(operands) == 2 + negated else None
    return None if answer is None else int(answer == negated)


def _answer(question: str, path: str) -> "bool | None":
    if question not in _QUESTIONS or path[:1] != "/" or any(folder in path for folder in _OF_THE_ASKER):
        return None
    try:
        holds = _QUESTIONS[question](os.stat(path, follow_symlinks=question not in ("-L", "-h")))
    except OSError:
        return False
    return None if question == "-x" and holds != os.access(path, os.X_OK) else holds
