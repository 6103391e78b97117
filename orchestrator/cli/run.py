"""`orch run`."""

import shlex
from argparse import REMAINDER, Namespace

from orchestrator.cli.execute import add_fleet_options, execute
from orchestrator.cli.parsing import Parser
from orchestrator.errors import UsageError
from orchestrator.run.command import CommandJob


def configure(parser: Parser) -> None:
    parser.add_argument("command", nargs=REMAINDER, metavar="COMMAND", help="one word goes to the shell as it is")
    add_fleet_options(parser)


def main(arguments: Namespace) -> int:
    words = arguments.command[1:] if arguments.command[:1] == ["--"] else arguments.command
    if not words:
        raise UsageError("name a command to run")
    return execute(arguments, CommandJob(words[0] if len(words) == 1 else shlex.join(words)))
