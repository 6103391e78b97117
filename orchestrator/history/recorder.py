"""Stores a run as it goes. The event loop only hands things over; a thread does all that can wait on a disk or lock."""

import threading
import zlib
from dataclasses import replace

from orchestrator.events import (
    CommandResult,
    Event,
    HostFinished,
    HostOutcome,
    RunFinished,
    RunStarted,
    StateFinished,
)
from orchestrator.history.filing import Batch, Filing, HostRow
from orchestrator.report.outlet import warn
from orchestrator.report.printable import one_line
from orchestrator.report.shapes import NOT_KEPT, host_json, notable, to_json

UNMASKED = "the results were not stored, since --show-secrets was given without --keep-output"
_PAUSE_SECONDS = 0.1  # between two writes, so that each takes many results
_PATIENCE_SECONDS = 5  # for another program's lock, once the run is over


class Recorder:
    """A sink for one run."""

    def __init__(self, run: RunStarted, filing: Filing) -> None:
        self._notes: list[str] = []
        self._run = run
        self._filing = filing
        self._statuses_only = filing.unmasked and not filing.keep_output
        self._batch = Batch()
        self._lock = threading.Lock()
        self._over = threading.Event()
        self._trouble: str | None = None
        self._thread = threading.Thread(target=self._store, name="orch-history", daemon=True)
        self._thread.start()

    def __call__(self, event: Event) -> None:
        if self._trouble:
            return
        if isinstance(event, StateFinished) and not self._statuses_only:
            with self._lock:
                self._batch.states.setdefault(event.host, []).append(event.state)
        elif isinstance(event, HostFinished):
            row = self._row(event.outcome)
            with self._lock:
                self._batch.states.pop(event.outcome.host, None)
                self._batch.hosts.append(row)
        elif isinstance(event, RunFinished):
            with self._lock:
                self._batch.end = event
            self._over.set()

    def close(self) -> list[str]:
        """Waits until all is stored. Gives a note for each state that changes in every run."""
        self._over.set()
        self._thread.join(60)
        trouble = "the disk does not answer" if self._thread.is_alive() else self._trouble
        if trouble:
            warn(f"this run is not stored in full in {self._filing.path}: {trouble} (--no-history stops this warning)")
        return self._notes

    def _row(self, outcome: HostOutcome) -> HostRow:
        if self._statuses_only:
            outcome = HostOutcome(outcome.host, outcome.status, warnings=(UNMASKED,), duration_ms=outcome.duration_ms)
        elif not self._filing.keep_output and (outcome.command or (outcome.returned and self._run.command == "call")):
            command = outcome.command and CommandResult(b"", b"", outcome.command.retcode)
            outcome = replace(outcome, command=command, returned=None, warnings=(*outcome.warnings, NOT_KEPT))
        changed = [(state.function, state.id) for state in notable(outcome) if state.result]
        report = zlib.compress(host_json(outcome).encode(), 1)
        return (
            one_line(outcome.host),
            outcome.status,
            outcome.duration_ms,
            to_json(changed) if changed else None,
            report,
        )

    def _take(self) -> Batch:
        with self._lock:
            batch, self._batch = self._batch, Batch()
        return batch

    def _store(self) -> None:
        try:
            from orchestrator.history.writer import Writer  # here, so that loading SQLite overlaps with the logins

            with Writer(self._run, self._filing, self._over, _PATIENCE_SECONDS) as writer:
                while not self._over.wait(_PAUSE_SECONDS):
                    writer.write(self._take())
                writer.write(self._take())
                self._notes = writer.notes()
        except Exception as error:
            self._trouble = (error.strerror if isinstance(error, OSError) else None) or str(error) or repr(error)
