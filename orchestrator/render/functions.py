"""Execution functions that only the controller can answer, because they need a tree, YAML, Jinja or other hosts.

Any file `orchestrator/*/*functions.py` may declare them. It is imported only when one of them is called, so the
names are read from its text: the decorator stands at column 0, with literal arguments.
"""

import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from thin_runtime.common.registry import Entry

F = TypeVar("F", bound=Callable[..., Any])

_declared: dict[str, Entry] = {}


def controller_function(*names: str, open_to_hosts: bool = False) -> Callable[[F], F]:
    """Declare a function whose first parameter is the caller's Scope. It raises HostError for an expected failure.

    With `open_to_hosts`, a host may ask for it too: in a guard, a slot, a module of the tree, or a template that
    the host supplied. Such a function must tell nothing of the tree or of another host, whatever its arguments.
    """

    def declare(call: F) -> F:
        _declared.update(dict.fromkeys(names, Entry(call)))
        return call

    return declare


def _index() -> dict[str, tuple[str, bool]]:
    """For each function, its module and whether it is open to hosts."""
    return {
        name: (f"orchestrator.{path.parent.name}.{path.stem}", "open_to_hosts=True" in arguments)
        for path in Path(__file__).parents[1].glob("*/*functions.py")
        for arguments in re.findall(r"\n@controller_function\(([^)]*)", path.read_text("utf-8"))
        for name in re.findall(r'"([\w.]+)"', arguments)
    }


_INDEX = _index()
CONTROLLER_FUNCTIONS = frozenset(_INDEX)
OPEN_TO_HOSTS = frozenset(name for name, (_, is_open) in _INDEX.items() if is_open)


def find_controller_function(name: str) -> Entry:
    if name not in _declared:
        import_module(_INDEX[name][0])
    return _declared[name]
