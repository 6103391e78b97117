"""Host names as people write them: `deploy@web2:2222`, `[::1]:22`, `db[01-12]`. Mistakes raise ValueError."""

import re
from collections.abc import Iterator
from itertools import product
from math import prod
from typing import Any

MOST_HOSTS = 1_000_000

# None can start with a dash or hold a shell's special character: they end up in ProxyCommand lines and paths.
_NAME = re.compile(r"[\w:][\w.:%+@=~-]*")
_ADDRESS = re.compile(r"[\w:][\w.:%-]*")
_USER = re.compile(r"\w[\w.@\\-]*\$?")
_SPAN = r"(?:\d+(?:[-:]\d+(?::\d+)?)?|[a-zA-Z][-:][a-zA-Z])"
_RANGE = re.compile(rf"\[({_SPAN}(?:,{_SPAN})*)\]")
_BRACKETED = re.compile(r"\[([\da-fA-F.]*:[\da-fA-F.]*:[\w:.%]*)\](?::(.*))?")


def _checked(pattern: re.Pattern[str], what: str, text: str) -> str:
    if not text:
        raise ValueError(f"{what} is missing")
    if not pattern.fullmatch(text):
        why = "would be read as an option" if text.startswith("-") else f"is not {what}"
        raise ValueError(f"`{ascii(text)[1:-1][:200]}` {why}")
    return text


def checked_name(text: str) -> str:
    return _checked(_NAME, "a host name", text)


def checked_address(text: str) -> str:
    return _checked(_ADDRESS, "a host name or address", text[1:-1] if text[:1] + text[-1:] == "[]" else text)


def checked_user(text: str) -> str:
    return _checked(_USER, "a user name", text)


def checked_port(value: object) -> int:
    text = str(value).strip()
    if not (text.isascii() and text.isdecimal() and 0 < int(text) < 65536):
        raise ValueError(f"the port `{value}` is not a number from 1 to 65535")
    return int(text)


def split_login(word: str) -> tuple[str, dict[str, Any]]:
    """The host part of `[user@]host[:port]`, and the settings that the other parts give."""
    user, at, place = word.removeprefix("ssh://").rpartition("@")
    settings: dict[str, Any] = {"user": checked_user(user)} if at else {}
    if ":" not in place:
        return place, settings
    if bracketed := _BRACKETED.fullmatch(place):
        host, port = bracketed[1], bracketed[2]
    elif _RANGE.sub("", place).count(":") == 1:
        host, _, port = place.rpartition(":")
    else:
        host, port = place, None
    return host, settings if port is None else {**settings, "port": checked_port(port)}


def has_range(pattern: str) -> bool:
    return "[" in pattern and _RANGE.search(pattern) is not None


def expanded(pattern: str) -> list[str]:
    """Every name that the ranges in `pattern` stand for."""
    if "[" not in pattern:
        return [checked_name(pattern)]
    parts = [list(_spans(part)) if number % 2 else [part] for number, part in enumerate(_RANGE.split(pattern))]
    if prod(map(len, parts)) > MOST_HOSTS:
        raise ValueError(f"`{pattern}` stands for more than {MOST_HOSTS:,} hosts")
    return [checked_name("".join(choice)) for choice in product(*parts)]


def _spans(text: str) -> Iterator[str]:
    for span in text.split(","):
        first, last, step = [*re.split("[-:]", span), "", ""][:3]
        number = ord if first.isalpha() else int
        values = range(number(first), number(last or first) + 1, int(step or 1) or 1)
        if not 0 < len(values) <= MOST_HOSTS:
            raise ValueError(f"the range [{span}] " + ("is too large" if values else "runs backwards"))
        yield from (chr(value) if first.isalpha() else str(value).zfill(len(first)) for value in values)


def split_list(text: str) -> list[str]:
    """At the commas that are not inside a range."""
    return [word.strip() for word in re.split(r",(?![^\[\]]*\])", text) if word.strip()]
