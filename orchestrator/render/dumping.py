"""Data as YAML and JSON text, laid out as Salt lays it out."""

import pickle
from collections import OrderedDict
from hashlib import sha256
from io import BytesIO
from typing import Any

import yaml

from orchestrator.render.plain import plain
from thin_runtime.providers.serializers import dump_json

UNLIMITED_WIDTH = 2**31 - 1

_WIDEST_INDENT = 1000
_MOST_KEPT, _LONGEST_KEPT = 2048, 32 << 10
_texts: dict[bytes | None, str] = {}


class _Dumper(yaml.CSafeDumper):
    """Sorts the keys of every mapping."""


class _OrderKeepingDumper(_Dumper):
    """Leaves the keys of an OrderedDict in their order."""


_Dumper.add_multi_representer(dict, lambda dumper, data: dumper.represent_dict(data))
_Dumper.add_multi_representer(object, lambda dumper, data: dumper.represent_data(plain(data)))
_OrderKeepingDumper.add_multi_representer(OrderedDict, lambda dumper, data: dumper.represent_dict(list(data.items())))


class _Fingerprinter(pickle.Pickler):
    """The quickest exact key for nested data, with its types and order. What it writes is never loaded."""

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, str):
            return str, (str.__str__(obj),)
        if isinstance(obj, type | OrderedDict):
            return NotImplemented
        raise pickle.PicklingError


def _fingerprint(*values: Any) -> bytes | None:
    buffer = BytesIO()
    try:
        _Fingerprinter(buffer).dump(values)
    except pickle.PicklingError:
        return None
    return sha256(buffer.getbuffer()).digest()


def _dump(data: Any, dumper: type[_Dumper], options: dict[str, Any]) -> str:
    """Formulas dump the same settings hundreds of times for each host, so the texts are kept."""
    key = _fingerprint(data, dumper, options)
    if key in _texts:
        return _texts[key]
    options = {"default_flow_style": None, **options}
    text: str = yaml.dump(data, Dumper=dumper, **options).removesuffix("\n").removesuffix("\n...")
    if key is not None and len(text) <= _LONGEST_KEPT:
        if len(_texts) >= _MOST_KEPT:
            _texts.clear()
        _texts[key] = text
    return text


def serialize_yaml(data: Any, **options: Any) -> str:
    """As Salt's `yaml` serializer: no final newline. `options` are PyYAML's."""
    return _dump(data, _Dumper, options)


def print_yaml(data: Any, **options: Any) -> str:
    """As Salt's `yaml` filter."""
    return _dump(data, _OrderKeepingDumper, {"allow_unicode": True, **options})


def serialize_json(data: Any, **options: Any) -> str:
    if isinstance(options.get("indent"), int) and options["indent"] > _WIDEST_INDENT:
        raise ValueError(f"an indent cannot be wider than {_WIDEST_INDENT}")
    return dump_json(plain(data), **options)  # the copy is also what the limits see: no timer stops the encoder
