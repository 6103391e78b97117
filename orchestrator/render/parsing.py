"""The renderers that turn text into data."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from orchestrator import yaml_io
from orchestrator.errors import TreeError
from orchestrator.render.plain import DEEPEST, plain
from orchestrator.render.positions import Rendered


@dataclass(frozen=True, slots=True)
class Parsed:
    data: Any
    line_of: Callable[[yaml_io.Path], int | None] = lambda path: None


def _with_lines(data: Any, rendered: Rendered) -> Parsed:
    def line_of(path: yaml_io.Path) -> int | None:
        try:
            return rendered.source_line(yaml_io.line_of(rendered.text, path))
        except yaml_io.YamlError:  # JSON is YAML, but for a few forms
            return None

    return Parsed(data, line_of)


def parse_yaml(rendered: Rendered) -> Parsed:
    try:
        return _with_lines(yaml_io.load(rendered.text), rendered)
    except yaml_io.YamlError as error:
        raise TreeError(rendered.problem(f"bad YAML: {error.message}", error.line)) from None


def parse_json(rendered: Rendered) -> Parsed:
    text = rendered.text
    if text.startswith("#!"):
        text = "\n" + text.partition("\n")[2]
    try:
        return _with_lines(plain(json.loads(text)) if text.strip() else None, rendered)
    except json.JSONDecodeError as error:
        raise TreeError(rendered.problem(f"bad JSON: {error.msg}", error.lineno)) from None
    except RecursionError:
        raise TreeError(rendered.problem(f"bad JSON: nested more than {DEEPEST} levels deep", None)) from None
    except ValueError as error:
        raise TreeError(rendered.problem(f"bad JSON: {error}", None)) from None


PARSERS = {"yaml": parse_yaml, "json": parse_json}
