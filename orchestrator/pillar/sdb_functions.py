"""Salt's `sdb://PROFILE/KEY` addresses, for profiles with the driver `env`."""

import os
from typing import Any

from orchestrator.render.functions import controller_function
from orchestrator.render.scope import Scope
from thin_runtime.common.errors import HostError

_SCHEME = "sdb://"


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
