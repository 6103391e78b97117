"""Every command's parser, for the things that are made from them: completion, the schema and the reference."""

from collections.abc import Iterator
from importlib import import_module

from orchestrator.cli.commands import COMMANDS, module_name
from orchestrator.cli.parsing import Parser


def all_parsers(names: tuple[str, ...] = (), choices: dict[str, str] = COMMANDS) -> Iterator[Parser]:
    for name, job in choices.items():
        command = import_module(module_name(*names, name))
        if hasattr(command, "VERBS"):
            yield from all_parsers((*names, name), command.VERBS)
        else:
            parser = Parser(" ".join(["orch", *names, name]), job)
            command.configure(parser)
            yield parser
