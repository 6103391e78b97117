"""The reference pages of the commands and of the inventory's settings."""

import argparse
from collections.abc import Iterator, Sequence

from orchestrator.cli.parsing import Parser
from orchestrator.inventory.settings import KEYS
from thin_runtime.common.binding import as_list
from tools.markdown import code, page, prose, table
from tools.schemas import help_of

Rows = tuple[tuple[str, str], ...]

_HEADS = ("argument", "meaning")
_OF_EVERY_COMMAND = ("help", "no_config")


def _row(action: argparse.Action) -> tuple[str, str]:
    value = str(action.metavar or ("|".join(map(str, action.choices)) if action.choices else action.dest.upper()))
    if action.option_strings:
        written = ", ".join(action.option_strings) + f" {value}" * (action.nargs != 0)
    else:
        written = value + "..." * (action.nargs in ("*", "+", argparse.REMAINDER))
    repeats = "may be repeated" * isinstance(action, argparse._AppendAction)
    return f"`{written}`", prose("; ".join(filter(None, [help_of(action), repeats])))


def _groups(parser: Parser) -> Iterator[tuple[str, Rows]]:
    for group in parser._action_groups:
        actions = [each for each in group._group_actions if each.dest not in _OF_EVERY_COMMAND]
        if rows := tuple(_row(each) for each in actions if each.help != argparse.SUPPRESS):
            is_named = group not in (parser._positionals, parser._optionals)
            yield str(group.title) if is_named else "", rows


def _shared(parsers: Sequence[Parser]) -> dict[str, Rows]:
    """For each title, the form of its group that most commands have, if several do."""
    groups = [group for parser in parsers for group in _groups(parser) if group[0]]
    shared: dict[str, Rows] = {}
    for title, rows in sorted(dict.fromkeys(groups), key=groups.count, reverse=True):
        if groups.count((title, rows)) > 1:
            shared.setdefault(title, rows)
    return shared


def _command(parser: Parser, shared: dict[str, Rows]) -> Iterator[str]:
    yield f"## {parser.prog}"
    yield f"{str(parser.description)[0].upper()}{str(parser.description)[1:]}."
    if parser.reader:
        yield "Its options are in [moving from salt-ssh](../salt-ssh.md)."
        return
    own: list[tuple[str, str]] = []
    links = []
    for title, rows in _groups(parser):
        common = shared[title] if title in shared and set(shared[title]) <= set(rows) else ()
        links += [f"[{title}](#options-{title.replace(' ', '-').replace(',', '')})"] * bool(common)
        own += [row for row in rows if row not in common]
    yield table(_HEADS, own)
    yield f"Shared options: {', '.join(links)}." if links else ""
    if parser.epilog:
        lines = parser.epilog.removeprefix("examples:\n").split("\n")
        yield "\n".join(["```text", *(line.removeprefix("  ") for line in lines), "```"])


def commands_page(parsers: Sequence[Parser]) -> str:
    shared = _shared([parser for parser in parsers if not parser.reader])
    parts = [
        "Every command takes `--help`. `orch.yml` in the working folder may hold any option, by its long name, for "
        "all commands or in a section named after one; `--no-config` passes it over, and `orch schema config` prints "
        "its JSON Schema. See also [the exit codes](../exit-codes.md).",
        *(part for parser in parsers for part in _command(parser, shared)),
        *(part for title, rows in shared.items() for part in (f"## Options: {title}", table(_HEADS, rows))),
    ]
    return page("Commands", parts)


def inventory_page() -> str:
    rows = ((f"`{key}`", code(as_list(types)), words) for key, (_, types, words) in KEYS.items())
    introduction = (
        "What a host, a group or `defaults` may set in [an inventory](../inventories.md), and a host in a roster. "
        "`orch schema inventory` prints the JSON Schema."
    )
    return page("Inventory settings", [introduction, table(("key", "type", "meaning"), rows)])
