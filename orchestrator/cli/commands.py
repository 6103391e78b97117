"""The commands. Each is a module of this package, imported only when it is chosen, so that `--help` is quick.

A module has `configure(parser)` and `main(arguments) -> int`. A command with verbs of its own, such as
`bundle`, is instead a package with `VERBS`, which names such a module for each and says what it does.
"""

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
    "schema": "print the JSON Schema of the inventory, orch.yml or the report",
    "completion": "print a completion script for bash, zsh or fish",
}


def module_name(*names: str) -> str:
    return ".".join(["orchestrator.cli", *names]).replace("-", "_")
