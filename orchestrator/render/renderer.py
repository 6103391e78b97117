"""Renders a tree's files for one host."""

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import cached_property
from typing import TYPE_CHECKING, Any

from orchestrator.errors import Problem, TreeError
from orchestrator.fileserver.tree import Environments
from orchestrator.render import limits
from orchestrator.render.document import Document
from orchestrator.render.ordering import keep_order, ordered
from orchestrator.render.parsing import PARSERS, Parsed
from orchestrator.render.positions import Place, Rendered, Source, problem_at
from orchestrator.render.salt_object import Salt
from orchestrator.render.scope import Scope
from orchestrator.render.substitution import substituted
from thin_runtime.common.binding import suggestion

if TYPE_CHECKING:
    from orchestrator.render.stateconf import Stateconf

_DECRYPTERS = ("gpg", "age")
_PYTHON = ("py", "pyobjects")
_RENDERERS = ("jinja", *_PYTHON, "stateconf", *PARSERS, *_DECRYPTERS)
_OLD_NAMES = {"yaml_jinja": "jinja|yaml", "json_jinja": "jinja|json"}
_OPTIONS_THAT_NEED_TAGS = {"trim_blocks", "lstrip_blocks"}


class Renderer:
    """Everything raises TreeError, with the file and line."""

    def __init__(self, scope: Scope, environments: Environments) -> None:
        self._scope = scope
        self._environments = environments
        self._salt = Salt(scope)

    @property
    def scope(self) -> Scope:
        return self._scope

    def document(
        self,
        saltenv: str,
        path: str,
        sls: str = "",
        variables: Mapping[str, Any] | None = None,
        pipe: str | None = None,
    ) -> Document:
        """An SLS, pillar or top file, through the renderers that its first line names, or else those of `pipe`.

        Its data is plain and fresh.
        """
        source = self._scope.source(self._environments[saltenv], path)
        context = self._context(saltenv, {**_whereabouts(path, source.file), "sls": sls, **(variables or {})})
        result = self._through(source, pipe, context, saltenv, in_tree=True)
        return Document(source.file, source.text, result.data, result.line_of)

    def string(
        self,
        source: str,
        name: str,
        pipe: str | None = None,
        variables: Mapping[str, Any] | None = None,
        saltenv: str = "base",
    ) -> Any:
        """The data of a document that is in no file of the tree. It is never run as Python."""
        context = self._context(saltenv, {"sls": "", **(variables or {})})
        return self._through(Source(name, source), pipe, context, saltenv, in_tree=False).data

    def template(self, saltenv: str, path: str, variables: Mapping[str, Any], engine: str = "jinja") -> str:
        """A file of the tree that a state marks with `template`."""
        source = self._scope.source(self._environments[saltenv], path)
        context = self._context(saltenv, {**_file_whereabouts(path, source.file), **ordered(dict(variables))})
        if engine != "py":
            return self._text(source, engine, context, saltenv)
        text = self._python(source, context)
        if not isinstance(text, str):
            raise TreeError(Problem(f"`run` must return text, not {type(text).__name__}", source.file))
        return text

    def text(self, saltenv: str, source: str, name: str, variables: Mapping[str, Any], engine: str = "jinja") -> str:
        """A template that is in no file, such as `contents`. `name` is for messages."""
        return self._text(Source(name, source), engine, self._context(saltenv, ordered(dict(variables))), saltenv)

    def untrusted(self, source: str, name: str, variables: Mapping[str, Any]) -> str:
        """A template from the host or a URL. It sees this host's data, and no file of the tree."""
        return self.distrusting().text("base", source, name, variables)

    def distrusting(self) -> "Renderer":
        return Renderer(self._scope.distrusted(), Environments({}))

    def _context(self, saltenv: str, variables: Mapping[str, Any]) -> dict[str, Any]:
        host = self._scope.visible
        shared = {"salt": self._salt, "grains": host.grains, "pillar": host.pillar, "opts": host.opts, "proxy": {}}
        return {**shared, "saltenv": saltenv, **variables}

    def _text(self, source: Source, engine: str, context: dict[str, Any], saltenv: str) -> str:
        if engine != "jinja":
            words = f"orch cannot use `template: {engine}` here; it has `jinja`, and `py` for files of the tree"
            raise TreeError(Problem(words, source.file))
        return self._jinja(source, context, saltenv).text

    def _through(
        self, source: Source, pipe: str | None, context: dict[str, Any], saltenv: str, in_tree: bool
    ) -> Parsed:
        value: Rendered | Parsed = Rendered.unchanged(source)
        for name, *words in _pipeline(source, pipe or self._scope.visible.opts["renderer"]):
            if name in _DECRYPTERS:
                value = self._decrypted(name, value, source)
            elif name in _PYTHON:
                if not in_tree:
                    raise TreeError(Problem(f"the `{name}` renderer runs only files of the tree", source.file))
                value = _from_data(self._python(source, context, name), source)
            elif name == "stateconf":
                value = self._with_stateconf(words, value, source, context, saltenv)
            elif isinstance(value, Parsed):
                raise TreeError(_on_first_line(f"`{name}` needs text, but the renderer before it gives data", source))
            elif name == "jinja":
                given = source if value.text == source.text else Source(source.file, value.text)
                value = self._jinja(given, context, saltenv)
            else:
                value = PARSERS[name](value)
        return value if isinstance(value, Parsed) else Parsed(value.text)

    @contextmanager
    def _limited(self, source: Source) -> Iterator[None]:
        try:
            with limits.limited(source, float(self._scope.opts.get("render_timeout") or limits.SECONDS)):
                yield
        except limits.OverLimit as error:  # the timer may strike outside the template's own code too
            raise TreeError(Problem(str(error), source.file)) from None

    def _jinja(self, source: Source, context: dict[str, Any], saltenv: str) -> Rendered:
        options = self._jinja_options(is_sls=bool(context.get("sls")))
        rendered = substituted(source, context) if options.keys() <= _OPTIONS_THAT_NEED_TAGS else None
        if rendered is not None:
            return rendered
        from orchestrator.render.jinja.environment import render

        keep_order(self._scope.pillar)
        with self._limited(source), nullcontext() if self._scope.trusted else limits.memory_capped():
            return render(source, context, self._environments[saltenv], options, self._scope)

    def _jinja_options(self, is_sls: bool) -> dict[str, Any]:
        opts = self._scope.opts
        given = opts.get("jinja_sls_env" if is_sls else "jinja_env")
        older = {name: True for name in _OPTIONS_THAT_NEED_TAGS if opts.get(f"jinja_{name}")}
        return {**given, **older} if isinstance(given, dict) else older

    def _python(self, source: Source, context: dict[str, Any], name: str = "py") -> Any:
        from orchestrator.render.pyobjects import run_pyobjects
        from orchestrator.render.python import run_python

        if self._scope.pass_over:
            self._scope.pass_over("py", source)
            return ""
        with self._limited(source):
            return (run_python if name == "py" else run_pyobjects)(source, context, self._scope)

    @cached_property
    def _stateconf(self) -> "Stateconf":
        from orchestrator.render.stateconf import Stateconf

        return Stateconf()

    def _with_stateconf(
        self, words: list[str], value: Rendered | Parsed, source: Source, context: dict[str, Any], saltenv: str
    ) -> Parsed:
        from orchestrator.render.stateconf import Options

        def parse(part: Source, variables: dict[str, Any]) -> Parsed:
            return PARSERS[options.parser](self._jinja(part, {**context, **variables}, saltenv))

        try:
            options = Options.of(words)
            if isinstance(value, Parsed) != ("p" in options.flags):
                raise ValueError("`stateconf -p` takes data from the renderer before it, and `stateconf` takes text")
            if isinstance(value, Parsed):
                return self._stateconf.rewritten(value, context["sls"], options.flags)
            given = source if value.text == source.text else Source(source.file, value.text)
            return self._stateconf.render(given, context["sls"], options.flags, parse)
        except ValueError as error:
            raise TreeError(_on_first_line(str(error), source)) from None

    def _decrypted(self, kind: str, value: Rendered | Parsed, source: Source) -> Rendered | Parsed:
        from orchestrator.render.decrypt import decrypt

        if not self._scope.trusted:
            raise TreeError(Problem("a file from the host or a URL is never decrypted", source.file))
        if self._scope.pass_over:
            self._scope.pass_over(kind, source)
            is_whole = isinstance(value, Rendered) and "\n-----BEGIN " in value.text
            return Rendered(source, []) if is_whole else value
        try:
            if isinstance(value, Parsed):
                return Parsed(decrypt(kind, value.data, self._scope), value.line_of)
            return Rendered(source, [decrypt(kind, value.text, self._scope)])
        except ValueError as error:
            raise TreeError(Problem(str(error), source.file)) from None


