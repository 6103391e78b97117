"""`orch.yml`: defaults for any option. A section named after a command holds those for that command alone."""

import argparse
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from orchestrator.cli.commands import COMMANDS
from orchestrator.cli.parsing import CONFIG, Parser
from orchestrator.inventory.source import Source, parse_yaml, read_text
from thin_runtime.common.binding import as_list, suggestion

_SCHEMA = Path(__file__).parent.parent / "data/orch.schema.json"  # it names every option without importing any
_PAIRS = "KEY=VALUE"  # the options whose pairs add up, those of the command line last


def read_with_config(parser: Parser, words: Sequence[str]) -> argparse.Namespace:
    source = parse_yaml(CONFIG, read_text(Path(CONFIG)))
    values = {}
    for path, action, value in _entries(source, parser):
        with source.at(*path):
            values[action] = _value(parser, action, value)
    for action in values:
        action.default, action.required = argparse.SUPPRESS, False
    arguments = parser.parse(words)
    arguments.configured = frozenset(action.dest for action in values if not hasattr(arguments, action.dest))
    for action, value in values.items():
        if action.dest in arguments.configured:
            setattr(arguments, action.dest, value)
        elif action.metavar == _PAIRS:
            setattr(arguments, action.dest, (value or []) + getattr(arguments, action.dest))
    return arguments


def _entries(source: Source, parser: Parser) -> Iterator[tuple[tuple[str, ...], argparse.Action, Any]]:
    data, command, options = source.mapping(source.data, (), "options"), parser.prog.split()[1], parser.options
    sections = {key for key, value in data.items() if key in COMMANDS and (value is None or isinstance(value, dict))}
    general = {key: value for key, value in data.items() if key not in sections}
    for section, entries in [((), general), ((command,), data[command] or {} if command in sections else {})]:
        for key, value in entries.items():
            name = str(key).replace("_", "-")
            if name not in options:
                _refuse_unknown(source, (*section, str(key)), name)
            elif value is not None:
                yield (*section, str(key)), options[name], value


def _refuse_unknown(source: Source, path: tuple[str, ...], name: str) -> None:
    known = json.loads(_SCHEMA.read_text())["$defs"]["options"]["properties"]
    if name not in known:
        raise source.error(path, f"there is no option `{path[-1]}`{suggestion(name, [*known, *COMMANDS])}")


def _value(parser: Parser, action: argparse.Action, value: Any) -> Any:
    """What the option would hold if it were typed. Raises ValueError."""
    held, name = (
        argparse.Namespace(**{action.dest: None if action.nargs != 0 else action.default}),
        action.option_strings[-1],
    )
    if action.nargs == 0:
        if not isinstance(value, int):
            raise ValueError(f"`{name[2:]}` must be true or false")
        for _ in range(value):
            action(parser, held, [], name)
        return getattr(held, action.dest)
    words = list(_words(action, value))
    if not isinstance(action, argparse._AppendAction):
        words = [",".join(words)]
    for word in words:
        try:
            read: Any = action.type(word) if callable(action.type) else word
        except (argparse.ArgumentTypeError, TypeError, ValueError) as error:
            raise ValueError(f"`{name[2:]}`: {error}") from None
        if action.choices and read not in action.choices:
            raise ValueError(f"`{name[2:]}` must be one of {', '.join(map(str, action.choices))}")
        action(parser, held, read, name)
    return getattr(held, action.dest)


def _words(action: argparse.Action, value: Any) -> Iterator[str]:
    if not isinstance(value, dict):
        yield from map(str, as_list(value))
    elif action.dest in ("set", "option"):
        yield from (f"{key}={json.dumps(item, ensure_ascii=False)}" for key, item in value.items())
    else:
        yield from (f"{key}={each}" for key, item in value.items() for each in as_list(item))
