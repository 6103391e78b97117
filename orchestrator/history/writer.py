"""Writes one run to the history."""

import json
import sqlite3
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from orchestrator.events import RunStarted
from orchestrator.history.filing import Batch, Filing
from orchestrator.history.place import Presence
from orchestrator.history.schema import connect, is_busy, transaction
from orchestrator.report.printable import one_line
from orchestrator.report.shapes import state_shape, to_json

T = TypeVar("T")
_PRUNED_AT_ONCE = 25  # so that no single run pays for a long neglect


class Writer:
    """While the run lasts it waits for any lock; once `over` is set, for `patience` seconds more."""

    def __init__(self, run: RunStarted, filing: Filing, over: threading.Event, patience: float) -> None:
        self._run = run
        self._filing = filing
        self._over = over
        self._patience = patience
        self._number = 0
        self._presence: Presence | None = None
        self._partial: set[str] = set()
        self._changed = False
        self._database = self._patiently(lambda: connect(filing.path, patience=0.25))

    def __enter__(self) -> "Writer":
        try:
            self._patiently(self._begin)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        if self._presence:
            self._presence.leave()
        self._database.close()

    def write(self, batch: Batch) -> None:
        if batch.states or batch.hosts or batch.end:
            self._patiently(lambda: self._write(batch))

    def notes(self) -> list[str]:
        if not self._changed:
            return []
        from orchestrator.history.reader import History
        from orchestrator.history.recurring import recurring

        history = History(self._filing.path, self._database)
        return [str(each) for run in history.runs("number = ?", self._number) for each in recurring(history, run)]

    def _patiently(self, step: Callable[[], T]) -> T:
        while True:
            began = time.monotonic()
            try:
                return step()
            except sqlite3.OperationalError as error:
                if not is_busy(error) or self._patience <= 0:
                    raise
            time.sleep(0.01)
            if self._over.is_set():
                self._patience -= time.monotonic() - began

    def _begin(self) -> None:
        run, filing = self._run, self._filing
        row = run.run, run.command, one_line(run.subject), run.dry, filing.project, filing.task, filing.command_line
        expires_at = run.started_at + filing.days * 86400 if filing.days else None
        with transaction(self._database):
            self._prune()
            inserted = self._database.execute(
                "INSERT INTO runs (id, command, subject, dry, project, task, command_line, started_at, expires_at,"
                " targets) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (*row, run.started_at, expires_at, json.dumps(run.hosts)),
            )
            self._number = inserted.lastrowid or 0
            self._presence = Presence(filing.path, self._number)
            self._presence.enter()  # before any reader can see the run

    def _prune(self) -> None:
        """A run expires by the setting that it ran with, so one project's setting never costs another its runs.

        A project that shortens its setting means its older runs too.
        """
        now, days = time.time(), self._filing.days
        expired = self._database.execute(
            "SELECT number FROM runs WHERE expires_at < ?1 AND project != ?2"
            " UNION ALL SELECT number FROM runs WHERE project = ?2 AND started_at < ?3 LIMIT ?4",
            (now, self._filing.project, now - days * 86400 if days else 0, _PRUNED_AT_ONCE),
        )
        for (number,) in expired.fetchall():
            presence = Presence(self._filing.path, number)
            if not presence.is_held():
                presence.leave()
                self._database.execute("DELETE FROM runs WHERE number = ?", (number,))

    def _write(self, batch: Batch) -> None:
        database, number, end = self._database, self._number, batch.end
        partial = [
            (number, one_line(host), to_json(list(map(state_shape, states)))) for host, states in batch.states.items()
        ]
        self._partial.update(host for _, host, _ in partial)
        self._changed |= any(changed for _, _, _, changed, _ in batch.hosts)
        with transaction(database):
            database.executemany("INSERT INTO partial VALUES (?, ?, ?)", partial)
            database.executemany(
                "INSERT OR REPLACE INTO hosts VALUES (?, ?, ?, ?, ?, ?)", [(number, *row) for row in batch.hosts]
            )
            database.executemany(
                "DELETE FROM partial WHERE run = ? AND host = ?",
                [(number, host) for host, *_ in batch.hosts if host in self._partial],
            )
            if end:
                database.execute(
                    "UPDATE runs SET duration_ms = ?, exit_code = ?, counts = ? WHERE number = ?",
                    (end.duration_ms, end.exit_code, to_json(end.counts), number),
                )
