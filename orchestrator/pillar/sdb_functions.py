"""Salt's `sdb://PROFILE/KEY` addresses, for profiles with the driver `env`."""

import os
from functools import wraps
from typing import Any

from orchestrator.render.functions import controller_function
from orchestrator.render.scope import Scope
from thin_runtime.common.binding import call_function
from thin_runtime.common.errors import HostError
from thin_runtime.common.lookups import traverse
from thin_runtime.common.registry import Entry
from thin_runtime.modules import config

_SCHEME = "sdb://"
_CONFIG_GET = Entry(config.get)


@controller_function("sdb.get")
def get(scope: Scope, uri: Any, strict: bool = False) -> Any:
    """The controller's environment variable that `sdb://PROFILE/NAME` names, or None if it is not set.

    PROFILE is an option or a pillar key that holds `driver: env`. A value that is no such address is returned
    as it is, or with `strict` is an error.
    """
    if not (isinstance(uri, str) and uri.startswith(_SCHEME)):
        if strict:
            raise HostError(f"`{uri}` is not an {_SCHEME} address")
        return uri
    name, _, key = uri.removeprefix(_SCHEME).partition("/")
    profile = scope.opts.get(name) or scope.pillar.get(name)
    if not isinstance(profile, dict) or profile.get("driver") != "env":
        raise HostError(f"`{name}` is not an sdb profile with `driver: env`; reach other stores with ext_pillar")
    return os.environ.get(key)


@controller_function("config.get")
@wraps(config.get)
def config_get(scope: Scope, key: str, *args: Any, **kwargs: Any) -> Any:
    """Follows an address, but never one in a grain: a host must not choose which variable it is told."""
    value = call_function("config.get", _CONFIG_GET, scope.visible, (key, *args), kwargs)
    if not (isinstance(value, str) and value.startswith(_SCHEME)):
        return value
    from_grain = traverse(scope.grains, key, None, kwargs.get("delimiter", args[1] if len(args) > 1 else ":")) == value
    return value if from_grain else get(scope, value)
