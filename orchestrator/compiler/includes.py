"""Reads the `include` list of one SLS file."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from orchestrator.errors import Problem
from orchestrator.render.document import Origin
from thin_runtime.common.binding import suggestion

_OPTIONS = ("with", "noop")


@dataclass(frozen=True, slots=True)
class Include:
    """`sls` may be a glob. `origin` is None for a name from the command line."""

    saltenv: str
    sls: str
    origin: Origin | None
    variables: dict[str, Any] = field(default_factory=dict)
    noop: bool = False
    ignore_missing: bool = False


def read_includes(items: Any, saltenv: str, path: str, origin: Origin, problems: list[Problem]) -> Iterator[Include]:
    """`path` is that of the including file, from which relative names start."""
    if not isinstance(items, list):
        problems.append(origin.problem("`include` must be a list of SLS names"))
        return
    for number, item in enumerate(items):
        try:
            yield _include(item, saltenv, path, origin.at(number))
        except ValueError as error:
            problems.append(origin.at(number).problem(str(error)))


def _include(item: Any, saltenv: str, path: str, origin: Origin) -> Include:
    options: dict[str, Any] = {}
    if isinstance(item, dict):
        if len(item) != 1:
            raise ValueError("an include is one SLS name; indent `with` and `noop` further, below that name")
        ((key, value),) = item.items()
        if isinstance(value, dict):
            item, options = key, _checked(value)
        else:
            saltenv, item = str(key), value
    if not isinstance(item, str):
        raise ValueError("an include is `NAME`, `ENVIRONMENT: NAME`, or `NAME: {with: ..., noop: ...}`")
    return Include(saltenv, _absolute(item, path), origin, options.get("with", {}), options.get("noop", False))


def _checked(options: dict[Any, Any]) -> dict[str, Any]:
    for key in options:
        if key not in _OPTIONS:
            raise ValueError(f"an include takes `with` and `noop`, not `{key}`{suggestion(str(key), _OPTIONS)}")
    variables = options.get("with", {})
    if not isinstance(variables, dict) or not all(isinstance(name, str) for name in variables):
        raise ValueError("`with` must map names to values")
    if not isinstance(options.get("noop", False), bool):
        raise ValueError("`noop` must be true or false")
    return options


def _absolute(name: str, path: str) -> str:
    rest = name.lstrip(".")
    levels = len(name) - len(rest)
    if not levels:
        return name
    parts = path.split("/")
    if levels > len(parts):
        raise ValueError(f"`{name}` leads above the top of the tree")
    return ".".join(filter(None, [*parts[:-levels], rest]))