def _from_data(data: Any, source: Source) -> Rendered | Parsed:
    return Rendered(source, [data]) if isinstance(data, str) else Parsed(data)


def _on_first_line(message: str, source: Source) -> Problem:
    return problem_at(message, [Place(source, 1 if source.text.startswith("#!") else None)])


def _pipeline(source: Source, default: str) -> list[list[str]]:
    """Each renderer's name, and the words after it."""
    text = source.text
    line = text[2:].partition("\n")[0].strip() if text.startswith("#!") and not text.startswith("#!/") else default
    stages = [part.split() or [""] for part in _OLD_NAMES.get(line, line).split("|")]
    for name, *_ in stages:
        if name not in _RENDERERS:
            words = f"orch has no renderer `{name}`; it has {', '.join(_RENDERERS)}{suggestion(name, _RENDERERS)}"
            raise TreeError(_on_first_line(words, source))
    return stages


def _file_whereabouts(path: str, file: str) -> dict[str, str]:
    folder = posixpath.dirname(path)
    return {"tplpath": file, "tplfile": path, "tpldir": folder or ".", "tpldot": folder.replace("/", ".")}


def _whereabouts(path: str, file: str) -> dict[str, str]:
    folder = posixpath.dirname(path)
    separators = {"slspath": "/", "slsdotpath": ".", "slscolonpath": ":", "sls_path": "_"}
    return _file_whereabouts(path, file) | {name: folder.replace("/", mark) for name, mark in separators.items()}
