"""Salt's `yaml` filter sorts the keys of a mapping, unless it was written in the pillar or in a state's arguments.

Files must come out as they do under Salt, so templates are given those mappings as a type of their own.
"""

from collections import OrderedDict
from typing import Any


class Ordered(OrderedDict[Any, Any]):
    def __repr__(self) -> str:
        return repr(dict(self))


def ordered(value: Any) -> Any:
    """A deep copy whose mappings keep their order."""
    if isinstance(value, dict):
        return Ordered({key: ordered(item) for key, item in value.items()})
    return [ordered(item) for item in value] if isinstance(value, list) else value


def keep_order(pillar: dict[Any, Any]) -> None:
    """In place, so that all of a host's templates and states still share one pillar. Nothing is copied twice."""
    for key, value in pillar.items():
        if type(value) is dict or (type(value) is list and value and type(value[0]) is dict):
            pillar[key] = ordered(value)
