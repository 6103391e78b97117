"""Writes orchestrator/data/salt.json from an installed Salt, whose source is parsed and never run.

python -m tools.salt_names SITE_PACKAGES/salt
"""

import ast
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from orchestrator.data import SALT_NAMES

# Files for other systems, for network devices and other proxy minions, and for Salt's own tests.
_NOT_FOR_LINUX = re.compile(
    r"(win|mac|solaris|aix|pw_|napalm|nxos|rest_|dummyproxy|zone(adm|cfg)|smf_|junos|arista|iosconfig|chronos).*"
    r"|.*_solaris|net(acl|config|ntp|snmp|users)|chocolatey|reg|rdp|ntp|pkg(ng|in|util)|ssh_(pkg|service)"
    r"|nixpkg|vsphere|proxy|test_virtual|__init__"
)
_HOOKS = re.compile(r"_.*|pip_has_\w+|purge_pip|shortcut|mod_(watch|init|aggregate|beacon|run_check\w*)")
_READ_FROM_KWARGS = re.compile(r"\bkwargs(?:\.get\(|\.pop\(|\[)'(\w+)'|'(\w+)' (?:not )?in kwargs")
# These hand `**kwargs` to the package manager's module, so only their documentation names all arguments.
_DOCUMENTED = re.compile(r"^(?::param (?:\w+ )?(\w+):|([a-z_]+)(?: ?:.*)?\n+ {4}\S)", re.MULTILINE)
# The execution functions to which these states hand their further arguments.
_HANDED_TO = {
    "cmd.run": "cmd.run_all",
    "cmd.script": "cmd.script",
    "pkg.installed": "pkg.install",
    "pkg.latest": "pkg.install",
    "pkg.purged": "pkg.purge",
    "pkg.removed": "pkg.remove",
    "pkg.uptodate": "pkg.upgrade",
    "pkgrepo.absent": "pkg.del_repo",
    "pkgrepo.managed": "pkg.mod_repo",
    "service.dead": "service.stop",
    "service.running": "service.start",
}


def _parameters(function: ast.FunctionDef, documented: bool) -> list[str]:
    names = [each.arg for each in (*function.args.args, *function.args.kwonlyargs)]
    if function.args.kwarg:
        found = _READ_FROM_KWARGS.findall(ast.unparse(function))
        found += _DOCUMENTED.findall(ast.get_docstring(function) or "") if documented else []
        names += ["".join(groups) for groups in found]
    return [name for name in dict.fromkeys(names) if not name.startswith("_")]


def _text(node: ast.expr | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _declared(path: Path) -> Iterator[tuple[str, list[str]]]:
    body = ast.parse(path.read_bytes()).body
    functions = {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
    assigned = {ast.unparse(node.targets[0]): node.value for node in body if isinstance(node, ast.Assign)}
    for name, value in assigned.items():
        original = value.args[0] if isinstance(value, ast.Call) and "alias_function" in ast.unparse(value) else value
        if isinstance(original, ast.Name) and original.id in functions:
            functions[name] = functions[original.id]
    virtual = ast.walk(functions["__virtual__"]) if "__virtual__" in functions else ()
    returned = [node.value for node in virtual if isinstance(node, ast.Return)]
    module = next(filter(None, map(_text, [assigned.get("__virtualname__"), *returned])), path.stem)
    aliases = ast.literal_eval(assigned["__func_alias__"]) if "__func_alias__" in assigned else {}
    for name, function in functions.items():
        if not _HOOKS.fullmatch(name):
            yield f"{module}.{aliases.get(name, name)}", _parameters(function, path.stem in ("pkg", "pkgrepo"))


def _names(folder: Path) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in sorted(folder.glob("*.py")):
        for name, parameters in () if _NOT_FOR_LINUX.fullmatch(path.stem) else _declared(path):
            found[name] = list(dict.fromkeys([*found.get(name, ()), *parameters]))
    return dict(sorted(found.items()))


def main(salt: Path) -> None:
    version = (salt / "_version.txt").read_text().strip()
    states, functions = _names(salt / "states"), _names(salt / "modules")
    for state, function in _HANDED_TO.items():
        states[state] += [name for name in functions[function] if name not in states[state]]
    data = {
        "version": version,
        "credit": f"Names from Salt {version}, by the Salt Project (https://saltproject.io), Apache License 2.0.",
        "states": {name: " ".join(parameters) for name, parameters in states.items()},
        "functions": list(functions),
    }
    SALT_NAMES.write_text(f"{json.dumps(data, indent=0)}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
