"""Slots: arguments of the form `__slot__:salt:m.f(a, b=c).key ~ suffix`, filled just before a state runs."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.lookups import traverse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader

PREFIX = "__slot__:"


def filled(host: "Reader", value: "Any") -> "Any":
    if isinstance(value, str):
        return _evaluate(host, value) if value.startswith(PREFIX) else value
    if isinstance(value, dict):
        return {key: filled(host, item) for key, item in value.items()}
    if isinstance(value, list):
        return [filled(host, item) for item in value]
    return value


def _evaluate(host: "Reader", slot: str) -> "Any":
    engine, _, call = slot[len(PREFIX) :].partition(":")
    name, bracket, rest = call.partition("(")
    if engine != "salt" or not bracket:
        raise HostError(f"the slot `{slot}` is not of the form __slot__:salt:module.function(...)")
    words, tail = _split_arguments(rest, slot)
    args, kwargs = [], {}
    for word in words:
        key, equals, text = word.partition("=")
        if equals and key.strip().isidentifier():
            kwargs[key.strip()] = _unquoted(text)
        else:
            args.append(_unquoted(word))
    value = host.call(name.strip(), args, kwargs)
    path, tilde, suffix = tail.partition("~")
    if path.strip():
        value = traverse(value, path.strip().lstrip("."), None, ".")
    if tilde and not isinstance(value, str):
        raise HostError(f"the slot `{slot}` gives {type(value).__name__}, to which no text can be appended")
    return value + _unquoted(suffix) if tilde else value


def _split_arguments(text: str, slot: str) -> "tuple[list[str], str]":
    """The words up to the closing bracket, and what follows it."""
    words, start, depth, quote = [], 0, 0, ""
    for at, character in enumerate(text):
        if quote:
            quote = "" if character == quote and text[at - 1] != "\\" else quote
        elif character in "'\"":
            quote = character
        elif character in "([{":
            depth += 1
        elif depth and character in ")]}":
            depth -= 1
        elif not depth and character in ",)":
            words.append(text[start:at])
            start = at + 1
            if character == ")":
                return [word for word in words if word.strip()], text[start:]
    raise HostError(f"the slot `{slot}` has no closing bracket")


def _unquoted(word: str) -> str:
    word = word.strip()
    if len(word) > 1 and word[0] == word[-1] and word[0] in "'\"":
        return word[1:-1].replace("\\" + word[0], word[0])
    return word
