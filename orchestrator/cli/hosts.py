"""The options that choose hosts."""

from argparse import Namespace
from dataclasses import dataclass, replace

from orchestrator.cli.pairs import salt_options
from orchestrator.cli.parsing import Parser
from orchestrator.errors import UsageError
from orchestrator.inventory.load import load_inventory
from orchestrator.inventory.select import select
from orchestrator.inventory.settings import Settings, setting
from orchestrator.inventory.target import LOCAL, Target


@dataclass(frozen=True, slots=True)
class Hosts:
    inventory: tuple[Target, ...]
    chosen: tuple[Target, ...]


def add_host_options(parser: Parser) -> None:
    add = parser.add_argument_group("hosts").add_argument
    add("-i", "--inventory", action="append", metavar="FILE", help="a file, folder or program; names if it has a comma")
    add("-t", "--target", metavar="EXPRESSION", help="a name, glob, group, list or compound expression (all)")
    add("--local", action="store_true", help="this machine, without SSH")
    add("-u", "--user", help="the user to log in as")
    add("--sudo", action="store_true", help="become root")
    add("--python", metavar="PATH", help="the hosts' Python")
    add("--state-dir", metavar="DIR", help="where hosts keep their lock, hold and owed triggers")


def _inventory(arguments: Namespace) -> tuple[Target, ...]:
    typed = [name for name in ("local", "inventory") if getattr(arguments, name) and name not in arguments.configured]
    source = typed or [name for name in ("local", "inventory") if getattr(arguments, name)]
    if len(source) != 1:
        raise UsageError("name the hosts with either -i or --local")
    return (LOCAL,) if source == ["local"] else load_inventory(*arguments.inventory)


def hosts_from(arguments: Namespace, inventory: tuple[Target, ...] | None = None) -> Hosts:
    """The command line wins over the inventory, and the inventory over orch.yml."""
    given: Settings = {}
    for key in ("user", "sudo", "python", "state_dir"):
        try:
            given.update(setting(key, getattr(arguments, key) or None))
        except ValueError as error:
            raise UsageError(f"--{key.replace('_', '-')}: {error}") from None

    def adjusted(target: Target) -> Target:
        own = {key for key in arguments.configured & given.keys() if getattr(target, key)}
        return replace(target, **{key: value for key, value in given.items() if key not in own})

    inventory = inventory or _inventory(arguments)
    inventory = tuple(map(adjusted, inventory)) if given else inventory
    return Hosts(inventory, select(inventory, arguments.target, nodegroups=salt_options(arguments).get("nodegroups")))
