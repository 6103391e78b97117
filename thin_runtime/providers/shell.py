"""Users' own commands, as `cmd` states, `cmd` functions and guards all start them."""

import os

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError, Missing
from thin_runtime.common.text import to_text
from thin_runtime.providers.plain_commands import without_shell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader
    from thin_runtime.host.processes import Launch

_CATEGORIES = "CTYPE NUMERIC TIME COLLATE MONETARY MESSAGES PAPER NAME ADDRESS TELEPHONE MEASUREMENT IDENTIFICATION"
_PLAIN_LOCALE = {"LANGUAGE": "C", **{f"LC_{category}": "C" for category in _CATEGORIES.split()}}
_OF_ONE_SHELL = ("PWD", "OLDPWD", "SHLVL", "_")
_LOGIN_SECONDS = 10


def variables_of(env: "Any") -> "dict[str, str]":
    """Salt's `env`: a mapping, or a list of mappings."""
    items = as_list(env or None)
    if not all(isinstance(item, dict) for item in items):
        raise HostError("`env` must be a mapping, or a list of mappings")
    return {str(name): "" if value is None else str(value) for item in items for name, value in item.items()}


def words_of(command: "Any") -> "list[str]":
    """A list as it is, or text split as a shell would, with nothing expanded."""
    if command is None or isinstance(command, (list, tuple)):
        return [str(word) for word in command or ()]
    from shlex import split

    try:
        return split(str(command))
    except ValueError as error:
        raise HostError(f"cannot split the arguments into words: {str(error).lower()}") from None


def items_of(value: "Any") -> "list[str]":
    """A list, or text with commas."""
    return [item.strip() for item in value.split(",")] if isinstance(value, str) else [str(x) for x in as_list(value)]


def shell_of(host: "Reader", shell: "str | None" = None) -> str:
    """By default the login's own, unless that is csh, fish or another that does not read POSIX commands."""
    own = str(host.grains.get("shell"))
    return shell or (own if own.rpartition("/")[2] in ("ash", "bash", "dash", "ksh", "mksh", "zsh") else "/bin/sh")


def shell_launch(host: "Reader", command: str, shell: "str | None" = None, **surroundings: "Any") -> "Launch":
    """How to start a command line. `surroundings` are those of `program_launch`."""
    return program_launch(host, [shell_of(host, shell), "-c", command], shell=shell, **surroundings)


def program_launch(
    host: "Reader",
    argv: "list[str]",
    cwd: "str | None" = None,
    env: "Any" = None,
    prepend_path: "str | None" = None,
    runas: "str | int | None" = None,
    group: "str | int | None" = None,
    shell: "str | None" = None,
    umask: "str | int | None" = None,
    clean_env: bool = False,
    reset_system_locale: bool = True,
) -> "Launch":
    """How to start a program: in its user's home unless `cwd` is given, and for `runas` with a login's variables."""
    runas = None if runas == "" else runas
    launch = host.launch(argv, user=runas, group=group or None, umask=_umask_of(umask))
    variables = {} if clean_env else dict(launch.env)
    if reset_system_locale:
        variables.update(_PLAIN_LOCALE)
    if runas is not None:
        variables.update(_login_variables(host, launch.env["USER"], shell_of(host, shell)))
    variables.update(variables_of(env))
    if prepend_path:
        variables["PATH"] = f"{prepend_path}:{variables.get('PATH', os.defpath)}"
    launch.cwd = _folder(host, str(cwd)) if cwd else _home(host, launch)
    launch.env = variables
    return launch if shell else without_shell(launch)


def _umask_of(umask: "str | int | None") -> "int | None":
    digits = str(umask)
    if umask is not None and (not 0 < len(digits) <= 4 or digits.strip("01234567")):
        raise HostError(f"`{umask}` is not an octal umask")
    return None if umask is None else int(digits, 8)


def _folder(host: "Reader", cwd: str) -> str:
    if not cwd.startswith("/"):
        raise HostError(f"`cwd` must be an absolute path, not {cwd}")
    if host.files.kind(cwd, follow=True) != "directory":
        raise Missing(f"the folder {cwd} does not exist")
    return cwd


def _home(host: "Reader", launch: "Launch") -> "str | None":
    """None if we are there already, because a program starts faster without a change of folder."""
    home = launch.env.get("HOME") or "/"
    there, here = host.files.status(home, follow=True), host.files.status(".")
    if there is None or (launch.identity and there.st_uid != launch.identity[0] and not there.st_mode & 0o001):
        return "/"
    return None if here and os.path.samestat(there, here) else home


def _login_variables(host: "Reader", user: str, shell: str) -> "dict[str, str]":
    """What PAM and the user's profile set. Only root can ask, and an account that cannot log in has none."""
    if os.geteuid() != 0 or host.which("su") is None:
        return {}
    marker = os.urandom(8).hex()  # a profile may print first
    launch = host.launch(["su", "-s", shell, "-", user, "-c", f"printf {marker}; exec /usr/bin/env -0"])
    printed = host.run_opaque(launch, timeout=_LOGIN_SECONDS).stdout
    pairs = (pair.partition("=") for pair in to_text(printed).partition(marker)[2].split("\0")[:-1])
    return {name: value for name, equals, value in pairs if equals and name not in _OF_ONE_SHELL}
