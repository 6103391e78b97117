"""The options for output, and the reports that they choose."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from orchestrator.cli.hosts import Hosts
from orchestrator.cli.parsing import Parser
from orchestrator.events import Sink


def add_output_options(parser: Parser) -> None:
    """For every command."""
    group = parser.add_argument_group("output")
    group.add_argument("--out", choices=("text", "json", "jsonl"), default="text", help="default: text")
    group.add_argument("--show-secrets", action="store_true", help="do not mask secrets")


def add_report_options(parser: Parser) -> None:
    """For commands that visit hosts."""
    group = parser.add_argument_group("reports")
    group.add_argument("--stream", action="store_true", help="print commands' lines as they come")
    group.add_argument("--cron", action="store_true", help="silent if every host is ok; else a short plain report")
    group.add_argument("--detailed-exit-codes", action="store_true", help="exit 3 if something changed, or would")


def narrowed(arguments: Namespace, verb: str, hosts: Hosts) -> Hosts:
    """The hosts that are left once past runs have had their say."""
    return hosts


@contextmanager
def reports(arguments: Namespace) -> Iterator[Sink]:
    """One sink that feeds every report that the options ask for."""
    if arguments.out == "text":
        from orchestrator.report.text import TextReport

        yield TextReport(sys.stdout)
    else:
        from orchestrator.report.json_report import JsonReport

        yield JsonReport(sys.stdout)
