"""JSON Schemas of the inventory, orch.yml and the report."""

import argparse
from collections.abc import Iterable
from typing import Any, get_args

from orchestrator.cli.commands import COMMANDS
from orchestrator.cli.parsing import Parser
from orchestrator.events import Status
from orchestrator.inventory.settings import KEYS
from orchestrator.report.shapes import FORMAT
from thin_runtime.common.binding import as_list

Schema = dict[str, Any]

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_SCALAR = ["string", "number"]


def _ref(*path: str) -> Schema:
    return {"$ref": "/".join(["#/$defs", *path])}


def _typed(types: str | list[str], description: str, **more: Any) -> Schema:
    return {"type": types, "description": description, **more}


def _closed(properties: Schema, **more: Any) -> Schema:
    return {"type": ["object", "null"], "properties": properties, "additionalProperties": False, **more}


def _any_of(schemas: Iterable[Schema]) -> Schema:
    distinct = list({repr(schema): schema for schema in schemas}.values())
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


def inventory_schema() -> Schema:
    settings = {key: _typed([*as_list(types), "null"], words) for key, (_, types, words) in KEYS.items()}
    settings["become_method"]["enum"] = ["sudo", "doas", "su", None]
    settings["port"].update(minimum=1, maximum=65535, pattern="^[0-9]+$")
    shared = {key: _ref("settings", "properties", key) for key in settings}
    members = _typed(["array", "string", "null"], "Names of hosts, or ranges such as `web[01-03]`.")
    by_name = {"type": ["object", "null"], "additionalProperties": _ref("host")}
    return {
        "$schema": _DIALECT,
        "title": "An orch inventory, in its own form",
        **_closed(
            {
                "defaults": {**_ref("settings"), "description": "Settings for every host."},
                "groups": _typed(["object", "null"], "Settings by group.", additionalProperties=_ref("group")),
                "hosts": {
                    "description": "Settings by host. A name may be a range, such as `web[01-03]`.",
                    "anyOf": [by_name, {"type": "array", "items": {"anyOf": [{"type": _SCALAR}, by_name]}}],
                },
            }
        ),
        "$defs": {
            "settings": _closed(settings),
            "host": {"anyOf": [_ref("settings"), _typed("string", "The address, as `[USER@]HOST[:PORT]`.")]},
            "group": {"anyOf": [_closed({**shared, "hosts": members}), {"type": "array", "items": {"type": _SCALAR}}]},
        },
    }


_FORMS: dict[str, Schema] = {
    "switch": {"type": ["boolean", "null"]},
    "count": {"type": ["boolean", "integer", "null"]},
    "word": {"type": [*_SCALAR, "null"]},
    "words": {"type": [*_SCALAR, "array", "null"], "items": {"type": _SCALAR}},
    "pairs": {"type": ["string", "array", "object", "null"]},
}


def _option(action: argparse.Action) -> Schema:
    """Null leaves an option at its default."""
    repeats = isinstance(action, argparse._AppendAction)
    if action.nargs == 0:
        return _ref("count" if isinstance(action, argparse._CountAction) else "switch")
    if action.choices and not repeats:
        return {"enum": [*action.choices, None]}
    if "=" in str(action.metavar):
        return _ref("pairs")
    return _ref("word" if action.type is not None and not repeats else "words")


def config_schema(parsers: list[Parser]) -> Schema:
    """Only the spelling with `-` is in it, though orch also reads `_`."""
    actions: dict[str, list[argparse.Action]] = {}
    for parser in parsers:
        for name, action in parser.options.items() if not parser.reader else ():
            if name not in ("help", "no-config"):
                actions.setdefault(name, []).append(action)
    options = {
        name: {**_any_of(map(_option, each)), "description": help_of(each[0])} for name, each in sorted(actions.items())
    }
    commands = {parser.prog.split()[1] for parser in parsers if not parser.reader}
    sections = {
        name: {**_ref("section"), "description": f"Only for `orch {name}`: {job}."}
        for name, job in COMMANDS.items()
        if name in commands
    }
    assert not sections.keys() & options.keys(), "an option has the name of a command"
    only_options = {**_ref("options"), "unevaluatedProperties": False}
    return {
        "$schema": _DIALECT,
        "title": "orch.yml",
        **only_options,
        "properties": sections,
        "$defs": {"options": {"type": ["object", "null"], "properties": options}, "section": only_options, **_FORMS},
    }


def help_of(action: argparse.Action) -> str:
    return "" if action.help in (None, argparse.SUPPRESS) else str(action.help) % vars(action)


def report_schema() -> Schema:
    """Objects are open: a later version may add fields without a new `format`."""
    state = {
        "id": _typed("string", "The ID in the SLS file."),
        "sls": _typed("string", "The SLS that declares it."),
        "function": _typed("string", "Such as `pkg.installed`."),
        "name": _typed("string", "The state's `name`."),
        "result": _typed(["boolean", "null"], "Null means that it would change."),
        "changes": _typed("object", "What changed, or would, in Salt's shapes."),
        "comment": _typed("string", "What happened, in words."),
        "duration_ms": _typed("number", "How long it took."),
    }
    host = {
        "status": {"enum": list(get_args(Status)), "description": "How the host ended."},
        "error": _typed(["string", "null"], "Why it ended badly, in words."),
        "states": _typed("array", "Of `apply`, in the order that they ran.", items=_ref("state")),
        "stdout": _typed(["string", "null"], "Of `run`. Null if the history did not keep it."),
        "stderr": _typed(["string", "null"], "Of `run`. Null if the history did not keep it."),
        "retcode": _typed(["integer", "null"], "Of `run`. Null if the command was cut off."),
        "return": {"description": "Of `call` and `show`."},
        "warnings": _typed("array", "What did not stop the host.", items={"type": "string"}),
    }
    noop = _typed("boolean", "Present if the state only ever reports.")
    return {
        "$schema": _DIALECT,
        "title": "orch's JSON report",
        "type": "object",
        "required": ["format", "run", "exit_code", "hosts"],
        "properties": {
            "format": {"const": FORMAT, "description": "It grows only if a field goes, or changes its meaning."},
            "run": _typed("string", "The run's ID, as `orch runs show` takes it."),
            "command": _typed("string", "Such as `apply`."),
            "subject": _typed("string", "What the command was given, such as the SLS names."),
            "dry": _typed("boolean", "Whether this was a dry run."),
            "started_at": _typed("number", "Seconds since 1970, UTC."),
            "duration_ms": _typed("number", "How long the run took."),
            "exit_code": _typed("integer", "That of the command."),
            "hosts": _typed("object", "Every targeted host, by name.", additionalProperties=_ref("host")),
        },
        "$defs": {
            "host": {"type": "object", "required": ["status", "error"], "properties": host},
            "state": {"type": "object", "required": list(state), "properties": {**state, "noop": noop}},
        },
    }
