"""`orch orchestrate`."""

import asyncio
from argparse import Namespace

from orchestrator.cli import apply
from orchestrator.cli.execute import settings_from, until_done
from orchestrator.cli.hosts import hosts_from
from orchestrator.cli.parsing import Parser
from orchestrator.cli.reporting import reports
from orchestrator.cli.trees import tree_from
from orchestrator.errors import UsageError
from orchestrator.orchestrate.orchestration import Orchestration

_EXAMPLES = """examples:
  orch orchestrate -i hosts release --set version=1.4.2
  orch orchestrate -i hosts release --test"""


def configure(parser: Parser) -> None:
    apply.configure(parser)
    parser.epilog = _EXAMPLES
    parser.positionals[0].help = "a file of salt.state and salt.function steps"


def main(arguments: Namespace) -> int:
    if not arguments.sls:
        raise UsageError("name the SLS that holds the steps")
    if getattr(arguments, "retry_failed", False):
        raise UsageError("--retry-failed does not go with orchestrate: steps depend on each other's hosts")
    base = apply.apply_job(arguments, tree_from(arguments))
    hosts, settings = settings_from(arguments, hosts_from(arguments))
    with reports(arguments) as emit:
        return asyncio.run(until_done(Orchestration(base, hosts.chosen, settings, emit, hosts.inventory)))
