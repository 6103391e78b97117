"""`orch bundle verify`."""

from argparse import Namespace

from orchestrator.bundle.container import Bundle
from orchestrator.bundle.review import summary, summary_lines
from orchestrator.cli.bundle.common import add_trust_options, plain_errors, report, trust_from
from orchestrator.cli.parsing import Parser
from orchestrator.cli.reporting import add_output_options

_EXAMPLES = """It needs no private key, and exits 64 for a file that is cut, altered or not trusted.

example:
  orch bundle verify site.orch --trust allowed_signers"""


def configure(parser: Parser) -> None:
    parser.epilog = _EXAMPLES
    add_trust_options(parser)
    add_output_options(parser)


@plain_errors()
def main(arguments: Namespace) -> int:
    bundle = Bundle(arguments.file, trust_from(arguments))
    bundle.verify()
    report(
        arguments, {**summary(bundle), "verified": True}, [*summary_lines(bundle), "The bundle is whole and trusted."]
    )
    return 0
