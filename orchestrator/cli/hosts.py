"""The options that choose hosts."""

from argparse import Namespace
from dataclasses import dataclass, replace

from orchestrator.cli.parsing import Parser
from orchestrator.errors import UsageError
from orchestrator.inventory.load import load_inventory
from orchestrator.inventory.select import select
from orchestrator.inventory.target import Target


@dataclass(frozen=True, slots=True)
class Hosts:
    inventory: tuple[Target, ...]
    chosen: tuple[Target, ...]


def add_host_options(parser: Parser) -> None:
    group = parser.add_argument_group("hosts")
    group.add_argument("-i", "--inventory", metavar="FILE", help="an inventory, or names if it holds a comma")
    group.add_argument("-t", "--target", metavar="EXPRESSION", help="a name, glob, group, list or compound expression")
    group.add_argument("--local", action="store_true", help="this machine, without SSH")
    group.add_argument("-u", "--user", help="the user to log in as")
    group.add_argument("--sudo", action="store_true", help="become root")
    group.add_argument("--python", metavar="PATH", help="the hosts' Python")
    group.add_argument("--state-dir", metavar="DIR", help="where hosts keep the lock and owed triggers")


def hosts_from(arguments: Namespace) -> Hosts:
    if not arguments.local and not arguments.inventory:
        raise UsageError("name the hosts with -i, or this machine with --local")
    inventory = (Target("local", "localhost", via=()),) if arguments.local else load_inventory(arguments.inventory)
    given = {key: getattr(arguments, key) for key in ("user", "sudo", "python", "state_dir") if getattr(arguments, key)}
    inventory = tuple(replace(target, **given) for target in inventory)
    return Hosts(inventory, select(inventory, arguments.target))
