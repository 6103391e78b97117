"""The one function that gives the exit code, for every command, output format and batch size."""

from collections.abc import Collection

from orchestrator.events import Status

OK = 0
INVALID = 1
FAILED = 2
CHANGED = 3
UNREACHABLE = 4
USAGE = 64
BUG = 70
LOCKED = 75

_FIRST_WINS: tuple[tuple[Status, int], ...] = (
    ("invalid", INVALID),
    ("failed", FAILED),
    ("unreachable", UNREACHABLE),
    ("unknown", UNREACHABLE),
    ("locked", LOCKED),
    ("skipped", UNREACHABLE),  # with no other trouble, the run's time ran out before the host's turn
)


def exit_code(
    statuses: Collection[Status], signal: int | None = None, bug: bool = False, detailed: bool = False
) -> int:
    if signal is not None:
        return 128 + signal
    if bug:
        return BUG
    if not statuses:
        return USAGE
    otherwise = CHANGED if detailed and "changed" in statuses else OK
    return next((code for status, code in _FIRST_WINS if status in statuses), otherwise)
