"""Execution functions that read the state tree. None is open to hosts, which get only the files that they need."""

import os
import posixpath
from base64 import b64encode
from functools import lru_cache
from typing import Any

from orchestrator.fileserver.shelf import SCHEME, parse_address
from orchestrator.fileserver.tree import Tree
from orchestrator.render.functions import controller_function
from orchestrator.render.ordering import ordered
from orchestrator.render.renderer import Renderer
from orchestrator.render.scope import Scope
from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.lookups import traverse
from thin_runtime.common.text import to_bytes


def _tree(scope: Scope, saltenv: str | None) -> Tree:
    return scope.site.states[saltenv or scope.site.saltenv]


@lru_cache(maxsize=16)
def _files(tree: Tree) -> tuple[str, ...]:
    return tuple(tree.files())


@lru_cache(maxsize=16)
def _folders(tree: Tree) -> tuple[str, ...]:
    return tuple(sorted({path[:at] for path in _files(tree) for at, mark in enumerate(path) if mark == "/"}))


@controller_function("cp.list_master")
def list_master(scope: Scope, saltenv: str | None = None, prefix: str = "") -> list[str]:
    """The files of the state tree whose paths start with `prefix`."""
    return [path for path in _files(_tree(scope, saltenv)) if path.startswith(prefix.strip("/"))]


@controller_function("cp.list_master_dirs")
def list_master_dirs(scope: Scope, saltenv: str | None = None, prefix: str = "") -> list[str]:
    """The folders of the state tree that hold files, and whose paths start with `prefix`."""
    return [path for path in _folders(_tree(scope, saltenv)) if path.startswith(prefix.strip("/"))]


@controller_function("cp.list_master_symlinks")
def list_master_symlinks(scope: Scope, saltenv: str | None = None, prefix: str = "") -> dict[str, str]:
    """The links in the state tree, with their targets."""
    paths = list_master(scope, saltenv, prefix) + list_master_dirs(scope, saltenv, prefix)
    found = {path: _tree(scope, saltenv).find(path) for path in paths}
    return {path: os.readlink(place) for path, place in found.items() if place and place.is_symlink()}


@controller_function("cp.list_states")
def list_states(scope: Scope, saltenv: str | None = None) -> list[str]:
    """The names of all SLS files."""
    return list(_tree(scope, saltenv).sls_names)


@controller_function("cp.get_file_str")
def get_file_str(scope: Scope, path: str, saltenv: str | None = None) -> Any:
    """The text at a salt:// address, at a URL, or at a path on the host; False if there is no such file."""
    if not path.startswith(SCHEME):
        return scope.ask_host("cp.get_file_str", [path], {})
    saltenv, path = parse_address(path, saltenv or scope.site.saltenv)
    tree = _tree(scope, saltenv)
    return tree.is_file(path) and tree.text(path)


@controller_function("cp.get_url")
def get_url(scope: Scope, path: str, dest: str | None = "", saltenv: str | None = None, **options: Any) -> Any:
    """Download an address to `dest` on the host, and give that path. With `dest=None`, give its text instead."""
    if dest is None and path.startswith(SCHEME):
        return get_file_str(scope, path, saltenv)
    return scope.ask_host("cp.get_url", [path, dest, saltenv], options)


@controller_function("cp.get_template")
def get_template(
    scope: Scope,
    path: str,
    dest: str,
    template: str = "jinja",
    saltenv: str | None = None,
    makedirs: bool = False,
    **variables: Any,
) -> str:
    """Render a salt:// file to `dest` on the host, and give that path; empty if there is no such file.

    Other keywords, and those in `context`, become the template's variables.
    """
    if not path.startswith(SCHEME) or not posixpath.isabs(dest):
        raise HostError("cp.get_template needs a salt:// address, and an absolute path to write to")
    saltenv, path = parse_address(path, saltenv or scope.site.saltenv)
    if not file_exists(scope, path, saltenv):
        return ""
    variables = {**variables, **(variables.get("context") or {})}
    text = Renderer(scope, scope.site.states).template(saltenv, path, variables, template)
    if makedirs:
        scope.ask_host("file.makedirs", [dest], {})
    scope.ask_host("hashutil.base64_decodefile", [b64encode(to_bytes(text)).decode(), dest], {})
    return dest


