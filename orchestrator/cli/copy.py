"""`orch copy`."""

import os
import stat
from argparse import Namespace

from orchestrator.cli.execute import add_fleet_options, execute
from orchestrator.cli.parsing import Parser
from orchestrator.errors import UsageError
from orchestrator.run.transfer.copy import CopyJob

_EXAMPLES = """examples:
  orch copy -i hosts --sudo motd /etc/motd
  orch copy -i hosts app.tar.gz /srv/releases/      into that folder, which is made if need be
  orch copy -i hosts site /srv/site                 the folder site becomes /srv/site
  orch copy -i hosts build/. /srv/site              what build holds goes into /srv/site

Each file arrives whole or not at all. One that is replaced keeps its owner and mode."""


def configure(parser: Parser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("source", metavar="SOURCE", help="a file or folder on this machine")
    parser.add_argument("destination", metavar="DEST", help="its path on each host, or a folder to put it in")
    add_fleet_options(parser)


def main(arguments: Namespace) -> int:
    try:
        mode = os.stat(arguments.source).st_mode
    except OSError as error:
        raise UsageError(f"{arguments.source}: {error.strerror}") from None
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
        raise UsageError(f"{arguments.source} is not a file or folder")
    if not arguments.destination:
        raise UsageError("the destination is empty")
    return execute(arguments, CopyJob(arguments.source, arguments.destination))
