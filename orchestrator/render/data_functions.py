"""Execution functions that need the controller's libraries or its report, and nothing but their arguments."""

import json
from typing import Any

from orchestrator import yaml_io
from orchestrator.render.dumping import serialize_json, serialize_yaml
from orchestrator.render.functions import controller_function
from orchestrator.render.plain import plain
from orchestrator.render.scope import Scope
from thin_runtime.common.errors import HostError



@controller_function("slsutil.serialize", open_to_hosts=True)
def serialize(scope: Scope, serializer: str, obj: Any, **options: Any) -> Any:
    """Data as `yaml` or `json` text. Options are those of PyYAML's `dump` and Python's `json.dumps`."""
    if serializer == "yaml":
        return serialize_yaml(obj, **plain(options))
    if serializer == "json":
        return serialize_json(obj, **plain(options))
    raise HostError(f"orch has no serializer `{serializer}`")


@controller_function("slsutil.deserialize", open_to_hosts=True)
def deserialize(scope: Scope, serializer: str, stream_or_string: str) -> Any:
    """The data in a `yaml` or `json` text."""
    try:
        if serializer == "yaml":
            return yaml_io.load(plain(stream_or_string))
        if serializer == "json":
            return plain(json.loads(stream_or_string))
    except (yaml_io.YamlError, ValueError, RecursionError) as error:
        raise HostError(f"bad {serializer.upper()}: {error}") from None
    raise HostError(f"orch has no serializer `{serializer}`")


@controller_function("log.warning", "log.error", "log.critical", "log.exception", open_to_hosts=True)
def warning(scope: Scope, message: Any) -> bool:
    """Add a warning to this host's report."""
    scope.warn(str(message))
    return True
