"""Guards that only ask about a path, as a third of those in public formulas do, answered without starting a shell.

Whatever a shell might read in another way, or shells disagree on, is left to the shell.
"""

import os
import stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from thin_runtime.host.processes import Launch

_SHELLS = ("sh", "ash", "bash", "dash")  # the others read a start-up file, which may define `test`
_PLAIN = frozenset("/._-+,:@%=0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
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


def retcode_of(launch: "Launch") -> "int | None":
    """What the shell would give for `test -f /path`, `[ ! -d /path ]` and the like; None if it must be started."""
    shell, _, command = launch.argv
    words = _operands(command)
    negated = words[:1] == ["!"]
    if len(words) != 2 + negated or launch.identity or os.path.basename(shell) not in _SHELLS:
        return None
    if any(name.startswith(("BASH_ENV", "BASH_FUNC_")) for name in launch.env):
        return None
    answer = _answer(words[-2], _unquoted(words[-1]))
    return None if answer is None else int(answer == negated)


def _operands(command: str) -> "list[str]":
    words = [word for word in command.rstrip("\n").split(" ") if word]
    if words[:1] == ["test"]:
        return words[1:]
    return words[1:-1] if words[:1] == ["["] and words[-1] == "]" else []


def _unquoted(word: str) -> str:
    return word[1:-1] if word[0] == word[-1] and word[0] in "'\"" else word


def _answer(question: str, path: str) -> "bool | None":
    if question not in _QUESTIONS or path[:1] != "/" or not _PLAIN.issuperset(path):
        return None
    if any(folder in path for folder in _OF_THE_ASKER):
        return None
    try:
        holds = _QUESTIONS[question](os.stat(path, follow_symlinks=question not in ("-L", "-h")))
    except OSError:
        return False
    return None if question == "-x" and holds != os.access(path, os.X_OK) else holds
