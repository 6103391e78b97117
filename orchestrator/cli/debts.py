"""`orch debts`."""

from argparse import Namespace

from orchestrator.cli.execute import add_fleet_options, execute
from orchestrator.cli.parsing import Parser
from orchestrator.run.upkeep import DebtsJob

_EXAMPLES = """examples:
  orch debts -i hosts                   restarts and other reactions that a cut run left undone
  orch debts -i hosts -t web1 --clear   forget them, after restarting by hand"""


def configure(parser: Parser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("--clear", action="store_true", help="forget them, and list what was forgotten")
    add_fleet_options(parser)


def main(arguments: Namespace) -> int:
    return execute(arguments, DebtsJob(arguments.clear))
