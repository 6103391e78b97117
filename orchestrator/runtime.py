"""The thin runtime as the controller sees it: an archive to ship, and an index of what it declares."""

import marshal
import os
import re
import zlib
from functools import cache, cached_property
from hashlib import sha256
from importlib.machinery import SourceFileLoader
from types import CodeType

import thin_runtime
from thin_runtime.common import registry
from thin_runtime.common.frames import MARSHAL_VERSION

_DECLARATION = re.compile(rb'\n@(state|watcher|function|request)\(((?:\s*"[\w.]+",?)+)')


def _read_sources() -> dict[str, bytes]:
    """Each module's text, by its dotted name."""
    root = thin_runtime.__path__[0]
    sources = {}
    for folder, _, names in os.walk(root):
        package = "thin_runtime" + folder[len(root) :].replace(os.sep, ".")
        for name in names:
            if name.endswith(".py"):
                with open(os.path.join(folder, name), "rb", 0) as file:
                    sources[package if name == "__init__.py" else f"{package}.{name[:-3]}"] = file.read()
    return dict(sorted(sources.items()))


class Runtime:
    def __init__(self) -> None:
        self._sources = _read_sources()
        self.boot = self._sources.pop("thin_runtime.boot")
        self.index: dict[str, dict[str, str]] = {"state": {}, "watcher": {}, "function": {}, "request": {}}
        for module, source in self._sources.items():
            for kind, names in _DECLARATION.findall(source):
                self.index[kind.decode()].update(dict.fromkeys(re.findall(r"[\w.]+", names.decode()), module))
        self._sources["thin_runtime.index"] = f"INDEX = {self.index!r}".encode()
        self.version = sha256(marshal.dumps(self._sources, MARSHAL_VERSION)).hexdigest()[:20]

    @cached_property
    def archive(self) -> bytes:
        return _packed(self._sources)

    @cached_property
    def bytecode(self) -> bytes:
        """For a host whose Python is like ours. Compiling is most of what a first visit would cost it."""
        return _packed({name: marshal.dumps(self._code(name)) for name in self._sources})

    def _code(self, name: str) -> CodeType | None:
        stem = os.path.join(thin_runtime.__path__[0], *name.split(".")[1:])
        for path in (f"{stem}.py", f"{stem}/__init__.py"):
            if os.path.isfile(path):
                return SourceFileLoader(name, path).get_code(name)  # from Python's own cache
        return compile(self._sources[name], name, "exec")


def _packed(modules: dict[str, bytes]) -> bytes:
    """One by one, so that a host unpacks only those that it imports."""
    return marshal.dumps({name: zlib.compress(data, 1) for name, data in modules.items()}, MARSHAL_VERSION)


@cache
def runtime() -> Runtime:
    built = Runtime()
    registry.INDEX.update(built.index)
    return built


def find(kind: str, name: str) -> registry.Entry | None:
    """A built-in state, watcher or function, for its signature or, if it is pure, to call it."""
    runtime()
    return registry.find(kind, name)
