"""Filters for text, numbers, dates and hashes."""

import posixpath
import re
import shlex
from collections.abc import Callable, Hashable
from datetime import datetime
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from jinja2 import pass_context
from jinja2.runtime import Context

from orchestrator.render.limits import check_size
from thin_runtime.common.binding import as_list
from thin_runtime.modules import hashutil, randomness

_UUID_NAMESPACE = "91633ebf-1c86-5e33-935a-28061f4b480e"  # Salt's, so that the same text gives the same UUID


def _pattern(rgx: str, ignorecase: bool, multiline: bool) -> re.Pattern[str]:
    return re.compile(rgx, (re.IGNORECASE if ignorecase else 0) | (re.MULTILINE if multiline else 0))


def _groups(match: re.Match[str] | None) -> tuple[str | None, ...] | None:
    return None if match is None else match.groups() or (match[0],)


def matches(txt: str, rgx: str, ignorecase: bool = False, multiline: bool = False) -> bool:
    return _pattern(rgx, ignorecase, multiline).match(txt) is not None


def regex_search(txt: str, rgx: str, ignorecase: bool = False, multiline: bool = False) -> Any:
    return _groups(_pattern(rgx, ignorecase, multiline).search(txt))


def regex_match(txt: str, rgx: str, ignorecase: bool = False, multiline: bool = False) -> Any:
    return _groups(_pattern(rgx, ignorecase, multiline).match(txt))


def regex_replace(txt: str, rgx: str, val: str, ignorecase: bool = False, multiline: bool = False) -> str:
    return _pattern(rgx, ignorecase, multiline).sub(val, txt)


def to_bool(value: Any) -> bool:
    if isinstance(value, str):
        return value.lower() in ("yes", "true", "1")
    if isinstance(value, int):
        return value > 0
    return bool(value) and not isinstance(value, Hashable)


def to_num(text: Any) -> Any:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text


def is_hex(value: Any) -> bool:
    try:
        int(value, 16)
    except (TypeError, ValueError):
        return False
    return True


def human_to_bytes(size: Any, default_unit: str = "B", handle_metric: bool = False) -> int:
    """0 for what is no size."""
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*(.*)", str(size).strip())
    unit = match and re.fullmatch(r"b|[kmgtpezy](i?b)?", (match[2] or default_unit).lower())
    if not match or not unit:
        return 0
    step = 1000 if handle_metric and unit[1] == "b" else 1024
    return int(to_num(match[1]) * step ** "bkmgtpezy".index(unit[0][0]))


def _fits(value: str, expression: str) -> bool:
    try:
        return fnmatchcase(value, expression) or re.fullmatch(expression, value) is not None
    except re.error:
        return False


def check_whitelist_blacklist(value: str, whitelist: Any = None, blacklist: Any = None) -> bool:
    allowed, refused = (any(_fits(value, each) for each in as_list(names or None)) for names in (whitelist, blacklist))
    return (allowed or not whitelist) and not refused


def to_snake_case(text: str) -> str:
    def starts_word(at: int) -> bool:
        return at > 0 and text[at].isupper() and (text[at - 1].islower() or text[at + 1 : at + 2].islower())

    return "".join("_" * starts_word(at) + letter.lower() for at, letter in enumerate(text))


def to_camelcase(text: str, uppercamel: bool = False) -> str:
    return "".join(word.capitalize() if at or uppercamel else word for at, word in enumerate(text.split("_")))


def path_join(first: str, *parts: str, use_posixpath: bool = True) -> str:
    inner = (posixpath.normpath(part).lstrip("/") for part in parts)
    return posixpath.normpath(posixpath.join(posixpath.normpath(first), *inner))


def strftime(date: Any = None, format: str = "%Y-%m-%d") -> str:
    """Takes a Unix time, an ISO date, or nothing for now."""
    if date is None or date == "now":
        return datetime.now().strftime(format)
    moment = to_num(date) if isinstance(date, str) else date
    return (datetime.fromisoformat if isinstance(moment, str) else datetime.fromtimestamp)(moment).strftime(format)


def uuid(value: str) -> str:
    from uuid import UUID, uuid5

    return str(uuid5(UUID(_UUID_NAMESPACE), value))


def to_bytes(text: str | bytes, encoding: str | None = None, errors: str = "strict") -> bytes:
    return text if isinstance(text, bytes) else text.encode(encoding or "utf-8", errors)


def random_str(size: int = 32) -> str:
    from base64 import b64encode
    from os import urandom

    check_size(size)
    return b64encode(urandom(size))[:size].decode()


def random_hash(size: int = 9999999999, hash_type: str | None = None) -> str:
    return hashutil.hex_digest(str(randomness.generator().randint(0, size)), hash_type or "md5")


@pass_context
def method_call(context: Context, obj: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    """Through the sandbox, like `obj.name(...)`. None if there is no such method."""
    if not hasattr(obj, name):
        return None
    environment: Any = context.environment
    return environment.call(context, environment.getattr(obj, name), *args, **kwargs)


def _without_host(function: Callable[..., Any]) -> Callable[..., Any]:
    return partial(function, None)


FILTERS: dict[str, Callable[..., Any]] = {
    "base64_decode": _without_host(hashutil.base64_b64decode),
    "base64_encode": _without_host(hashutil.base64_b64encode),
    "check_whitelist_blacklist": check_whitelist_blacklist,
    "contains_whitespace": lambda text: any(character.isspace() for character in text),
    "date_format": strftime,
    "hmac": _without_host(hashutil.hmac_signature),
    "hmac_compute": _without_host(hashutil.hmac_compute),
    "human_to_bytes": human_to_bytes,
    "is_hex": is_hex,
    "md5": _without_host(hashutil.md5_digest),
    "method_call": method_call,
    "path_join": path_join,
    "quote": shlex.quote,
    "rand_str": random_hash,
    "random_hash": random_hash,
    "random_sample": _without_host(randomness.sample),
    "random_shuffle": _without_host(randomness.shuffle),
    "random_str": random_str,
    "regex_escape": re.escape,
    "regex_match": regex_match,
    "regex_replace": regex_replace,
    "regex_search": regex_search,
    "sha1": partial(hashutil.hex_digest, algorithm="sha1"),
    "sha256": _without_host(hashutil.sha256_digest),
    "sha512": _without_host(hashutil.sha512_digest),
    "skip": lambda value: "",
    "str_to_num": to_num,
    "strftime": strftime,
    "to_bool": to_bool,
    "to_bytes": to_bytes,
    "to_camelcase": to_camelcase,
    "to_num": to_num,
    "to_snake_case": to_snake_case,
    "uuid": uuid,
}
