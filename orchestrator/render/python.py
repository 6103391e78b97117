"""The `py` renderer: a file of the tree whose `run()` gives the result. It runs on the controller, unconfined."""

import sys
from collections.abc import Mapping
from functools import lru_cache, partial
from traceback import walk_tb
from types import CodeType
from typing import Any

from orchestrator.render.failures import failure
from orchestrator.render.limits import OverLimit
from orchestrator.render.plain import plain
from orchestrator.render.positions import Place, Source
from thin_runtime.common.errors import HostError

_DUNDERS = {"salt": "salt", "grains": "grains", "pillar": "pillar", "opts": "opts", "env": "saltenv", "sls": "sls"}


@lru_cache(maxsize=256)
def _compiled(source: Source) -> CodeType:
    return compile(source.text, source.file, "exec")


def run_python(source: Source, variables: Mapping[str, Any]) -> Any:
    """Raises TreeError."""
    names = {f"__{dunder}__": variables.get(name, "") for dunder, name in _DUNDERS.items()}
    names.update({"__name__": "template", "__file__": source.file, "__context__": {}, **variables})
    names["print"] = partial(print, file=sys.stderr)  # standard output is for the report
    try:
        exec(_compiled(source), names)
        if not callable(names.get("run")):
            raise HostError("a file for the `py` renderer must define a function `run`")
        return plain(names["run"]())
    except SyntaxError as error:
        raise failure(error, [Place(source, error.lineno)], error.msg) from None
    except (Exception, OverLimit, SystemExit) as error:
        lines = [line for frame, line in walk_tb(error.__traceback__) if frame.f_globals is names]
        raise failure(error, [Place(source, lines[-1] if lines else None)]) from None
