"""Reads the history."""

import json
import os
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from orchestrator.errors import UsageError
from orchestrator.events import HostOutcome, RunStarted, Status
from orchestrator.history.past import PastRun
from orchestrator.history.place import Presence
from orchestrator.history.schema import HistoryError, connect
from orchestrator.report.exit_codes import exit_code
from orchestrator.report.printable import one_line
from orchestrator.report.shapes import outcome_from, state_from

_COLUMNS = "number, id, command, subject, dry, project, task, command_line, started_at, duration_ms, exit_code, counts"
_UNFINISHED = {"running": "the run is still going on", "cut off": "the controller was cut off before this host ended"}


@dataclass(frozen=True, slots=True)
class StoredRun:
    """`duration_ms` and `exit_code` are None unless the run is finished."""

    number: int
    id: str
    command: str
    subject: str
    dry: bool
    project: str
    task: str
    command_line: str | None
    started_at: float
    duration_ms: float | None
    exit_code: int | None
    counts: dict[Status, int]
    state: Literal["finished", "running", "cut off"]


class History:
    def __init__(self, path: str, database: sqlite3.Connection | None) -> None:
        self._path = path
        self._database = database

    def _rows(self, query: str, *values: Any) -> Iterator[Any]:
        return iter(self._database.execute(query, values) if self._database else ())

    def runs(self, where: str = "1", *values: Any, limit: int = -1) -> list[StoredRun]:
        """The newest first. `where` is SQL of ours, never a user's."""
        query = f"SELECT {_COLUMNS} FROM runs WHERE {where} ORDER BY number DESC LIMIT ?"
        return [self._stored(*row) for row in list(self._rows(query, *values, limit))]

    def _stored(self, number: int, *row: Any) -> StoredRun:
        *fields, counts = row
        state: Any = "finished"
        if counts is None:
            is_running = Presence(self._path, number).is_held()
            # It may have finished just now: a run stores its end before it lets go.
            _, *fields, counts = next(self._rows(f"SELECT {_COLUMNS} FROM runs WHERE number = ?", number), (0, *row))
            state = "finished" if counts else "running" if is_running else "cut off"
        fields[3] = bool(fields[3])
        tally = json.loads(counts) if counts else dict(Counter(self.statuses(number).values()))
        everything: tuple[Any, ...] = number, *fields, tally, state
        return StoredRun(*everything)

    def find(self, name: str) -> StoredRun:
        """By `last`, `last~N`, an ID, or its start or end."""
        back = "0" if name == "last" else name.removeprefix("last~") if name.startswith("last~") else ""
        if back.isdecimal() and len(back) < 10:
            found = self.runs(limit=int(back) + 1)[int(back) :]
        else:
            ends = "substr(id, 1, length(?1)) = ?1 OR substr(id, -length(?1)) = ?1"
            found = self.runs("id = ?", one_line(name), limit=1) or self.runs(ends, one_line(name), limit=4)
        if not found:
            raise UsageError(f"`{name}` is no stored run and no file; `orch runs list` lists the runs")
        if len(found) > 1:
            raise UsageError(f"`{name}` could be several runs, such as {', '.join(run.id for run in found)}")
        return found[0]

    def earlier(self, run: StoredRun, limit: int) -> list[StoredRun]:
        """The runs of the same task before this one, the newest first."""
        same = "project = ? AND command = ? AND task = ? AND dry = ? AND number < ?"
        return self.runs(same, run.project, run.command, run.task, run.dry, run.number, limit=limit)

    def targets(self, number: int) -> list[str]:
        targets: list[str] = json.loads(
            next(self._rows("SELECT targets FROM runs WHERE number = ?", number), ["[]"])[0]
        )
        return targets

    def statuses(self, number: int) -> dict[str, Status]:
        """For every host of a run, in inventory order."""
        ended = dict(self._rows("SELECT name, status FROM hosts WHERE run = ?", number))
        return {host: ended.get(one_line(host), "unknown") for host in self.targets(number)}

    def changes(self, number: int) -> Iterator[tuple[str, str | None]]:
        """For each host that ran its states: the JSON list of those that changed, if any did."""
        ran = "status IN ('ok', 'changed', 'failed')"
        return self._rows(f"SELECT name, changed FROM hosts WHERE run = ? AND {ran}", number)

    def past(self, run: StoredRun) -> PastRun:
        start = RunStarted(run.id, run.command, run.subject, tuple(self.targets(run.number)), run.dry, run.started_at)
        code = exit_code([*run.counts, "unknown"]) if run.exit_code is None else run.exit_code
        extra = {"command_line": run.command_line, "state": None if run.state == "finished" else run.state}
        known = {key: value for key, value in extra.items() if value}
        return PastRun(start, code, run.duration_ms or 0, partial(self._outcome, run), known)

    def _outcome(self, run: StoredRun, host: str) -> HostOutcome:
        key = run.number, one_line(host)
        for report, duration_ms in self._rows("SELECT report, duration_ms FROM hosts WHERE run = ? AND name = ?", *key):
            return outcome_from(host, json.loads(zlib.decompress(report)), duration_ms)
        rows = self._rows("SELECT states FROM partial WHERE run = ? AND host = ? ORDER BY rowid", *key)
        states = tuple(state_from(shape) for (shapes,) in rows for shape in json.loads(shapes))
        why = _UNFINISHED.get(run.state, "no result was stored")
        return HostOutcome(host, "unknown", why, states if states or run.command == "apply" else None)


@contextmanager
def opened(path: str) -> Iterator[History]:
    """A file that does not exist is an empty history. Any trouble with one that does is a UsageError."""
    if not os.path.exists(path):
        yield History(path, None)
        return
    try:
        with closing(connect(path)) as database:
            yield History(path, database)
    except (HistoryError, OSError, sqlite3.Error, zlib.error, json.JSONDecodeError) as error:
        raise UsageError(f"the history {path} cannot be read: {error}") from None
