"""`salt` in a template, and `__salt__` in Python. Everything that it holds is private, which the sandbox hides."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from orchestrator.render.scope import Scope


@lru_cache(maxsize=4)
def _modules_of(functions: frozenset[str]) -> frozenset[str]:
    return frozenset(function.partition(".")[0] for function in functions)


class Salt(Mapping[str, Any]):
    """Execution functions, as `salt['file.read']` and as `salt.file.read`."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._found: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._found:
            if isinstance(name, str) and self._scope.knows(name):
                self._found[name] = self._bound(name)
            elif name in _modules_of(self._scope.functions()):
                self._found[name] = Module(self, name)
            else:
                raise KeyError(name)
        return self._found[name]

    def _bound(self, name: str) -> Callable[..., Any]:
        return lambda *args, **kwargs: self._scope.call(name, args, kwargs)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self:
            raise AttributeError(name)
        return self[name]

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._scope.functions()))

    def __len__(self) -> int:
        return len(self._scope.functions())

    def __repr__(self) -> str:
        return "<execution functions>"


class Module:
    def __init__(self, salt: Salt, name: str) -> None:
        self._salt = salt
        self._name = name

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._salt, f"{self._name}.{name}")

    def __repr__(self) -> str:
        return self._name
