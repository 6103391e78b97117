"""One rendering of one template, with all that it imports."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice
from traceback import walk_tb
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateError, TemplateNotFound, Undefined
from jinja2.ext import do, loopcontrols

from orchestrator.errors import TreeError
from orchestrator.fileserver.tree import Tree
from orchestrator.render.failures import failure
from orchestrator.render.jinja import filters
from orchestrator.render.jinja.compiling import compiled
from orchestrator.render.jinja.printing import printed
from orchestrator.render.jinja.sandbox import Sandbox
from orchestrator.render.jinja.tags import SaltTags
from orchestrator.render.limits import LONGEST_TEXT, OverLimit
from orchestrator.render.positions import Place, Rendered, Source, problem_at
from orchestrator.render.scope import Scope
from thin_runtime.common.binding import suggestion

_TEXT_OPTIONS = (
    *(f"{kind}_{end}_string" for kind in ("block", "variable", "comment") for end in ("start", "end")),
    "line_statement_prefix",
    "line_comment_prefix",
    "newline_sequence",
)
_SWITCHES = ("trim_blocks", "lstrip_blocks", "keep_trailing_newline")
_OPTIONS_LINE = re.compile(r"(#!(?!/).*\n)?#jinja2:(.*)\n?")


class _Missing(StrictUndefined):
    """Its message names the nearest key of the mapping that lacks it."""

    __slots__ = ()

    @property
    def _undefined_message(self) -> str:
        holder, name = self._undefined_obj, self._undefined_name
        keys = islice(dict.keys(holder), 2000) if isinstance(holder, dict) else ()  # no slow grain is looked up
        return super()._undefined_message + suggestion(str(name), (key for key in keys if isinstance(key, str)))


@lru_cache(maxsize=64)
def _settings(options: tuple[tuple[str, Any], ...], allow_undefined: bool) -> Sandbox:
    """An environment that only compiles. It never renders, so it holds nothing of any host."""
    undefined = Undefined if allow_undefined else _Missing
    environment = Sandbox(extensions=[do, loopcontrols, SaltTags], undefined=undefined, cache_size=0, **dict(options))
    filters.install(environment)
    environment.options = options
    return environment


class Rendering(Sandbox):
    """An environment for a single rendering, as Jinja keeps imported files' values in it.

    As in Salt, the variables are global, so that an import sees them without `with context`.
    """

    def __init__(self, settings: Sandbox, variables: Mapping[str, Any], tree: Tree, scope: Scope) -> None:
        self.__dict__.update(settings.__dict__)
        self.globals = {**settings.globals, **variables}
        self.scope = scope
        self._settings = settings
        self._tree = tree
        self._loaded: dict[tuple[str, str | None], Template] = {}

    def instance(self, source: Source, text: str, path: str | None) -> Template:
        code = compiled(source, text, path, self._settings)
        names = {"environment": self, "__file__": source.file, "literals": code.literals, "printed": printed}
        exec(code.code, names)
        names["compiled"] = code
        return Template._from_namespace(self, names, self.globals)

    def get_template(self, name: Any, parent: str | None = None, globals: Any = None) -> Template:
        if isinstance(name, Template):
            return name
        name = str(name)
        key = name, parent if _is_relative(name) else None
        if key not in self._loaded:
            path = self._resolved(name, parent)
            source = self.scope.source(self._tree, path)
            self._loaded[key] = self.instance(source, source.text, path)
        return self._loaded[key]

    def select_template(self, names: Any, parent: str | None = None, globals: Any = None) -> Template:
        for name in names:
            try:
                return self.get_template(name, parent)
            except TemplateNotFound:
                continue
        raise TemplateNotFound("", f"there is none of the files {', '.join(map(str, names))} in the tree")

    def _resolved(self, name: str, parent: str | None) -> str:
        """Salt starts a relative name from the folder of the last file that was loaded by its full name.

        Trees rely on that, so it comes first. Where it finds nothing, the importing file's own folder counts.
        """
        folders = [""]
        if _is_relative(name):
            folders = [str(self.globals.get("tpldir", "")), posixpath.dirname(parent or "")]
        for folder in folders:
            path = posixpath.normpath(posixpath.join(folder, name))
            if self._tree.is_file(path):
                home = posixpath.normpath(folder) if _is_relative(name) else posixpath.dirname(path)
                self.globals.update(tplfile=name, tpldir=home or ".", tpldot=home.replace("/", "."))
                return path
        raise TemplateNotFound(name, f"there is no file {name} in the tree")


def _is_relative(name: str) -> bool:
    return name.startswith(("./", "../"))


def _without_options_line(source: Source) -> tuple[str, dict[str, Any]]:
    """A line that holds no JSON object is ordinary text, as is Ansible's form of it."""
    match = _OPTIONS_LINE.match(source.text)
    try:
        options = json.loads(match[2]) if match else None
    except ValueError:
        options = None
    if match is None or not isinstance(options, dict):
        return source.text, {}
    return (match[1] or "") + source.text[match.end() :], options


def _settings_for(source: Source, options: Mapping[str, Any], scope: Scope) -> Sandbox:
    given = {str(key).lower(): value for key, value in options.items()}
    known = [(key, str(given[key])) for key in _TEXT_OPTIONS if given.get(key)]
    known += [(key, bool(given[key])) for key in _SWITCHES if key in given]  # type: ignore[misc]
    try:
        return _settings(tuple(known), bool(scope.opts.get("allow_undefined")))
    except AssertionError as error:  # how Jinja refuses its options
        raise TreeError(problem_at(f"bad Jinja options: {error}", [Place(source, None)])) from None


def _collected(stream: Iterator[str]) -> list[str]:
    pieces, size = [], 0
    for piece in stream:
        pieces.append(piece)
        size += len(piece) or 1
        if size > LONGEST_TEXT:
            # Thrown into the template, so that the error has its line.
            stream.throw(OverLimit(f"the output is longer than {LONGEST_TEXT:,} characters"))  # type: ignore[attr-defined]
    return pieces


def _places(error: BaseException) -> list[Place]:
    return [
        Place(code.source, frame.f_globals["__jinja_template__"].get_corresponding_lineno(line) + code.skipped)
        for frame, line in walk_tb(error.__traceback__)
        if "__jinja_template__" in frame.f_globals and (code := frame.f_globals["compiled"])
    ]


def render(source: Source, variables: dict[str, Any], tree: Tree, options: Mapping[str, Any], scope: Scope) -> Rendered:
    """Raises TreeError."""
    text, own_options = _without_options_line(source)
    environment = Rendering(_settings_for(source, {**options, **own_options}, scope), variables, tree, scope)
    try:
        template = environment.instance(source, text, str(variables.get("tplfile", "")))
        pieces = _collected(template.root_render_func(template.new_context()))
    except (Exception, OverLimit) as error:
        places = _places(error)
        if isinstance(error, TreeError) and not places:
            raise
        words = error.message if isinstance(error, TemplateError) else None
        raise failure(error, places or [Place(source, None)], words) from None
    if text.endswith("\n"):  # Jinja drops it, and Salt puts it back on the outermost template alone
        pieces.append("\n")
    return Rendered(source, pieces)
