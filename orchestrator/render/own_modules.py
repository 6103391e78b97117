"""The names of the execution functions in a tree's `_modules`, found without running them: they run on the host."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache

from orchestrator.fileserver.site import Site


@lru_cache(maxsize=4)
def own_functions(site: Site) -> frozenset[str]:
    """`module.*` stands for a module whose functions only the host can tell, or whose error it will report."""
    return frozenset(
        name
        for path, source in site.python.items()
        if (module := re.fullmatch(r"_modules/([^/]+)(/__init__)?\.py", path))
        for name in _functions(module[1], source)
    )


def _functions(stem: str, source: bytes) -> list[str]:
    try:
        statements = list(_top_level(ast.parse(source).body))
    except (SyntaxError, ValueError):
        return [f"{stem}.*"]
    defined = {node.name: node for node in statements if isinstance(node, ast.FunctionDef)}
    assigned = {
        target.id: node.value
        for node in statements
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }
    names = [*defined, *(name for name, value in assigned.items() if isinstance(value, ast.Name | ast.Call))]
    imports = (node for node in statements if isinstance(node, ast.ImportFrom) and node.level)
    names += [alias.asname or alias.name for node in imports for alias in node.names]
    aliases = assigned.get("__func_alias__")
    names += _texts(aliases.values) if isinstance(aliases, ast.Dict) else []
    virtual = ast.walk(defined["__virtual__"]) if "__virtual__" in defined else ()
    returned = [node.value for node in virtual if isinstance(node, ast.Return)]
    modules = _texts([assigned.get("__virtualname__"), *returned]) or [stem]
    return [f"{module}.{name}" for module in modules for name in names if not name.startswith("_")]


def _top_level(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        if isinstance(node, ast.If | ast.Try):
            yield from _top_level(node.body + node.orelse)
        else:
            yield node


def _texts(nodes: list[ast.expr] | list[ast.expr | None]) -> list[str]:
    return [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
