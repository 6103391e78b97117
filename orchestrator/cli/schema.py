"""`orch schema`."""

from argparse import Namespace

from orchestrator.cli.parsing import Parser
from orchestrator.cli.reporting import add_output_options
from orchestrator.data import SCHEMAS

_EXAMPLES = """examples:
  orch schema config > .orch/orch.schema.json
  orch schema report"""


def configure(parser: Parser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("of", choices=tuple(SCHEMAS), help="`config` is orch.yml")
    add_output_options(parser)


def main(arguments: Namespace) -> int:
    text = SCHEMAS[arguments.of].read_text("utf-8")
    print(text.replace("\n", "") if arguments.out == "jsonl" else text.rstrip())
    return 0
