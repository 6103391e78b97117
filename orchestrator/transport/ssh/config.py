"""OpenSSH's client configuration: read once, and indexed so that a host meets only the blocks that may be its own."""

import glob
import os
import socket
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from orchestrator.transport.ssh.options import BadSetting, Option, Options, local_user, parse_option
from orchestrator.transport.ssh.patterns import PatternIndex, matches

_DEEPEST_INCLUDE = 16
_EXEC_SECONDS = 30


@dataclass(slots=True)
class _Block:
    """Options that hold if the block numbered `parent` does, and the `Host` or `Match` line `condition`."""

    parent: int | None
    condition: Option | None = None
    options: list[Option] = field(default_factory=list)


class SshConfig:
    """The user's file and then the system's, or only `path`. Raises BadSetting."""

    def __init__(self, path: str | None = None) -> None:
        self.may_block = False  # whether resolving a host can run a command or look up a name
        self._wants_final_pass = False
        self._blocks: list[_Block] = []
        self._by_host = PatternIndex()
        user_folder = os.path.expanduser("~/.ssh")
        if path is None:
            self._read(f"{user_folder}/config", user_folder)
            self._read("/etc/ssh/ssh_config", "/etc/ssh")
        elif path != "none":
            self._read(os.path.expanduser(path), user_folder, required=True)

    def _read(self, path: str, folder: str, parent: int | None = None, depth: int = 0, required: bool = False) -> None:
        try:
            with open(path, errors="surrogateescape") as file:
                lines = file.readlines()
        except OSError as error:
            if required:
                raise BadSetting(f"{path}: {error.strerror}") from None
            return
        owner = self._begin(parent)
        for number, line in enumerate(lines, 1):
            option = parse_option(line, f"{path}:{number}")
            if option is None:
                continue
            if option.keyword in ("host", "match"):
                owner = self._begin(parent, option)
            elif option.keyword == "include":
                self._include(option, folder, owner, depth)
                self._begin(owner)
            else:
                self.may_block |= option.keyword == "canonicalizehostname"
                self._blocks[-1].options.append(option)

    def _include(self, option: Option, folder: str, parent: int, depth: int) -> None:
        if depth >= _DEEPEST_INCLUDE:
            raise BadSetting(f"{option.place}: Include is nested more than {_DEEPEST_INCLUDE} deep")
        for pattern in option.values:
            for path in sorted(glob.glob(os.path.join(glob.escape(folder), os.path.expanduser(pattern)))):
                self._read(path, folder, parent, depth + 1)

    def _begin(self, parent: int | None, condition: Option | None = None) -> int:
        number = len(self._blocks)
        self._blocks.append(_Block(parent, condition))
        self._by_host.add(condition.values if condition and condition.keyword == "host" else ["*"], number)
        if condition and condition.keyword == "match":
            criteria = {word.lower().lstrip("!").partition("=")[0] for word in condition.values}
            self.may_block |= "exec" in criteria
            self._wants_final_pass |= "final" in criteria
        return number

    def resolve(self, alias: str, first: Iterable[Option] = (), look_up: bool = True) -> Options:
        """The options for a host, after those in `first`. Without `look_up`, its name is not made canonical."""
        options = Options(alias)
        for option in first:
            options.add(option)
        self._apply(options, alias, final=False)
        canonicalize = options.choice("canonicalizehostname", "no", "yes", "always")
        if canonicalize != "no" or self._wants_final_pass:
            direct = not options.text("proxyjump") and not options.text("proxycommand")
            searching = look_up and (canonicalize == "always" or (canonicalize == "yes" and direct))
            options.canonical_name = _canonical_name(options) if searching else options.host
            self._apply(options, options.host, final=True)
        return options

    def _apply(self, options: Options, name: str, final: bool) -> None:
        holding: set[int | None] = {None}
        for number in sorted(self._by_host.candidates(name)):
            block = self._blocks[number]
            if block.parent in holding and _holds(block.condition, options, name, final):
                holding.add(number)
                for option in block.options:
                    options.add(option)


def _holds(condition: Option | None, options: Options, name: str, final: bool) -> bool:
    if condition is None:
        return True
    if condition.keyword == "host":
        return matches(name, condition.values)
    words = iter(condition.values)
    for word in words:
        criterion, _, argument = word.lstrip("!").partition("=")
        if (criterion := criterion.lower()) in ("all", "canonical", "final"):
            met = final or criterion == "all"
        elif argument := argument or next(words, ""):
            met = _meets(criterion, argument, options)
        else:
            raise BadSetting(f"{condition.place}: Match {criterion} lacks its argument")
        if met == word.startswith("!"):
            return False
    return True


def _meets(criterion: str, argument: str, options: Options) -> bool:
    """Criteria that describe OpenSSH's own client, such as `version`, are not met."""
    if criterion == "exec":
        return _succeeds(options.expand(argument, for_shell=True))
    if criterion in ("host", "originalhost"):
        name = options.host if criterion == "host" else options.alias
        return matches(name.lower(), argument.lower().split(","))
    facts = {"user": options.user, "localuser": local_user(), "tagged": options.text("tag"), "sessiontype": "exec"}
    return criterion in facts and matches(facts[criterion], argument.split(","))


@cache
def _succeeds(command: str) -> bool:
    quiet = subprocess.DEVNULL
    try:
        return not subprocess.run(in_user_shell(command), stdin=quiet, stdout=quiet, timeout=_EXEC_SECONDS).returncode
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BadSetting(f"Match exec `{command}` gave no answer: {error}") from None


def in_user_shell(command: str) -> list[str]:
    return [os.environ.get("SHELL") or "/bin/sh", "-c", command]


def _canonical_name(options: Options) -> str:
    host = options.host
    if host.endswith("."):
        return host[:-1]
    if ":" in host or host.replace(".", "").isdecimal() or host.count(".") > options.number("canonicalizemaxdots", 1):
        return host
    for domain in options.words("canonicaldomains"):
        try:
            socket.getaddrinfo(f"{host}.{domain}", None)
        except (OSError, UnicodeError):
            continue
        return f"{host}.{domain}"
    if not options.flag("canonicalizefallbacklocal", default=True):
        raise BadSetting(f"{host} is in none of the CanonicalDomains")
    return host
