"""`orch hold`."""

from argparse import Namespace

from orchestrator.cli.execute import add_fleet_options, execute
from orchestrator.cli.parsing import Parser
from orchestrator.errors import UsageError
from orchestrator.run.upkeep import HoldJob

_EXAMPLES = """examples:
  orch hold -i hosts -t db1 'hand-tuned for the incident'
  orch hold -i hosts -t db1 --release"""


def configure(parser: Parser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("reason", nargs="*", metavar="REASON", help="shown to every apply that is kept off")
    parser.add_argument("--release", action="store_true", help="let applies in again")
    add_fleet_options(parser)


def main(arguments: Namespace) -> int:
    reason = " ".join(arguments.reason).strip()
    if bool(reason) == arguments.release:
        raise UsageError("give either a reason for the hold, or --release")
    return execute(arguments, HoldJob(reason or None))
