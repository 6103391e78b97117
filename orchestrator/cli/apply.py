"""`orch apply`."""

from argparse import Namespace
from dataclasses import replace

from orchestrator.cli.execute import add_fleet_options, execute
from orchestrator.cli.parsing import Parser
from orchestrator.cli.rollout import seconds
from orchestrator.cli.trees import add_selection_options, add_tree_options, selection_from, tree_from
from orchestrator.fileserver.spec import TreeSpec
from orchestrator.run.apply import ApplyJob

_EXAMPLES = """examples:
  orch apply -i hosts --test            what the top file would change
  orch apply -i hosts -t 'web*' nginx   one SLS on some hosts
  orch apply -i hosts --batch 1,25% --health 'curl -fs localhost/up'
  orch apply -i hosts --cron --splay 300"""


def add_apply_options(parser: Parser) -> None:
    add = parser.add_argument_group("applying").add_argument
    add("--test", action="store_true", help="a dry run: change nothing, and report what would change")
    add("--wait-lock", type=seconds, default=0, metavar="SECONDS", help="wait this long for another apply to end")
    add("--state-timeout", type=seconds, metavar="SECONDS", help="limit for each state")
    add("--failhard", action="store_true", help="end a host's run at its first failure")
    add("--no-aggregate", action="store_true", help="never merge package states into one transaction")


def apply_job(arguments: Namespace, tree: TreeSpec) -> ApplyJob:
    options = dict(tree.options)
    if arguments.state_timeout:
        options["state_timeout"] = arguments.state_timeout
    if arguments.failhard:
        options["failhard"] = True
    if arguments.no_aggregate:
        options["state_aggregate"] = False
    return ApplyJob(replace(tree, options=options), selection_from(arguments), arguments.test, arguments.wait_lock)


def configure(parser: Parser) -> None:
    parser.epilog = _EXAMPLES
    add_selection_options(parser)
    add_apply_options(parser)
    add_tree_options(parser)
    add_fleet_options(parser)


def main(arguments: Namespace) -> int:
    return execute(arguments, apply_job(arguments, tree_from(arguments)))
