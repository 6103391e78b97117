"""SSH options: one line of them, the set that holds for a host, and their `%` tokens."""

import os
import pwd
import re
import shlex
import socket
from functools import cache
from hashlib import sha1
from typing import NamedTuple

from orchestrator.errors import Unreachable

_LINE = re.compile(r"\s*(\w+)\s*(?:=\s*|\s|$)(.*)")
_WHOLE_LINE = frozenset(["proxycommand", "knownhostscommand", "localcommand", "remotecommand"])
_REPEATABLE = frozenset(["identityfile", "certificatefile", "sendenv"])
_UNSAFE_IN_SHELL = re.compile(r"^-|[^\w.:%@+=,/-]")
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


class BadSetting(Unreachable):
    """A mistake in the SSH configuration, which fails the hosts that it applies to."""


class Option(NamedTuple):
    keyword: str  # in lower case
    values: list[str]
    place: str


def parse_option(line: str, place: str) -> Option | None:
    """None for a blank line or a comment. Raises BadSetting."""
    if not (line := line.strip()) or line.startswith("#"):
        return None
    parts = _LINE.fullmatch(line)
    if not parts or not parts[2]:
        raise BadSetting(f"{place}: `{line[:80]}` is not a keyword and a value")
    keyword, rest = parts[1].lower(), parts[2]
    try:
        return Option(keyword, [rest] if keyword in _WHOLE_LINE else _words(rest), place)
    except ValueError:
        raise BadSetting(f"{place}: a quote is not closed") from None


def _words(text: str) -> list[str]:
    if not re.search(r"""["'#\\]""", text):
        return text.split()
    words = re.findall(r"""(?:\\.|"(?:\\.|[^"\\])*"|'[^']*'|\S)+""", text)
    before_comment = next((at for at, word in enumerate(words) if word.startswith("#")), len(words))
    # A backslash that escapes nothing is an ordinary character, as in DOMAIN\user.
    kept = re.sub(r"""\\(["'\\ ]?)""", lambda found: found[0] if found[1] else r"\\", " ".join(words[:before_comment]))
    return shlex.split(kept) or [""]


class Options:
    """What holds for one host, which was asked for as `alias`. The first value of each keyword wins."""

    def __init__(self, alias: str) -> None:
        self.alias = alias
        self.given: dict[str, Option] = {}
        self.canonical_name: str | None = None

    def add(self, option: Option) -> None:
        keyword, earlier = option.keyword, self.given.get(option.keyword)
        if keyword in ("proxyjump", "proxycommand") and self.given.keys() & {"proxyjump", "proxycommand"}:
            return
        if earlier is None:
            self.given[keyword] = option
        elif keyword in _REPEATABLE:
            self.given[keyword] = earlier._replace(values=list(dict.fromkeys(earlier.values + option.values)))

    def words(self, keyword: str, *default: str) -> list[str]:
        """`none` is no words."""
        values = self.given[keyword].values if keyword in self.given else default
        return [value for value in values if value.lower() != "none"]

    def text(self, keyword: str, default: str = "") -> str:
        return next(iter(self.words(keyword, default)), "")

    def choice(self, keyword: str, default: str, *others: str) -> str:
        value = self.text(keyword, default).lower()
        value = {"true": "yes", "false": "no", "off": "no"}.get(value, value)
        if value != default and value not in others:
            raise self.mistake(keyword, f"one of {', '.join(dict.fromkeys((default, *others)))}")
        return value

    def flag(self, keyword: str, default: bool = False) -> bool:
        return self.choice(keyword, "yes" if default else "no", "yes", "no") == "yes"

    def number(self, keyword: str, default: int, most: int = 1 << 31) -> int:
        text = self.text(keyword, str(default))
        if not text.isdecimal() or int(text) > most:
            raise self.mistake(keyword, f"a number up to {most}")
        return int(text)

    def seconds(self, keyword: str) -> float | None:
        """None if it is unset, `none` or 0."""
        text = self.text(keyword).lower()
        if not re.fullmatch(r"(\d+[smhdw])*\d*", text):
            raise self.mistake(keyword, "a time, such as 30 or 1m30s")
        return sum(int(count) * _SECONDS[unit] for count, unit in re.findall(r"(\d+)(\D?)", text)) or None

    def paths(self, keyword: str, *default: str) -> list[str]:
        return [self.path(word) for word in self.words(keyword, *default)]

    def path(self, word: str) -> str:
        return os.path.expanduser(os.path.expandvars(self.expand(word)))

    def mistake(self, keyword: str, wanted: str) -> BadSetting:
        option = self.given[keyword]
        return BadSetting(f"{option.place}: {keyword} must be {wanted}, not `{' '.join(option.values)}`")

    @property
    def host(self) -> str:
        named = self.text("hostname", "%h")
        host = self.canonical_name or re.sub("%([h%])", lambda token: self.alias if token[1] == "h" else "%", named)
        return host if ":" in host else host.lower()  # the zone of an IPv6 address keeps its case

    @property
    def port(self) -> int:
        return self.number("port", 22, most=65535)

    @property
    def user(self) -> str:
        return self.given["user"].values[0] if "user" in self.given else local_user()

    def expand(self, text: str, for_shell: bool = False) -> str:
        def value_of(token: re.Match[str]) -> str:
            value = self._token(token[1])
            if value is None:
                raise BadSetting(f"unknown token `{token[0]}` in the SSH option `{text}`")
            if for_shell and token[1] in "hknr" and _UNSAFE_IN_SHELL.search(value):
                raise BadSetting(f"`{value}` is not safe to put into the command `{text}`")
            return value

        return re.sub("%(.?)", value_of, text)

    def _token(self, letter: str) -> str | None:
        if letter == "C":
            return sha1(self.expand("%l%h%p%r").encode(), usedforsecurity=False).hexdigest()
        return {
            "%": "%",
            "d": os.path.expanduser("~"),
            "h": self.host,
            "i": str(os.getuid()),
            "j": self.text("proxyjump"),
            "k": self.text("hostkeyalias", self.alias),
            "L": socket.gethostname().partition(".")[0],
            "l": socket.gethostname(),
            "n": self.alias,
            "p": str(self.port),
            "r": self.user,
            "u": local_user(),
        }.get(letter)


@cache
def local_user() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # a container may run under a number that has no name
        return os.environ.get("USER", str(os.getuid()))
