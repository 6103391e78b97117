"""`orch show`."""

from argparse import Namespace

from orchestrator.cli.execute import add_fleet_options, execute
from orchestrator.cli.parsing import Parser
from orchestrator.cli.trees import add_selection_options, add_tree_options, selection_from, tree_from
from orchestrator.run.listing import ListingJob
from orchestrator.run.show import ShowJob

_EXAMPLES = """examples:
  orch show hosts -i hosts -t 'web* and not web1'
  orch show pillar -i hosts -t web1
  orch show graph -i hosts -t web1 nginx --format dot | dot -Tsvg > nginx.svg"""


def configure(parser: Parser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("what", choices=("hosts", "grains", "pillar", "top", "high", "low", "graph"))
    parser.add_argument("--format", choices=("tree", "dot", "mermaid"), default="tree", help="of the graph")
    add_selection_options(parser)
    add_tree_options(parser)
    add_fleet_options(parser)


def main(arguments: Namespace) -> int:
    if arguments.what == "hosts":
        return execute(arguments, ListingJob())
    tree = tree_from(arguments, needs_states=arguments.what not in ("grains", "pillar"))
    return execute(arguments, ShowJob(arguments.what, tree, selection_from(arguments), arguments.format))
