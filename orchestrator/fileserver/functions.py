"""The `cp` functions that only read the tree, which the controller answers itself."""

import posixpath
from typing import Any

from orchestrator.fileserver.shelf import SCHEME, parse_address
from orchestrator.fileserver.tree import Listing, Tree
from orchestrator.render.functions import controller_function
from orchestrator.render.scope import Scope


def _tree(scope: Scope, saltenv: str | None) -> Tree:
    return scope.site.states[saltenv or scope.site.saltenv]


def _listing(scope: Scope, saltenv: str | None, prefix: str, keep_links: bool = False) -> tuple[str, Listing]:
    folder = parse_address(SCHEME + prefix, "")[1]
    return folder, _tree(scope, saltenv).listing(folder, keep_links)


@controller_function("cp.list_master")
def list_master(scope: Scope, saltenv: str | None = None, prefix: str = "") -> list[str]:
    """The files of the state tree whose paths start with `prefix`."""
    return [path for path in _tree(scope, saltenv).listing("").files if path.startswith(prefix.lstrip("/"))]


@controller_function("cp.list_master_dirs")
def list_master_dirs(scope: Scope, saltenv: str | None = None, prefix: str = "") -> list[str]:
    """The folders of the state tree whose paths start with `prefix`."""
    return [path for path in _tree(scope, saltenv).listing("").folders if path.startswith(prefix.lstrip("/"))]


@controller_function("cp.list_master_symlinks")
def list_master_symlinks(scope: Scope, saltenv: str | None = None, prefix: str = "") -> dict[str, Any]:
    """The links in the folder `prefix` of the state tree, with their targets."""
    folder, listing = _listing(scope, saltenv, prefix, keep_links=True)
    return {posixpath.join(folder, inner): target for inner, target in listing.links.items()}


@controller_function("cp.list_states")
def list_states(scope: Scope, saltenv: str | None = None) -> list[str]:
    """The names of the tree's SLS files."""
    return list(_tree(scope, saltenv).sls_names)


@controller_function("cp.envs")
def envs(scope: Scope) -> list[str]:
    """The names of the environments."""
    return list(scope.site.states.trees)