@controller_function("slsutil.file_exists")
def file_exists(scope: Scope, path: str, saltenv: str | None = None) -> bool:
    """Whether the state tree has this file."""
    return _tree(scope, saltenv).is_file(path)


@controller_function("slsutil.dir_exists")
def dir_exists(scope: Scope, path: str, saltenv: str | None = None) -> bool:
    """Whether the state tree has this folder."""
    return path_exists(scope, path, saltenv) and not file_exists(scope, path, saltenv)


@controller_function("slsutil.path_exists")
def path_exists(scope: Scope, path: str, saltenv: str | None = None) -> bool:
    """Whether the state tree has this file or folder."""
    return _tree(scope, saltenv).find(path) is not None


@controller_function("slsutil.findup")
def findup(scope: Scope, startpath: str | None, filenames: str | list[str], saltenv: str | None = None) -> str:
    """The path of the first of `filenames` in the folder `startpath`, or in the nearest one above it that has any."""
    start = posixpath.normpath(startpath or ".")
    if not path_exists(scope, start, saltenv):
        raise HostError(f"there is no {start} in the state tree")
    parts = start.split("/")
    for depth in range(len(parts), -1, -1):
        for name in as_list(filenames):
            path = posixpath.normpath(posixpath.join(*parts[:depth], name))
            if path_exists(scope, path, saltenv):
                return path
    raise HostError(f"there is no {' or '.join(as_list(filenames))} in {start} or above it")


@controller_function("slsutil.renderer")
def renderer(
    scope: Scope,
    path: str | None = None,
    string: str | None = None,
    default_renderer: str = "jinja|yaml",
    saltenv: str | None = None,
    **variables: Any,
) -> Any:
    """Render a text, a salt:// file, or a file of the host or a URL. Other keywords become the template's variables.

    What comes from the host or a URL sees that host's data alone. Only a file of the tree may use `py`.
    """
    if bool(path) == bool(string):
        raise HostError("slsutil.renderer needs either `path` or `string`")
    variables = {**variables, **(variables.get("context") or {})}
    in_tree = Renderer(scope, scope.site.states)
    if not path:
        data = in_tree.string(str(string), "<string>", default_renderer, variables, saltenv or scope.site.saltenv)
    elif path.startswith(SCHEME):
        data = in_tree.document(
            *parse_address(path, saltenv or scope.site.saltenv), "", variables, default_renderer
        ).data
    else:
        text = get_file_str(scope, path)
        if not isinstance(text, str):
            raise HostError(f"there is no file {path}")
        data = in_tree.distrusting().string(text, path, default_renderer, variables)
    return {} if data is None else ordered(data)


@controller_function("defaults.get")
def get_default(scope: Scope, key: str, default: Any = "") -> Any:
    """For `formula:a:b`, that value in the formula's defaults.yaml or defaults.json, which is not a template."""
    formula, _, inner = key.partition(":")
    data = None
    for kind in ("yaml", "json"):
        path = f"{formula}/defaults.{kind}"
        if file_exists(scope, path):
            data = renderer(scope, SCHEME + path, default_renderer=kind)
            break
    return traverse(data, inner, default) if inner else data


def _evaluated(scope: Scope, statement: str, **variables: str) -> Any:
    return renderer(
        scope, string=f"{{% {statement} %}}{{{{ value | tojson }}}}", default_renderer="jinja|json", context=variables
    )


@controller_function("jinja.load_map")
def load_map(scope: Scope, path: str, value: str) -> Any:
    """One variable of a template in the tree, such as a formula's map.jinja."""
    return _evaluated(scope, "import path as module %}{% set value = module[name]", path=path, name=value)


@controller_function("jinja.import_yaml")
def import_yaml(scope: Scope, path: str) -> Any:
    """What the tag `import_yaml` gives for a file of the tree."""
    return _evaluated(scope, "import_yaml path as value", path=path)


@controller_function("jinja.import_json")
def import_json(scope: Scope, path: str) -> Any:
    """What the tag `import_json` gives for a file of the tree."""
    return _evaluated(scope, "import_json path as value", path=path)
