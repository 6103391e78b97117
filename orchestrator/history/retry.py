"""`--retry-failed`: which run is meant, and which of its hosts ended badly."""

from orchestrator.errors import UsageError
from orchestrator.events import GOOD
from orchestrator.history.filing import Filing
from orchestrator.history.reader import History, StoredRun, opened


def failed_last_time(filing: Filing, command: str, dry: bool) -> tuple[StoredRun, set[str]]:
    with opened(filing.path) as history:
        run = _last(history, filing, command, dry)
        return run, {host for host, status in history.statuses(run.number).items() if status not in GOOD}


def _last(history: History, filing: Filing, command: str, dry: bool) -> StoredRun:
    """This project's last run with the same words, or else, as after mending a typo, its last one of this command.

    A dry run mends nothing, so it never decides what a real run retries.
    """
    alike, values = "project = ? AND command = ? AND dry <= ?", (filing.project, command, dry)
    runs = history.runs(f"{alike} AND task = ?", *values, filing.task, limit=50) or history.runs(
        alike, *values, limit=50
    )
    for run in runs:
        if run.state != "running":
            return run
    raise UsageError(
        f"--retry-failed: the history has no earlier `orch {command}` with this inventory and these states"
    )
