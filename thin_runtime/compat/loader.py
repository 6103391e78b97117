"""Finds a tree's own Python. A file is run only when something that it may declare is asked for."""

import sys
from _thread import RLock  # type: ignore[attr-defined,unused-ignore]

from thin_runtime.common import registry
from thin_runtime.common.errors import HostError
from thin_runtime.common.text import to_bytes
from thin_runtime.compat.calls import Unavailable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from thin_runtime.compat.importer import Importer
    from thin_runtime.host.access import Reader
    from thin_runtime.host.context import RunContext

_FOLDERS = {"function": "_modules", "state": "_states", "watcher": "_states"}


class TreePython:
    def __init__(self, context: "RunContext", sources: "dict[str, bytes]") -> None:
        self.context = context
        self.sources = sources
        self.shared: "dict[Any, Any]" = {}  # `__context__`
        self.changed: "set[Reader]" = set()  # the readers of the custom states that have just changed something
        self._importer: "Importer | None" = None
        self._loading = RLock()
        self._modules: "dict[tuple[str, str], tuple[str, dict[str, Any]]]" = {}
        self._candidates: "dict[tuple[str, str], list[str]]" = {}

    def __call__(self, kind: str, name: str) -> "registry.Entry | None":
        """This is `RunContext.tree_entry`."""
        if not (self.stems("_grains") if kind == "grains" else self._files_for(_FOLDERS[kind], name)):
            return None
        from thin_runtime.compat.entries import entry_for

        return entry_for(self, kind, name)

    def stems(self, folder: str) -> "dict[str, bytes]":
        """The modules and packages in a folder, with their text."""
        found = {}
        for path, source in sorted(self.sources.items()):
            top, stem, *rest = path[: -len(".py")].split("/")
            if top == folder and rest in ([], ["__init__"]) and not stem.startswith("_") and "." not in stem:
                found[stem] = source
        return found

    def _files_for(self, folder: str, name: str) -> "list[str]":
        """A file can take another name than its own only by spelling it out."""
        module = name.partition(".")[0]
        if (folder, module) not in self._candidates:
            quoted = [to_bytes(f"{quote}{module}{quote}") for quote in "'\""]
            self._candidates[folder, module] = [
                stem
                for stem, source in self.stems(folder).items()
                if stem == module or (b"__virtual" in source and any(word in source for word in quoted))
            ]
        return self._candidates[folder, module]

    def function(self, folder: str, name: str, built_in: bool = False) -> "Callable[..., Any] | None":
        """Raises HostError if a file that may hold it does not load, unless the built-in one is clearly meant."""
        module, _, wanted = name.partition(".")
        trouble = None
        for stem in self._files_for(folder, name):
            try:
                called, functions = self.module(folder, stem)
            except HostError as error:
                if not built_in or (stem == module and not isinstance(error, Unavailable)):
                    trouble = trouble or error
                continue
            if called == module and wanted in functions:
                found: "Callable[..., Any]" = functions[wanted]
                return found
        if trouble:
            raise trouble
        return None

    def module(self, folder: str, stem: str) -> "tuple[str, dict[str, Any]]":
        """Its name and functions. One that failed is tried again after a change, which may have met its needs."""
        key = folder, stem
        with self._loading:
            if key not in self._modules:
                error = self.context.facts.get((self._importer_now(), key), lambda: self._load(key), ())
                if error:
                    raise error
            return self._modules[key]

    def _load(self, key: "tuple[str, str]") -> "HostError | None":
        self._modules[key] = key[1], {}  # what it finds if it asks for itself while it loads
        try:
            self._modules[key] = self._importer_now().load(*key)
        except HostError as error:
            del self._modules[key]
            return error
        return None

    def _importer_now(self) -> "Importer":
        if self._importer is None:
            from thin_runtime.compat.importer import Importer

            self._importer = Importer(self)
        return self._importer

    def forget(self) -> None:
        with self._loading:
            for name in self._importer.imported if self._importer else ():
                sys.modules.pop(name, None)
            self._modules.clear()


def install(host: "Reader", sources: "dict[str, bytes]") -> None:
    """`sources` maps paths such as `_modules/shop.py` to their text."""
    host.context.tree_entry = TreePython(host.context, sources)


def reload_modules(host: "Reader") -> None:
    if isinstance(host.context.tree_entry, TreePython):
        host.context.tree_entry.forget()
    host.context.facts.outdate()
