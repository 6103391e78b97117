"""Renders the many templates that only put in values, such as `{{ grains.id }}`, with no import of Jinja or compiling.

It gives up on anything else, mistakes included, and then Jinja does the work.
"""

import re
from collections import OrderedDict
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from orchestrator.render.limits import LONGEST_TEXT
from orchestrator.render.positions import Literal, Rendered, Source

# Jinja gives a mapping's method, and not its item, for these names after a dot.
MAPPING_ATTRIBUTES = frozenset(dir(OrderedDict))

_NAME = r"[A-Za-z_]\w*"
_STEP = rf"""\.({_NAME})|\['([\w:./-]+)'\]|\["([\w:./-]+)"\]"""
_LOOKUP = rf"({_NAME})((?:{_STEP})*)"
_KEYWORDS = frozenset({"true", "false", "none", "True", "False", "None", "not", "self"})
_PRINTED_AS_THEY_ARE = (str, int, float, bool, type(None))

_Plan = tuple[list[str], list[str], dict[str, list[str]]]  # the literals, the expressions between, each one's keys


def _keys(expression: str) -> list[str] | None:
    match = re.fullmatch(_LOOKUP, expression, re.ASCII)
    if match is None or match[1] in _KEYWORDS:
        return None
    steps = re.findall(_STEP, match[2])
    if any(attribute in MAPPING_ATTRIBUTES for attribute, _, _ in steps):
        return None
    return [match[1], *map("".join, steps)]


@lru_cache(maxsize=4096)
def _plan(source: Source) -> _Plan | None:
    text = source.text
    if "{%" in text or "{#" in text or "\r" in text or "#jinja2:" in text:
        return None
    parts = re.split(r"\{\{ *([^{}\s]+) *\}\}", text)
    texts, expressions = parts[::2], parts[1::2]
    if any("{{" in each for each in texts) or "{{{" in text:
        return None
    lookups = {expression: keys for expression in set(expressions) if (keys := _keys(expression))}
    if len(lookups) < len(set(expressions)):
        return None
    literals: list[str] = []
    line = 1
    for each in texts:
        literals.append(Literal(each, source, line))
        line += each.count("\n")
    return literals, expressions, lookups


def _printed(value: Any, keys: list[str]) -> str | None:
    for key in keys:
        if not isinstance(value, dict) or key not in value:
            return None
        value = value[key]
    return str(value) if type(value) in _PRINTED_AS_THEY_ARE else None


def substituted(source: Source, variables: Mapping[str, Any]) -> Rendered | None:
    plan = _plan(source)
    if plan is None:
        return None
    literals, expressions, lookups = plan
    values = {key: text for key, keys in lookups.items() if (text := _printed(variables, keys)) is not None}
    if len(values) < len(lookups):
        return None
    pieces = literals + expressions
    pieces[::2], pieces[1::2] = literals, [values[expression] for expression in expressions]
    return Rendered(source, pieces) if sum(map(len, pieces)) <= LONGEST_TEXT else None
