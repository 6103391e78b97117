"""One inventory file: its text, its data, and errors that name its lines."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from orchestrator.errors import Problem, TreeError, UsageError


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}:{line}: the file is not UTF-8; save it in that encoding") from None


@dataclass(frozen=True, slots=True)
class Source:
    """No message quotes the file's lines: they may hold passwords."""

    file: str
    data: Any
    line_of: Callable[[tuple[str | int, ...]], int | None]

    def error(self, path: tuple[Any, ...], message: str) -> UsageError:
        line = self.line_of(tuple(part if isinstance(part, int) else str(part) for part in path))
        return UsageError(Problem(message, self.file, line or 1).headline)

    @contextmanager
    def at(self, *path: Any) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise self.error(path, str(error)) from None

    def mapping(self, value: Any, path: tuple[Any, ...], of: str) -> dict[Any, Any]:
        if value is not None and not isinstance(value, dict):
            raise self.error(
                path, f"`{path[-1]}` must be a mapping of {of}" if path else f"this must be a mapping of {of}"
            )
        return value or {}


def parse_yaml(file: str, text: str) -> Source:
    from orchestrator import yaml_io

    text = re.sub(r"(?<=: )!(vault|unsafe)\b", "", text) if "!" in text else text  # Ansible's tags on text
    try:
        return Source(file, yaml_io.load(text), partial(yaml_io.line_of, text))
    except yaml_io.YamlError as error:
        raise UsageError(Problem(error.message, file, error.line).headline) from None


def render_yaml(path: Path, options: Mapping[str, Any]) -> Source:
    """A roster that uses Jinja or names its renderers."""
    from orchestrator.fileserver.spec import TreeSpec
    from orchestrator.render.hostless import hostless_scope
    from orchestrator.render.renderer import Renderer

    scope = hostless_scope(TreeSpec({"base": (path.parent,)}, options=options), "a roster")
    try:
        document = Renderer(scope, scope.site.states).document("base", path.name)
    except TreeError as error:
        raise UsageError("\n".join(problem.headline for problem in error.problems)) from None
    return Source(str(path), document.data, document.line_of)
