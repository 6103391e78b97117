"""Salt's target expressions, for top files, `-t` and the `match` functions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any


class BadExpression(Exception):
    """A target expression that cannot be read."""


@dataclass(frozen=True, slots=True)
class Subject:
    """What is known of the host that is to be matched."""

    name: str
    grains: Mapping[str, Any] = field(default_factory=dict)
    pillar: Mapping[str, Any] = field(default_factory=dict)
    groups: tuple[str, ...] = ()
    nodegroups: Mapping[str, Any] = field(default_factory=dict)


def matches(expression: str, subject: Subject, kind: str = "compound") -> bool:
    """`kind` is the name of one of Salt's matchers."""
    if kind not in ("compound", "glob", "list"):
        raise BadExpression(f"there is no matcher `{kind}`")
    return any(fnmatchcase(subject.name, word) or word in subject.groups for word in expression.split(","))
