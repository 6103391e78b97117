"""`orch runs`."""

import json
import os
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from orchestrator.cli.parsing import Parser
from orchestrator.cli.reporting import add_format_options, add_history_option, add_output_options, whole_number
from orchestrator.errors import UsageError
from orchestrator.history import compare
from orchestrator.history.past import PastRun, from_file
from orchestrator.history.place import default_path
from orchestrator.history.reader import History, StoredRun, opened
from orchestrator.history.recurring import recurring
from orchestrator.report.outlet import Outlet
from orchestrator.report.printable import headline
from orchestrator.report.reporter import Choices, Reporter
from orchestrator.report.shapes import FORMAT, WORST_FIRST, to_json
from orchestrator.report.text.style import Paint, duration
from orchestrator.report.text.summary import tally
from orchestrator.report.text.values import laid_out

_EXAMPLES = """A RUN is an ID or its start or end, `last`, `last~2`, or a JSON report file.

examples:
  orch runs list --failed --host web1
  orch runs show                      the last run
  orch runs show 5f3a --html run.html
  orch runs diff                      the last run against the one like it before
  orch runs diff monday.json last"""

_FOR_LIVE_RUNS = {"cron", "outdir", "report", "html", "junit", "prometheus"}
_MOST_RUNS = {"list": 0, "show": 1, "diff": 2}


def configure(parser: Parser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("action", nargs="?", choices=tuple(_MOST_RUNS), default="list")
    parser.add_argument("runs", nargs="*", default=[], metavar="RUN")
    add = parser.add_argument_group("choosing").add_argument
    add("-n", "--limit", type=whole_number, default=20, metavar="N", help="list this many runs (20; 0 is all)")
    add("--failed", action="store_true", help="list only runs that ended badly or not at all")
    add("--host", metavar="NAME", help="only this host, and only runs that had it")
    add_history_option(parser)
    add_output_options(parser)
    add_format_options(parser)


def main(arguments: Namespace) -> int:
    """The exit code says whether this command worked, not how the stored run went."""
    if len(arguments.runs) > _MOST_RUNS[arguments.action]:
        raise UsageError(f"too many runs for `orch runs {arguments.action}`")
    only_files = len(arguments.runs) == _MOST_RUNS[arguments.action] > 0 and all(map(_is_file, arguments.runs))
    with opened("" if only_files else os.path.expanduser(arguments.history or default_path())) as history:
        {"list": _list, "show": _show, "diff": _diff}[arguments.action](history, arguments)
    return 0


def _is_file(name: str) -> bool:
    return "/" in name or name.endswith(".json") or (not name.startswith("last") and os.path.isfile(name))


def _load(history: History, name: str) -> PastRun:
    return from_file(name) if _is_file(name) else history.past(history.find(name))


def _only(past: PastRun, host: str | None) -> PastRun:
    if host is None:
        return past
    if host not in past.start.hosts:
        raise UsageError(f"run {past.start.run} has no host `{host}`")
    return replace(past, start=replace(past.start, hosts=(host,)))


def _list(history: History, arguments: Namespace) -> None:
    where = "instr(targets, ?)" + " AND (exit_code IS NULL OR exit_code NOT IN (0, 3))" * arguments.failed
    runs = history.runs(where, json.dumps(arguments.host) if arguments.host else "[", limit=arguments.limit or -1)
    stdout = Outlet(sys.stdout)
    if arguments.out == "json":
        stdout.write(f"{to_json({'format': FORMAT, 'runs': list(map(_run_shape, runs))})}\n")
    elif arguments.out == "jsonl":
        stdout.write_all(f"{to_json(_run_shape(run))}\n" for run in runs)
    elif runs:
        stdout.write_all(_table(runs, Paint.of(stdout, arguments.color)))
        applies = [run for run in runs[:20] if run.command == "apply" and not run.dry]
        for run in {(run.project, run.task): run for run in reversed(applies)}.values():
            stdout.write_all(f"note: {each}\n" for each in recurring(history, run))
    else:
        Outlet(sys.stderr).write(
            "No runs are stored" + " that match" * bool(arguments.failed or arguments.host) + ".\n"
        )


def _run_shape(run: StoredRun) -> dict[str, Any]:
    return {"run": run.id, **{key: value for key, value in asdict(run).items() if key not in ("number", "id", "task")}}


def _table(runs: list[StoredRun], paint: Paint) -> Iterator[str]:
    rows = [("RUN", "STARTED", "COMMAND", "TOOK", "EXIT", paint("name", "HOSTS"))]
    for run in runs:
        worst = next((status for status in WORST_FIRST if status in run.counts), "ok")
        rows.append(
            (
                run.id,
                time.strftime("%Y-%m-%d %H:%M", time.localtime(run.started_at)),
                headline(" ".join(filter(None, [run.command, run.subject, "--test" * run.dry])), 40),
                "" if run.duration_ms is None else duration(run.duration_ms),
                run.state if run.exit_code is None else str(run.exit_code),
                paint(worst, tally(run.counts, run.dry)),
            )
        )
    widths = [max(len(row[column]) for row in rows) for column in range(5)]
    for row in rows:
        cells = "  ".join(map(str.ljust, row, widths))
        yield f"{paint('name', cells) if row is rows[0] else cells}  {row[-1]}\n"


def _show(history: History, arguments: Namespace) -> None:
    (name,) = arguments.runs or ["last"]
    past = _only(_load(history, name), arguments.host)
    repeats = [] if _is_file(name) else recurring(history, history.find(past.start.run))
    stdout = Outlet(sys.stdout)
    if arguments.out == "text" and past.extra:
        stdout.write(f"{laid_out(past.extra, Paint())}\n\n")
    extra = {**past.extra, "recurring": list(map(asdict, repeats))} if repeats else past.extra
    # What orch.yml says of report files is for live runs: a look at an old one must not overwrite today's metrics.
    given = {key: value for key, value in vars(arguments).items() if key not in arguments.configured & _FOR_LIVE_RUNS}
    with Reporter(replace(Choices.among(given), no_progress=True), extra) as reporter:
        past.replay(reporter)
    if arguments.out == "text":
        stdout.write_all(f"note: {each}\n" for each in repeats)


def _diff(history: History, arguments: Namespace) -> None:
    if len(arguments.runs) == 2:
        before, after = (_load(history, name) for name in arguments.runs)
    else:
        run = history.find(*arguments.runs or ["last"])
        earlier = history.earlier(run, 1)
        if not earlier:
            raise UsageError(f"no run like {run.id} came before it; name two runs")
        before, after = history.past(earlier[0]), history.past(run)
    before, after = _only(before, arguments.host), _only(after, arguments.host)
    stdout = Outlet(sys.stdout)
    if arguments.out == "text":
        stdout.write_all(compare.as_text(before, after, Paint.of(stdout, arguments.color)))
    elif arguments.out == "jsonl":
        stdout.write_all(f"{to_json({'host': host, **found})}\n" for host, found in compare.differences(before, after))
    else:
        runs = {"before": before.start.run, "after": after.start.run}
        stdout.write(f"{to_json({'format': FORMAT, **runs, 'hosts': dict(compare.differences(before, after))})}\n")
