"""Renders a tree's files for one host."""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from types import CodeType
from typing import Any

from jinja2 import StrictUndefined, Template
from jinja2.sandbox import SandboxedEnvironment

from orchestrator import yaml_io
from orchestrator.errors import Problem, TreeError, excerpt
from orchestrator.fileserver.tree import Environments
from orchestrator.render.document import Document
from orchestrator.render.scope import Scope


def _environment() -> SandboxedEnvironment:
    environment = SandboxedEnvironment(undefined=StrictUndefined, keep_trailing_newline=True)
    environment.filters["json"] = environment.filters["tojson"]
    return environment


@lru_cache(maxsize=1024)
def _compiled(source: str) -> CodeType:
    return _environment().compile(source)


class _Salt:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def __getitem__(self, name: str) -> Callable[..., Any]:
        return lambda *args, **kwargs: self._scope.call(name, args, kwargs)


class Renderer:
    """Everything raises TreeError, with the file and line."""

    def __init__(self, scope: Scope, environments: Environments) -> None:
        self._scope = scope
        self._environments = environments
        self._jinja = _environment()

    def document(self, saltenv: str, path: str, sls: str = "", variables: Mapping[str, Any] | None = None) -> Document:
        """An SLS, pillar or top file, through the renderers that its first line names. Its data is plain and fresh."""
        tree = self._environments[saltenv]
        source, file = tree.text(path), tree.shown(path)
        text = self.template(saltenv, path, {"sls": sls, **(variables or {})})
        try:
            return Document(file, source, yaml_io.load(text), partial(yaml_io.line_of, text))
        except yaml_io.YamlError as error:
            raise TreeError(Problem(error.message, file, error.line, excerpt(text, error.line))) from None

    def template(self, saltenv: str, path: str, variables: Mapping[str, Any], engine: str = "jinja") -> str:
        """A file of the tree that a state marks with `template`."""
        tree = self._environments[saltenv]
        return self.text(saltenv, tree.text(path), tree.shown(path), variables, engine)

    def text(self, saltenv: str, source: str, name: str, variables: Mapping[str, Any], engine: str = "jinja") -> str:
        """A template that is in no file, such as `contents`. `name` is for messages."""
        scope = self._scope
        shared = {"salt": _Salt(scope), "grains": scope.grains, "pillar": scope.pillar, "opts": scope.opts}
        try:
            return Template.from_code(self._jinja, _compiled(source), {**self._jinja.globals, **shared}).render(
                variables
            )
        except Exception as error:
            raise TreeError(Problem(str(error), name, getattr(error, "lineno", None))) from None

    def untrusted(self, source: str, name: str, variables: Mapping[str, Any]) -> str:
        """A template from the host or a URL. It sees this host's data, and no file of the tree."""
        return Renderer(self._scope, Environments({})).text("base", source, name, variables)
