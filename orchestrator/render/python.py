"""The `py` renderer: a file of the tree whose `run()` gives the result. It runs on the controller, unconfined."""

import builtins
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from traceback import walk_tb
from types import CodeType, ModuleType
from typing import Any

from orchestrator import yaml_io
from orchestrator.render.failures import failure
from orchestrator.render.limits import OverLimit
from orchestrator.render.plain import plain
from orchestrator.render.positions import Place, Source
from orchestrator.render.scope import Scope
from thin_runtime.common.errors import HostError

_DUNDERS = {"salt": "salt", "grains": "grains", "pillar": "pillar", "opts": "opts", "env": "saltenv", "sls": "sls"}


@lru_cache(maxsize=256)
def compiled(source: Source) -> CodeType:
    return compile(source.text, source.file, "exec")


def _importer(scope: Scope) -> Callable[..., ModuleType]:
    """`import`, with a package `salt` whose helpers ask this host. It is in no `sys.modules`, which all hosts share."""

    @cache
    def modules() -> dict[str, ModuleType]:
        from orchestrator.render.dumping import serialize_yaml
        from thin_runtime.compat.salt_package import package

        return package(scope.call, yaml_io.load, serialize_yaml)

    def load(name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0) -> Any:
        if level or name.partition(".")[0] != "salt":
            return __import__(name, globals, locals, fromlist, level)
        if name not in modules():
            raise ModuleNotFoundError(f"orch does not provide {name}", name=name)
        return modules()[name if fromlist else "salt"]

    return load


def global_names(source: Source, variables: Mapping[str, Any], scope: Scope) -> dict[str, Any]:
    names = {f"__{dunder}__": variables.get(name, "") for dunder, name in _DUNDERS.items()}
    to_stderr = partial(print, file=sys.stderr)  # standard output is for the report
    built_in = {**vars(builtins), "print": to_stderr, "__import__": _importer(scope)}
    return {**names, "__name__": "template", "__file__": source.file, "__context__": {}, "__builtins__": built_in}


@contextmanager
def blamed_on(source: Source) -> Iterator[None]:
    """Turns what a file's code raises into a TreeError at its line."""
    try:
        yield
    except SyntaxError as error:
        raise failure(error, [Place(source, error.lineno)], error.msg) from None
    except (Exception, OverLimit, SystemExit) as error:
        lines = [line for frame, line in walk_tb(error.__traceback__) if frame.f_code.co_filename == source.file]
        raise failure(error, [Place(source, lines[-1] if lines else None)]) from None


def run_python(source: Source, variables: Mapping[str, Any], scope: Scope) -> Any:
    """Raises TreeError."""
    names = {**global_names(source, variables, scope), **variables}
    with blamed_on(source):
        exec(compiled(source), names)
        if not callable(run := names.get("run")):
            raise HostError("a file for the `py` renderer must define a function `run`")
        names.update(variables)  # as in Salt: in `run`, `salt` is the functions even after `import salt.exceptions`
        return plain(run())
