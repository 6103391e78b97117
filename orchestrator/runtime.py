"""The thin runtime as the controller sees it: an archive to ship, and an index of what it declares."""

import marshal
import os
import re
import zlib
from functools import cache, cached_property
from hashlib import sha256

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
        """Modules are packed one by one, so that a host unpacks only those that it imports."""
        packed = {name: zlib.compress(source) for name, source in self._sources.items()}
        return marshal.dumps(packed, MARSHAL_VERSION)


@cache
def runtime() -> Runtime:
    built = Runtime()
    registry.INDEX.update(built.index)
    return built


def find(kind: str, name: str) -> registry.Entry | None:
    """A built-in state, watcher or function, for its signature or, if it is pure, to call it."""
    runtime()
    return registry.find(kind, name)
