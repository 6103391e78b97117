"""The `sys` functions, which describe the others. Only the controller can: hosts get the code without docstrings."""

import ast
import inspect
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

from orchestrator.render.functions import CONTROLLER_FUNCTIONS, controller_function, find_controller_function
from orchestrator.render.own_modules import own_functions
from orchestrator.render.scope import Scope
from orchestrator.runtime import find, runtime
from thin_runtime.common.registry import Entry


def _chosen(names: Iterable[str], patterns: tuple[str, ...]) -> list[str]:
    """A pattern is a name, a module or a glob."""
    globs = [glob for pattern in map(str, patterns) for glob in (pattern, f"{pattern.rstrip('.')}.*")] or ["*"]
    return sorted(name for name in names if any(fnmatchcase(name, glob) for glob in globs))


def _modules(names: Iterable[str], patterns: tuple[str, ...]) -> list[str]:
    return _chosen({name.partition(".")[0] for name in names}, patterns)


def _entry(kind: str, name: str) -> Entry | None:
    return find_controller_function(name) if kind == "function" and name in CONTROLLER_FUNCTIONS else find(kind, name)


def _doc(kind: str, name: str) -> str:
    entry = _entry(kind, name)
    if entry is None:
        return ""
    parameters = (each.replace(annotation=each.empty) for each in _parameters(entry))
    shown = (each.replace(default=None) if type(each.default) is object else each for each in parameters)
    return f"{name}{inspect.Signature(list(shown))}\n\n{inspect.getdoc(entry.call) or ''}"


def _own_doc(scope: Scope, name: str) -> str:
    module, _, function = name.partition(".")
    body = ast.parse(scope.site.python.get(f"_modules/{module}.py", b"")).body
    found = (node for node in body if isinstance(node, ast.FunctionDef) and node.name == function)
    return next((f"{name}({ast.unparse(node.args)})\n\n{ast.get_docstring(node) or ''}" for node in found), name)


def _parameters(entry: Entry) -> list[inspect.Parameter]:
    return list(inspect.signature(entry.call).parameters.values())[1:]


def _argspecs(kind: str, names: list[str]) -> dict[str, Any]:
    return {name: _argspec(_parameters(entry)) for name in names if (entry := _entry(kind, name))}


def _argspec(parameters: list[inspect.Parameter]) -> dict[str, Any]:
    named = [each for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]
    defaults = [each.default for each in named if each.default is not each.empty]
    return {
        "args": [each.name for each in named] or None,
        "defaults": [None if type(default) is object else default for default in defaults] or None,
        "varargs": any(each.kind == each.VAR_POSITIONAL for each in parameters) or None,
        "kwargs": any(each.kind == each.VAR_KEYWORD for each in parameters) or None,
    }


@controller_function("sys.doc", open_to_hosts=True)
def doc(scope: Scope, *patterns: str) -> dict[str, str]:
    """The signature and description of execution functions, chosen by name, module or glob."""
    own = own_functions(scope.site)
    names = _chosen(scope.functions(), patterns)
    return {name: _own_doc(scope, name) if name in own else _doc("function", name) for name in names}


@controller_function("sys.state_doc", open_to_hosts=True)
def state_doc(scope: Scope, *patterns: str) -> dict[str, str]:
    """The signature and description of built-in states, chosen by name, module or glob."""
    return {name: _doc("state", name) for name in list_state_functions(scope, *patterns)}


@controller_function("sys.list_functions", open_to_hosts=True)
def list_functions(scope: Scope, *patterns: str) -> list[str]:
    """The names of execution functions, chosen by name, module or glob."""
    return _chosen(scope.functions(), patterns)


@controller_function("sys.list_modules", open_to_hosts=True)
def list_modules(scope: Scope, *patterns: str) -> list[str]:
    """The names of the modules that have execution functions."""
    return _modules(scope.functions(), patterns)


@controller_function("sys.list_state_functions", open_to_hosts=True)
def list_state_functions(scope: Scope, *patterns: str) -> list[str]:
    """The names of built-in states, chosen by name, module or glob."""
    return _chosen(runtime().index["state"], patterns)


@controller_function("sys.list_state_modules", open_to_hosts=True)
def list_state_modules(scope: Scope, *patterns: str) -> list[str]:
    """The names of the modules that have built-in states."""
    return _modules(runtime().index["state"], patterns)


@controller_function("sys.argspec", open_to_hosts=True)
def argspec(scope: Scope, *patterns: str) -> dict[str, Any]:
    """The parameters and defaults of built-in execution functions."""
    return _argspecs("function", list_functions(scope, *patterns))


@controller_function("sys.state_argspec", open_to_hosts=True)
def state_argspec(scope: Scope, *patterns: str) -> dict[str, Any]:
    """The parameters and defaults of built-in states."""
    return _argspecs("state", list_state_functions(scope, *patterns))
