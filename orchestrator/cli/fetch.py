"""`orch fetch`."""

import os
from argparse import Namespace

from orchestrator.cli.execute import add_fleet_options, execute
from orchestrator.cli.parsing import Parser
from orchestrator.cli.sizes import size
from orchestrator.errors import UsageError
from orchestrator.run.transfer.fetch import MOST_BYTES, FetchJob

_EXAMPLES = """examples:
  orch fetch -i hosts /etc/os-release facts         gives facts/HOST/os-release
  orch fetch -i hosts --sudo /var/log/nginx logs    gives logs/HOST/nginx/...

Each file arrives whole or not at all, and nothing is written outside DIR/HOST/."""


def configure(parser: Parser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("source", metavar="SOURCE", help="a file or folder on each host")
    parser.add_argument("folder", metavar="DIR", help="a folder on this machine, which gets one for each host")
    parser.add_argument("--max-size", type=size, default=MOST_BYTES, metavar="SIZE", help="limit for each host (16G)")
    add_fleet_options(parser)


def main(arguments: Namespace) -> int:
    if not arguments.source or not arguments.folder:
        raise UsageError("SOURCE and DIR cannot be empty")
    if os.path.exists(arguments.folder) and not os.path.isdir(arguments.folder):
        raise UsageError(f"{arguments.folder} is not a folder")
    return execute(arguments, FetchJob(arguments.source, arguments.folder, arguments.max_size))
