"""A scope for templates that belong to no host: rosters and orchestration files."""

import os
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any

from orchestrator.fileserver.site import Site
from orchestrator.fileserver.spec import TreeSpec
from orchestrator.inventory.target import Target
from orchestrator.render.scope import Scope
from thin_runtime.common.errors import HostError

NAME = "controller"


def hostless_scope(tree: TreeSpec, what: str, dry: bool = False) -> Scope:
    """The pillar is the overrides alone. Of the functions that need a host, only `environ.get` is answered."""

    def call(name: str, args: Sequence[Any], kwargs: Mapping[str, Any], position: int | None) -> Any:
        if name != "environ.get":
            raise HostError(f"{name} needs a host, and {what} has none")
        return _variable(*args, **kwargs)

    opts = {**deepcopy(dict(tree.options)), "id": NAME, "test": dry, "saltenv": tree.saltenv}
    pillar = deepcopy(dict(tree.overrides))
    return Scope(Site(tree), Target(NAME, NAME), call, lambda _: None, None, {"id": NAME}, pillar, opts)


def _variable(key: str, default: str = "") -> str:
    return os.environ.get(key, default)
