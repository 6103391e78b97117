"""The options for output, and the reports that they choose."""

import os
import shlex
import sys
import time
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from orchestrator.cli.hosts import Hosts
from orchestrator.cli.parsing import Parser
from orchestrator.cli.rollout import seconds
from orchestrator.events import Event, RunFinished, RunStarted, Sink
from thin_runtime.common.binding import as_list

if TYPE_CHECKING:
    from orchestrator.history.filing import Filing
    from orchestrator.history.recorder import Recorder

# The arguments that say what a command is to do, as opposed to where and how.
_TASK_ARGUMENTS = ("sls", "only", "command", "script", "function", "words", "source", "destination", "folder")


def whole_number(text: str) -> int:
    if not text.isdecimal() or len(text) > 9:
        raise ArgumentTypeError(f"`{text}` is not a whole number of at most 9 digits")
    return int(text)


def add_output_options(parser: Parser, *more_formats: str) -> None:
    """For every command."""
    add = parser.add_argument_group("output").add_argument
    add("--out", choices=("text", "json", "jsonl", *more_formats), default="text", help="default: text")
    add("--color", choices=("auto", "always", "never"), default="auto", help="auto: at a terminal, unless NO_COLOR")
    add("--show-secrets", action="store_true", help="do not mask secrets")


def add_format_options(parser: Parser) -> Any:
    """For live and stored runs alike. Gives the group."""
    group = parser.add_argument_group("reports")
    add = group.add_argument
    add("--show-unchanged", action="store_true", help="also list the states that changed nothing")
    add("--diff-odd", action="store_true", help="show the odd hosts out as a diff against the majority")
    add("--cron", action="store_true", help="silent if every host is ok; else a short plain report")
    add("--outdir", metavar="DIR", help="also keep each host's output in a file of its own")
    add("--report", metavar="FILE", help="also write the JSON report to a file")
    add("--html", metavar="FILE", help="also write a self-contained page")
    add("--junit", metavar="FILE", help="also write JUnit XML")
    add("--prometheus", metavar="FILE", help="also write metrics for the node exporter's textfile collector")
    return group


def add_history_option(parser: Parser) -> Any:
    """Gives the group."""
    group = parser.add_argument_group("history")
    group.add_argument("--history", metavar="FILE", help="default: $XDG_STATE_HOME/orch/history.sqlite3")
    return group


def add_report_options(parser: Parser) -> None:
    """For commands that visit hosts."""
    add = add_format_options(parser).add_argument
    add("--stream", action="store_true", help="print commands' lines as they come")
    add("--no-progress", action="store_true", help="no live progress at a terminal")
    add("--on-failure", metavar="COMMAND", help="if the run ends badly, run this here, with the JSON report as input")
    add("--on-failure-timeout", type=seconds, default=60, metavar="SECONDS", help="limit for that command (60)")
    add("--detailed-exit-codes", action="store_true", help="exit 3 if something changed, or would")
    add = add_history_option(parser).add_argument
    add("--retry-failed", action="store_true", help="only the hosts that ended badly in this command's last run")
    add("--no-history", action="store_true", help="do not store this run")
    add("--history-days", type=whole_number, default=90, metavar="N", help="how long runs are kept (90; 0 is for ever)")
    add("--keep-output", action="store_true", help="also store the command line, and the output of `run` and `call`")


def narrowed(arguments: Namespace, verb: str, hosts: Hosts) -> Hosts:
    """The hosts that are left once past runs have had their say. If none is, the command ends here, and well."""
    if not getattr(arguments, "retry_failed", False):
        return hosts
    from orchestrator.history.retry import failed_last_time
    from orchestrator.report.folding import folded
    from orchestrator.report.outlet import warn

    command, dry = "apply" if verb == "show" else verb, getattr(arguments, "test", False)
    run, failed = failed_last_time(_filing(arguments, command), command, dry)
    chosen = tuple(target for target in hosts.chosen if target.name in failed)
    last = f"run {run.id} ({f'{run.command} {run.subject}'.strip()})"
    if not arguments.cron:
        if left_out := failed - {target.name for target in chosen}:
            warn(f"not retried, as the inventory and -t do not choose them: {folded(sorted(left_out), 200)}")
        names = folded((target.name for target in chosen), 200)
        warn(f"retrying {names}, from {last}" if chosen else f"nothing to retry from {last}")
    if not chosen:
        _report_no_hosts(arguments, verb, dry)
        raise SystemExit(0)
    return replace(hosts, chosen=chosen)


def _report_no_hosts(arguments: Namespace, verb: str, dry: bool) -> None:
    """A script still gets a report to parse. Report files keep what the last real run wrote."""
    from orchestrator.report.reporter import Choices, Reporter
    from orchestrator.run.fleet import new_run_id

    if arguments.out != "text":
        run = new_run_id()
        with Reporter(Choices(arguments.out, no_progress=True)) as emit:
            emit(RunStarted(run, verb, "", (), dry, time.time()))
            emit(RunFinished(run, 0, {}, 0))


@contextmanager
def reports(arguments: Namespace, *more: Sink) -> Iterator[Sink]:
    """One sink that feeds the history and every report that the options ask for. It takes one run after another."""
    from orchestrator.report.outlet import Outlet
    from orchestrator.report.reporter import Choices, Reporter

    recorders: list[Recorder] = []

    def settle() -> None:
        """After the report, which a busy history must not delay; before the hook, which may read the history."""
        while recorders:
            notes = recorders.pop().close()
            if arguments.out == "text":
                Outlet(sys.stdout).write_all(f"note: {note}\n" for note in notes)

    def emit(event: Event) -> None:
        if isinstance(event, RunStarted) and event.command != "show" and not getattr(arguments, "no_history", True):
            from orchestrator.history.recorder import Recorder

            recorders.append(Recorder(event, _filing(arguments, event.command)))
        sinks: list[Sink] = [*recorders, *more]
        for sink in sinks:
            reporter.guarded(sink, event)
        reporter(event)

    with Reporter(Choices.among(vars(arguments)), settle=settle) as reporter:
        try:
            yield emit
        finally:
            settle()


def _filing(arguments: Namespace, command: str) -> "Filing":
    """A project is told by its files, not by the working folder: cron and its owner start in different ones."""
    from hashlib import sha256

    from orchestrator.history.filing import Filing
    from orchestrator.history.place import default_path
    from orchestrator.report.printable import one_line

    options = vars(arguments)
    hosts = ["--local"] * bool(options.get("local")) + as_list(options.get("inventory") or [])
    states = (options.get("states") or ["states"]) if command in ("apply", "orchestrate") else []
    places = map(str, [*(hosts or ["."]), *states])
    project = " ".join(os.path.realpath(place) if os.path.exists(place) else place for place in places)
    task = ascii([options.get(name) or None for name in _TASK_ARGUMENTS])
    return Filing(
        os.path.expanduser(arguments.history or default_path()),
        one_line(project),
        sha256(task.encode()).hexdigest()[:8],  # the words themselves may hold a password
        arguments.history_days,
        arguments.keep_output,
        options.get("show_secrets", False),
        one_line(shlex.join(["orch", *sys.argv[1:]])) if arguments.keep_output else None,
    )
