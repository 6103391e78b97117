"""The `orch` command. Only the chosen command's module is imported, so that `--help` is quick."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from orchestrator import __version__

# Each is a module of this package with `configure(parser)` and `main(arguments) -> int`.
COMMANDS = {
    "run": "run a shell command on each host",
    "shell": "run commands at a prompt, with the connections kept open",
    "copy": "copy a file or folder to each host",
    "fetch": "fetch a file or folder from each host",
    "call": "call one execution function, by its Salt name",
    "apply": "apply states",
    "show": "show hosts, grains, pillar or compiled states",
    "check": "find mistakes in a tree without connecting to a host",
    "orchestrate": "run steps across hosts, in order",
    "hold": "keep applies off hosts, or let them in again",
    "debts": "list or clear the triggers that hosts are owed",
    "runs": "list, show and compare past runs",
    "bundle": "make and apply one signed file for an air-gapped site",
    "salt-ssh": "salt-ssh's own command line",
    "init": "write a small working project",
    "completion": "print a completion script for bash, zsh or fish",
}


def _overview() -> argparse.ArgumentParser:
    rows = "".join(f"  {name:12} {job}\n" for name, job in COMMANDS.items())
    parser = argparse.ArgumentParser("orch", epilog=f"commands:\n{rows}", formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--version", action="version", version=f"orch {__version__}")
    return parser


def main(words: Sequence[str]) -> int:
    if not words or words[0] not in COMMANDS:
        _overview().parse_known_args(words)
        print("orch: name a command; `orch --help` lists them", file=sys.stderr)
        return 64
    from orchestrator.cli.parsing import Parser
    from orchestrator.errors import UsageError
    from orchestrator.report import exit_codes

    command = import_module(f"orchestrator.cli.{words[0].replace('-', '_')}")
    parser = Parser(f"orch {words[0]}", COMMANDS[words[0]])
    command.configure(parser)
    try:
        code: int = command.main(parser.read(words[1:]))
    except UsageError as error:
        print(f"orch: {error}", file=sys.stderr)
        return exit_codes.USAGE
    return code


def run() -> None:
    sys.exit(main(sys.argv[1:]))
