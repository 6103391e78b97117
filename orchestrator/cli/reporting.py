"""The options for output, and the reports that they choose."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from orchestrator.cli.hosts import Hosts
from orchestrator.cli.parsing import Parser
from orchestrator.events import Sink


def add_output_options(parser: Parser) -> None:
    """For every command."""
    add = parser.add_argument_group("output").add_argument
    add("--out", choices=("text", "json", "jsonl"), default="text", help="default: text")
    add("--color", choices=("auto", "always", "never"), default="auto", help="auto: at a terminal, unless NO_COLOR")
    add("--show-secrets", action="store_true", help="do not mask secrets")


def add_report_options(parser: Parser) -> None:
    """For commands that visit hosts."""
    add = parser.add_argument_group("reports").add_argument
    add("--show-unchanged", action="store_true", help="also list the states that changed nothing")
    add("--diff-odd", action="store_true", help="show the odd hosts out as a diff against the majority")
    add("--stream", action="store_true", help="print commands' lines as they come")
    add("--no-progress", action="store_true", help="no live progress at a terminal")
    add("--cron", action="store_true", help="silent if every host is ok; else a short plain report")
    add("--detailed-exit-codes", action="store_true", help="exit 3 if something changed, or would")


def narrowed(arguments: Namespace, verb: str, hosts: Hosts) -> Hosts:
    """The hosts that are left once past runs have had their say."""
    return hosts


@contextmanager
def reports(arguments: Namespace) -> Iterator[Sink]:
    """One sink that feeds every report that the options ask for."""
    from orchestrator.report.reporter import Choices, Reporter

    reporter = Reporter(Choices.among(vars(arguments)))
    try:
        yield reporter
    finally:
        reporter.close()
