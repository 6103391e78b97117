"""Execution functions that need the controller's libraries or its report, and nothing but their arguments."""

from collections.abc import Callable
from typing import Any

from orchestrator import yaml_io
from orchestrator.render.dumping import serialize_json, serialize_yaml
from orchestrator.render.functions import controller_function
from orchestrator.render.plain import plain
from orchestrator.render.scope import Scope
from thin_runtime.common.errors import HostError
from thin_runtime.providers import serializers

_FORMATS: dict[str, tuple[Callable[..., str], Callable[..., Any]]] = {
    "yaml": (serialize_yaml, yaml_io.load),
    "json": (serialize_json, serializers.load_json),
    "toml": (serializers.dump_toml, serializers.load_toml),
    "configparser": (serializers.dump_configparser, serializers.load_configparser),
}


def _format(name: str) -> tuple[Callable[..., str], Callable[..., Any]]:
    if name not in _FORMATS:
        raise HostError(f"orch has no serializer `{name}`; it has {', '.join(_FORMATS)}")
    return _FORMATS[name]


@controller_function("slsutil.serialize", open_to_hosts=True)
def serialize(scope: Scope, serializer: str, obj: Any, **options: Any) -> str:
    """Data as `yaml`, `json`, `toml` or `configparser` text. Options go to the Python library that writes it."""
    dump, _ = _format(serializer)
    return dump(obj, **plain(options))


@controller_function("slsutil.deserialize", open_to_hosts=True)
def deserialize(scope: Scope, serializer: str, stream_or_string: str, **options: Any) -> Any:
    """The data in a `yaml`, `json`, `toml` or `configparser` text."""
    _, load = _format(serializer)
    try:
        return plain(load(plain(stream_or_string), **plain(options)))
    except Exception as error:  # each library has errors of its own
        raise HostError(f"bad {serializer}: {error}") from None


@controller_function("log.warning", "log.error", "log.critical", "log.exception", open_to_hosts=True)
def warning(scope: Scope, message: Any) -> bool:
    """Add a warning to this host's report."""
    scope.warn(str(message))
    return True
