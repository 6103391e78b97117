"""Filters that write and read YAML, JSON and XML."""

import json
import sys
from collections.abc import Callable
from functools import wraps
from io import StringIO
from typing import Any

import yaml
from jinja2 import StrictUndefined, Undefined, UndefinedError
from jinja2.environment import TemplateModule
from markupsafe import Markup

from orchestrator import yaml_io
from orchestrator.errors import TreeError
from orchestrator.render.dumping import print_yaml, serialize_json
from orchestrator.render.plain import plain
from orchestrator.render.positions import Joined, Rendered, Source
from thin_runtime.common.errors import HostError

_SAFE_IN_HTML = {ord(character): f"\\u{ord(character):04x}" for character in "<>&'"}


def passing_undefined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Data with an undefined part gives an undefined result, which a `default` after the filter can still replace."""

    @wraps(function)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except UndefinedError as error:
            return StrictUndefined(error.message)

    return guarded


def to_yaml(value: Any, flow_style: bool | None = True) -> Markup:
    return Markup(print_yaml(value, default_flow_style=flow_style).strip())


def to_json(value: Any, sort_keys: bool = True, indent: int | None = None) -> Markup:
    return Markup(serialize_json(value, sort_keys=sort_keys, indent=indent))


def tojson(value: Any, indent: int | None = None, **options: Any) -> str:
    return serialize_json(value, **{"ensure_ascii": True, "indent": indent, **options}).translate(_SAFE_IN_HTML)


def to_python(value: Any) -> Markup:
    from pprint import pformat

    plain(value)  # refuses what is undefined
    return Markup(pformat(value))


def to_xml(value: Any) -> Markup:
    from xml.dom.minidom import Document

    document = Document()

    def add(parent: Any, tag: str, content: Any) -> None:
        if isinstance(content, list):
            for item in content:
                add(parent, tag, item)
            return
        element = parent.appendChild(document.createElement(tag))
        if not isinstance(content, dict):
            element.appendChild(document.createTextNode(str(content)))
            return
        for key, item in content.items():
            if isinstance(item, dict | list):
                add(element, key, item)
            else:
                element.setAttribute(key, str(item))

    data = plain(value)
    if not isinstance(data, dict) or len(data) != 1:
        raise HostError("the `xml` filter needs a mapping with one key, the root element")
    add(document, *data.popitem())
    return Markup(document.toprettyxml(indent=" "))


def _quoted(text: Any, double: bool) -> str:
    stream = StringIO()
    emitter: Any = yaml.emitter.Emitter(stream, width=sys.maxsize)
    (emitter.write_double_quoted if double else emitter.write_single_quoted)(str(text))
    return stream.getvalue()


def yaml_encode(value: Any) -> str:
    value = plain(value)
    if isinstance(value, dict | list):
        raise HostError("`yaml_encode` takes a single value; use `yaml` or `json` for a list or mapping")
    return _quoted(value, True) if isinstance(value, str) else print_yaml(value)


def _bad_text(kind: str, value: Any, message: str, line: int | None) -> Exception:
    """An imported file or a block knows the lines that made it."""
    if isinstance(value, TemplateModule | Joined):
        pieces = value._body_stream if isinstance(value, TemplateModule) else [value]
        rendered = Rendered(Source("", ""), list(pieces))
        if rendered.places(line)[-1].line:
            return TreeError(rendered.problem(f"bad {kind}: {message}", line))
    where = f"line {line} of " if line else ""
    return HostError(f"bad {kind} in {where}the text for `load_{kind.lower()}`: {message}")


def load_text(value: Any) -> Any:
    return str(value) if isinstance(value, TemplateModule | Undefined) else value


def _text(value: Any) -> str:
    text = load_text(value)
    if not isinstance(text, str):
        raise HostError(f"only text can be loaded as YAML or JSON, and this is of type {type(value).__name__}")
    return str.__str__(text)


def load_yaml(value: Any) -> Any:
    try:
        return yaml_io.load(_text(value))
    except yaml_io.YamlError as error:
        raise _bad_text("YAML", value, error.message, error.line) from None


def load_json(value: Any) -> Any:
    try:
        return json.loads(_text(value))
    except json.JSONDecodeError as error:
        raise _bad_text("JSON", value, error.msg, error.lineno) from None


def dict_to_sls_yaml_params(value: dict[Any, Any], flow_style: bool = False) -> Markup:
    return to_yaml([{key: item} for key, item in value.items()], flow_style)


def json_query(data: Any, expr: str) -> Any:
    import jmespath

    return jmespath.search(expr, plain(data))


FILTERS: dict[str, Callable[..., Any]] = {
    "yaml": passing_undefined(to_yaml),
    "json": passing_undefined(to_json),
    "tojson": passing_undefined(tojson),
    "python": passing_undefined(to_python),
    "xml": passing_undefined(to_xml),
    "load_yaml": passing_undefined(load_yaml),
    "load_json": passing_undefined(load_json),
    "load_text": passing_undefined(load_text),
    "dict_to_sls_yaml_params": passing_undefined(dict_to_sls_yaml_params),
    "yaml_dquote": lambda text: _quoted(text, True),
    "yaml_squote": lambda text: _quoted(text, False),
    "yaml_encode": yaml_encode,
    "json_query": json_query,
}
