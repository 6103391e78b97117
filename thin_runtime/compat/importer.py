"""Imports a tree's files from memory, with the names that Salt puts into them."""

import importlib
import site
import sys
from importlib.machinery import ModuleSpec

from thin_runtime.compat import salt_package
from thin_runtime.compat.calls import FOLDERS, Call, Unavailable, current
from thin_runtime.compat.injected import injected_names
from thin_runtime.host.access import Reader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from thin_runtime.compat.loader import TreePython


class Importer:
    """`_modules/shop.py` is the module `_modules.shop`. As in Salt, `_utils/shelf.py` is also plain `shelf`."""

    def __init__(self, tree: "TreePython") -> None:
        self._tree = tree
        self.names = injected_names(tree)
        self.imported: "set[str]" = set()
        salt_package.install(self.names["__salt__"].host)
        sys.meta_path.append(self)  # type: ignore[arg-type,unused-ignore]

    def _path(self, name: str) -> "str | None":
        stem = name.replace(".", "/")
        stem = stem if name.partition(".")[0] in FOLDERS else f"_utils/{stem}"
        for path in (f"{stem}/__init__.py", f"{stem}.py"):
            if path in self._tree.sources:
                return path
        return f"{stem}/__init__.py" if any(path.startswith(f"{stem}/") for path in self._tree.sources) else None

    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        file = self._path(name)
        return file and ModuleSpec(name, self, origin=file, is_package=file.endswith("/__init__.py"))  # type: ignore[arg-type,return-value]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: "ModuleType") -> None:
        file = self._path(module.__name__) or ""
        self.imported.add(module.__name__)
        vars(module).update(self.names, __file__=file, __env__=self._tree.context.opts.get("saltenv") or "base")
        exec(compile(self._tree.sources.get(file, b""), file, "exec", dont_inherit=True), vars(module))

    def load(self, folder: str, stem: str) -> "tuple[str, dict[str, Any]]":
        """The name that a module takes, and its public functions. Raises HostError."""
        site.main()  # Python was started without it; and a state may just have made a site-packages folder
        importlib.invalidate_caches()
        sys.modules.pop(f"{folder}.{stem}", None)
        outer = current()
        with Call(outer.host if outer else Reader(self._tree.context)):
            members = vars(importlib.import_module(f"{folder}.{stem}"))
            name = _chosen_name(members, stem)
            if callable(members.get("__init__")):
                members["__init__"](self.names["__opts__"])
        aliases = members.get("__func_alias__", {})
        return name, {aliases.get(key, key): value for key, value in members.items() if _is_public(key, value)}


def _chosen_name(members: "dict[str, Any]", stem: str) -> str:
    answer = members["__virtual__"]() if "__virtual__" in members else True
    verdict, *reasons = answer if isinstance(answer, tuple) else (answer,)
    if not verdict:
        reason = reasons[0] if reasons else f"its __virtual__ returned {verdict}"
        raise Unavailable(f"{members['__file__']} is not available on this host: {reason}")
    return verdict if isinstance(verdict, str) else str(members.get("__virtualname__", stem))


def _is_public(name: str, value: "Any") -> bool:
    """Not what the module merely imported from a library."""
    home = str(getattr(value, "__module__", "")).partition(".")[0]
    return not name.startswith("_") and hasattr(getattr(value, "__wrapped__", value), "__code__") and home in FOLDERS
