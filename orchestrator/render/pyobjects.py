"""The `pyobjects` renderer: Python in which `Pkg.installed("vim")` declares a state. It is as unconfined as `py`."""

import posixpath
import re
from collections.abc import Callable, Mapping
from functools import partial
from types import SimpleNamespace
from typing import Any

from orchestrator.fileserver.shelf import parse_address
from orchestrator.render.plain import plain
from orchestrator.render.positions import Source
from orchestrator.render.python import blamed_on, compiled, global_names
from orchestrator.render.scope import Scope
from orchestrator.runtime import runtime
from thin_runtime.common.errors import HostError

_IMPORT = re.compile(
    r"^([ \t]*)(?:import[ \t]+(salt://\S+)|from[ \t]+(salt://\S+)[ \t]+import[ \t]+(.+?))[ \t\r]*$", re.M
)
_REQUISITE = re.compile(r"(require|watch|listen|prereq|onchanges|onfail|use)(_any|_all|_in)?")
_SHORTHANDS = ("pillar", "grains", "mine", "config")


class _Extended(str):
    """The ID of a state that another file declares."""


class _Declarations:
    def __init__(self) -> None:
        self.high: dict[str, Any] = {}
        self.open: list[_Reference] = []  # of the `with` blocks around the running line

    def include(self, *names: str) -> None:
        self.high.setdefault("include", []).extend(names)

    def declare(self, module: str, function: str, id_: str, /, **arguments: Any) -> "_Reference":
        for key in filter(_REQUISITE.fullmatch, arguments):
            given = arguments[key] if isinstance(arguments[key], list | tuple) else [arguments[key]]
            arguments[key] = [each.item if isinstance(each, _Reference) else each for each in given]
        for outer in self.open:
            arguments.setdefault(outer.requisite, []).append(outer.item)
        section = self.high.setdefault("extend", {}) if isinstance(id_, _Extended) else self.high
        states = section.setdefault(str(id_), {})
        if f"{module}.{function}" in states:
            raise HostError(f"`{id_}` declares {module}.{function} twice")
        states[f"{module}.{function}"] = [{key: arguments[key]} for key in sorted(arguments)]
        return _Reference(self, module, id_)


class _Reference:
    """A state as the target of a requisite. States that are declared in its `with` block get that requisite."""

    def __init__(self, declarations: _Declarations, module: str, id_: str, requisite: str = "require") -> None:
        self._declarations = declarations
        self.item = {module: str(id_)}
        self.requisite = requisite

    def __enter__(self) -> None:
        self._declarations.open.append(self)

    def __exit__(self, *_: object) -> None:
        self._declarations.open.pop()


class _StateModule:
    """`File.managed(ID, ...)` declares, and `File(ID)` refers."""

    def __init__(self, declarations: _Declarations, module: str) -> None:
        self._declarations = declarations
        self._module = module

    def __call__(self, id_: str, requisite: str = "require") -> _Reference:
        return _Reference(self._declarations, self._module, id_, requisite)

    def __getattr__(self, function: str) -> Callable[..., _Reference]:
        if function.startswith("_"):
            raise AttributeError(function)
        return partial(self._declarations.declare, self._module, function)


def _map_class(scope: Scope) -> type:
    class Map:
        """A subclass takes the values of those inner classes that match a grain, and then of the pillar key `merge`."""

        def __init_subclass__(cls) -> None:
            inner = [
                (getattr(each, "__grain__", "os_family"), getattr(each, "__match__", name), each)
                for name, each in vars(cls).items()
                if isinstance(each, type) and not name.startswith("_")
            ]
            priority, values = list(getattr(cls, "priority", ())), {}
            inner.sort(key=lambda each: [*priority, each[0]].index(each[0]))
            for grain, wanted, each in inner:
                if scope.call("grains.get", [grain], {}) == wanted:
                    values.update({name: value for name, value in vars(each).items() if not name.startswith("_")})
            if hasattr(cls, "merge"):
                values.update(scope.call("pillar.get", [cls.merge], {}) or {})
            for name, value in values.items():
                setattr(cls, name, value)

    return Map


def _state_modules(scope: Scope) -> set[str]:
    own = (re.match(r"_states/(\w+)", path) for path in scope.site.python)
    return {name.partition(".")[0] for name in runtime().index["state"]} | {found[1] for found in own if found}


def _as_call(line: re.Match[str]) -> str:
    """An import from the tree, as Python of one line."""
    indent, whole, address, names = line.groups()
    if whole:
        stem = posixpath.splitext(posixpath.basename(whole))[0]
        return f"{indent}globals()[{stem!r}] = __from_tree__({whole!r})"
    words = [name.split() or [""] for name in names.partition("#")[0].split(",")]
    taken = (f"{each[-1]} = __imported__.{each[0]}" for each in words)
    return f"{indent}__imported__ = __from_tree__({address!r}); {'; '.join(taken)}"


class _Program:
    def __init__(self, variables: Mapping[str, Any], scope: Scope) -> None:
        self._variables = variables
        self._scope = scope
        self.declarations = _Declarations()
        modules = {
            name.title().replace("_", ""): _StateModule(self.declarations, name) for name in _state_modules(scope)
        }
        getters = {name: variables["salt"][f"{name}.get"] for name in _SHORTHANDS}
        own = {"include": self.declarations.include, "extend": _Extended, "__from_tree__": self._imported}
        self._names = {**variables, **modules, **getters, **own, "Map": _map_class(scope)}

    def run(self, source: Source) -> dict[str, Any]:
        names = {**global_names(source, self._variables, self._scope), **self._names}
        with blamed_on(source):
            exec(compiled(Source(source.file, _IMPORT.sub(_as_call, source.text))), names)
        return names

    def _imported(self, address: str) -> SimpleNamespace:
        """What a file declares while it is imported is dropped. Its functions declare when they are called."""
        saltenv, path = parse_address(address, self._variables["saltenv"])
        kept, self.declarations.high = self.declarations.high, {}
        try:
            return SimpleNamespace(**self.run(self._scope.source(self._scope.site.states[saltenv], path)))
        finally:
            self.declarations.high = kept


def run_pyobjects(source: Source, variables: Mapping[str, Any], scope: Scope) -> Any:
    """Raises TreeError."""
    program = _Program(variables, scope)
    program.run(source)
    with blamed_on(source):
        return plain(program.declarations.high)
