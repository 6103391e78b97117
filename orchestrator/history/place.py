"""Where the history is, and how to tell a run that is going on from one that was cut off."""

import fcntl
import os
from contextlib import suppress


def default_path() -> str:
    state = os.environ.get("XDG_STATE_HOME", "")
    base = state if os.path.isabs(state) else os.path.expanduser("~/.local/state")
    return os.path.join(base, "orch", "history.sqlite3")


class Presence:
    """A file that a run keeps locked while it lives. Unlike a process ID, a lock cannot outlive its holder."""

    def __init__(self, history: str, number: int) -> None:
        self._path = f"{os.path.realpath(history)}-run{number}"
        self._descriptor: int | None = None

    def enter(self) -> None:
        self._descriptor = os.open(self._path, os.O_CREAT | os.O_WRONLY | os.O_NOFOLLOW, 0o600)
        fcntl.flock(self._descriptor, fcntl.LOCK_EX)

    def leave(self) -> None:
        with suppress(OSError):
            os.unlink(self._path)
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def is_held(self) -> bool:
        try:
            with open(self._path, "rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False
