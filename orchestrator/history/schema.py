"""The stored format, and opening a file in it."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager

from orchestrator.errors import OrchError

_APPLICATION_ID = 0x6F726368  # "orch"

# Entry N takes a file from version N to N + 1. Add to the list; never change an entry that was released.
MIGRATIONS: list[tuple[str, ...]] = [
    (
        """CREATE TABLE runs (
            number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL, command TEXT NOT NULL, subject TEXT NOT NULL,
            dry INTEGER NOT NULL, project TEXT NOT NULL, task TEXT NOT NULL, command_line TEXT,
            started_at REAL NOT NULL, expires_at REAL, duration_ms REAL, exit_code INTEGER, counts TEXT,
            targets TEXT NOT NULL)""",
        "CREATE INDEX runs_by_id ON runs (id)",
        "CREATE INDEX runs_by_project ON runs (project, started_at)",
        "CREATE INDEX runs_by_expiry ON runs (expires_at)",
        """CREATE TABLE hosts (
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, name TEXT NOT NULL, status TEXT NOT NULL,
            duration_ms REAL NOT NULL, changed TEXT, report BLOB NOT NULL, PRIMARY KEY (run, name))""",
        """CREATE TABLE partial (
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, host TEXT NOT NULL, states TEXT NOT NULL)""",
        "CREATE INDEX partial_by_host ON partial (run, host)",
    )
]


class HistoryError(OrchError):
    """The file is no history that this orch can use."""


def connect(path: str, patience: float = 10) -> sqlite3.Connection:
    """Creates or migrates the file. Raises HistoryError, OSError or sqlite3.Error."""
    if not os.path.exists(path):  # SQLite gives its other files the mode of this one
        os.makedirs(os.path.dirname(path) or ".", 0o700, exist_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    database = sqlite3.connect(path, timeout=patience, isolation_level=None)
    try:
        if _version(database) < len(MIGRATIONS):
            _migrate(database, patience)
        database.executescript("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")
    except BaseException:
        database.close()
        raise
    return database


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield


def is_busy(error: sqlite3.Error) -> bool:
    return "is locked" in str(error)  # Python 3.10 gives no error codes


def _version(database: sqlite3.Connection) -> int:
    version, application, tables = database.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if tables and application != _APPLICATION_ID:
        raise HistoryError("it is another program's database")
    if version > len(MIGRATIONS):
        raise HistoryError(f"a newer orch wrote it (format {version}; this one knows {len(MIGRATIONS)})")
    return int(version)


def _migrate(database: sqlite3.Connection, patience: float) -> None:
    _use_log(database, time.monotonic() + patience)
    with transaction(database):
        for statements in MIGRATIONS[_version(database) :]:  # another run may have been first
            for statement in statements:
                database.execute(statement)
        database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        database.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _use_log(database: sqlite3.Connection, deadline: float) -> None:
    """With a write-ahead log, readers and a writer do not wait for each other. Switching to it ignores the timeout."""
    while True:
        try:
            database.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if not is_busy(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
