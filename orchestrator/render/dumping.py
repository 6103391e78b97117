"""Data as YAML and JSON text, laid out as Salt lays it out."""

import json
from collections import OrderedDict
from typing import Any

import yaml

from orchestrator.render.plain import plain

UNLIMITED_WIDTH = 2**31 - 1


class _Dumper(yaml.CSafeDumper):
    """Sorts the keys of every mapping."""


class _OrderKeepingDumper(_Dumper):
    """Leaves the keys of an OrderedDict in their order."""


_Dumper.add_multi_representer(dict, lambda dumper, data: dumper.represent_dict(data))
_Dumper.add_multi_representer(object, lambda dumper, data: dumper.represent_data(plain(data)))
_OrderKeepingDumper.add_multi_representer(OrderedDict, lambda dumper, data: dumper.represent_dict(list(data.items())))


def _dump(data: Any, dumper: type[_Dumper], options: dict[str, Any]) -> str:
    options = {"default_flow_style": None, **options}
    text: str = yaml.dump(data, Dumper=dumper, **options)
    return text.removesuffix("\n").removesuffix("\n...")


def serialize_yaml(data: Any, **options: Any) -> str:
    """As Salt's `yaml` serializer: no final newline. `options` are PyYAML's."""
    return _dump(data, _Dumper, options)


def print_yaml(data: Any, **options: Any) -> str:
    """As Salt's `yaml` filter."""
    return _dump(data, _OrderKeepingDumper, {"allow_unicode": True, **options})


def serialize_json(data: Any, **options: Any) -> str:
    return json.dumps(data, **{"ensure_ascii": False, "default": plain, **options})
