"""Data as the text of a configuration file, and back, as Salt's serializers write and read it."""

from thin_runtime.common.errors import HostError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator

_TOML_BARE = frozenset("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-")


def dump_json(data: "Any", **options: "Any") -> str:
    import json

    return json.dumps(data, **{"ensure_ascii": False, **options})


def load_json(text: str, **options: "Any") -> "Any":
    import json

    return json.loads(text, **options)


def dump_configparser(data: "Any", **options: "Any") -> str:
    from configparser import ConfigParser
    from io import StringIO

    if not isinstance(data, dict) or not all(isinstance(body, dict) for body in data.values()):
        raise HostError("configparser takes a mapping of sections, each a mapping")
    parser, text = ConfigParser(**options), StringIO()
    parser.read_dict({name: {key: str(value) for key, value in body.items()} for name, body in data.items()})
    parser.write(text)
    return text.getvalue()


def load_configparser(text: str, **options: "Any") -> "Any":
    from configparser import ConfigParser

    parser = ConfigParser(**options)
    parser.read_string(text)
    return {name: dict(parser.items(name)) for name in parser.sections()}


def dump_toml(data: "Any") -> str:
    if not isinstance(data, dict):
        raise HostError("TOML takes a mapping")
    return "".join(_toml_table(data, "")).lstrip("\n")


def _toml_table(table: "dict[Any, Any]", prefix: str) -> "Iterator[str]":
    """Plain values come before tables. TOML has no null, so a key with none is left out."""
    nested = []
    for key, value in table.items():
        name = _toml_key(key)
        if isinstance(value, dict):
            nested.append((f"[{prefix}{name}]", name, value))
        elif isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            nested += [(f"[[{prefix}{name}]]", name, item) for item in value]
        elif value is not None:
            yield f"{name} = {_toml_value(value)}\n"
    for header, name, inner in nested:
        yield f"\n{header}\n"
        yield from _toml_table(inner, f"{prefix}{name}.")


def _toml_key(key: "Any") -> str:
    return str(key) if str(key) and _TOML_BARE.issuperset(str(key)) else _toml_value(str(key))


def _toml_value(value: "Any") -> str:
    if isinstance(value, (str, bool)):
        return dump_json(value).replace("\x7f", "\\u007f")
    if isinstance(value, (int, float)):
        return repr(value)
    if isinstance(value, (list, tuple)):
        return f"[{', '.join(map(_toml_value, value))}]"
    if isinstance(value, dict):
        pairs = (f"{_toml_key(key)} = {_toml_value(item)}" for key, item in value.items() if item is not None)
        return f"{{{', '.join(pairs)}}}"
    if hasattr(value, "isoformat"):  # a date from a file that is being merged
        return str(value.isoformat())
    raise HostError(f"TOML cannot hold {value!r}")


def load_toml(text: str) -> "Any":
    for module in ("tomllib", "tomli"):
        try:
            return __import__(module).loads(text)
        except ImportError:
            continue
    raise HostError("reading TOML needs Python 3.11 on the host, or the module tomli")
