"""`orch check`."""

from argparse import Namespace

from orchestrator.cli.parsing import Parser
from orchestrator.cli.reporting import add_output_options
from orchestrator.cli.trees import add_selection_options, add_tree_options, selection_from, tree_from
from orchestrator.compiler.compile import low_state
from orchestrator.fileserver.site import Site
from orchestrator.inventory.target import Target
from orchestrator.run.offline import OfflineHost, offline
from orchestrator.run.samples import sample_grains


def configure(parser: Parser) -> None:
    add_selection_options(parser)
    add_tree_options(parser)
    add = parser.add_argument_group("hosts, none of which is contacted").add_argument
    add("--platform", action="append", metavar="NAME", help="sample grains, such as debian-12 or rocky-9/arm64")
    add_output_options(parser)


def main(arguments: Namespace) -> int:
    site, selection = Site(tree_from(arguments)), selection_from(arguments)
    for platform in arguments.platform or ["debian-12"]:
        host = OfflineHost(site, Target(platform, platform), sample_grains(platform))
        offline(lambda host=host: low_state(host.open(), selection))  # type: ignore[misc]
    return 0
