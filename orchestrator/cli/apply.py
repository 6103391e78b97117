"""`orch apply`."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

from orchestrator.cli.execute import add_fleet_options, execute
from orchestrator.cli.parsing import Parser
from orchestrator.cli.rollout import seconds
from orchestrator.cli.trees import add_selection_options, add_tree_options, selection_from, tree_from
from orchestrator.errors import UsageError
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
    waiting = "wait for another apply to end (an hour, unless SECONDS is given)"
    add("--wait-lock", type=seconds, nargs="?", const=3600, default=0, metavar="SECONDS", help=waiting)
    add("--state-timeout", type=seconds, metavar="SECONDS", help="limit for each state")
    add("--failhard", action="store_true", help="end a host's run at its first failure")
    add("--no-aggregate", action="store_true", help="never merge package states into one transaction")
    group = parser.add_argument_group("downloads")
    fetching = "who downloads: each host, or the controller, once for all"
    group.add_argument("--fetch-on", choices=("host", "controller"), default="host", help=fetching)
    add_supply_options(group)


def add_supply_options(group: Any) -> None:
    """For when the controller downloads."""
    add = group.add_argument
    add(
        "--site-provides",
        action="append",
        metavar="PATTERN",
        help="what hosts reach: a URL, server, pkg:NAME, pip:NAME",
    )
    add("--repo", action="append", metavar="SOURCE", help="in place of the platform's: `deb ...`, or `URL [KEY_URL]`")


def apply_job(arguments: Namespace, tree: TreeSpec) -> ApplyJob:
    if tree.depot is not None and arguments.scheduler:
        raise UsageError("--scheduler: a cluster's workers cannot serve downloads that lie on this controller")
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
    tree = tree_from(arguments)
    if arguments.fetch_on == "host":
        return execute(arguments, apply_job(arguments, tree))
    from orchestrator.downloads.fetcher import Fetcher
    from orchestrator.scratch import scratch_folder

    with scratch_folder() as folder:
        fetcher = Fetcher(folder, tuple(arguments.site_provides or ()), tuple(arguments.repo or ()))
        return execute(arguments, apply_job(arguments, replace(tree, depot=fetcher)))
