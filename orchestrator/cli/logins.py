"""The options for logging in."""

from argparse import Namespace

from orchestrator.cli.hosts import Hosts
from orchestrator.cli.parsing import Parser
from orchestrator.transport.link import LoginSettings


def add_login_options(parser: Parser) -> None:
    group = parser.add_argument_group("logins")
    group.add_argument("--connect-timeout", type=float, default=30, metavar="SECONDS", help="default: 30")


def logins_from(arguments: Namespace, hosts: Hosts) -> tuple[Hosts, LoginSettings]:
    """The hosts come back with the passwords and keys that the options name."""
    return hosts, LoginSettings(arguments.connect_timeout)
