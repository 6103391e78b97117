"""A function's arguments, read from words by Salt's rules."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from orchestrator import yaml_io

_KEYWORD = re.compile(r"([^\d\W][\w.-]*)=(?!=)(.*)", re.DOTALL)
_ALWAYS_TEXT = re.compile(r"\s*(---|\.\.\.|[|!>]|\d*_[\d_]*|)\s*|.*[\t\r\n].*", re.DOTALL)


def value_of(word: str) -> Any:
    """YAML, but `a: b`, `- a` and `a # b` stay text, and so does what is not YAML."""
    if word == "None":
        return None
    if _ALWAYS_TEXT.fullmatch(word) or word.lstrip().startswith("#"):
        return word
    try:
        value = yaml_io.load(word)
    except yaml_io.YamlError:
        return word
    if isinstance(value, dict | list):
        return value if word[0] in "{[" else word
    if value is None or isinstance(value, str):
        return word if "#" in word else value
    return value if isinstance(value, int | float) else word


def read_arguments(words: Sequence[str], as_text: Collection[str] = ()) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The values of the keywords in `as_text` are not parsed."""
    args, kwargs = [], {}
    for word in words:
        if keyword := _KEYWORD.fullmatch(word):
            kwargs[keyword[1]] = keyword[2] if keyword[1] in as_text else value_of(keyword[2])
        else:
            args.append(value_of(word))
    return tuple(args), kwargs
