"""What a visit makes is full of cycles, so only the collector frees it."""

import gc
import time

_YOUNG_OBJECTS = 20_000  # a few hosts' worth
_NEVER = 1 << 30
_WORK_FOR_A_SEARCH = 12  # in processor time
_LEAST_SECONDS = 0.3


def is_held_back() -> bool:
    """The command raises the collector's thresholds, which suits only a run whose hosts all end together."""
    return gc.get_threshold()[0] >= _YOUNG_OBJECTS


class Sweeper:
    """Searches the old objects in a fixed share of the time.

    A search costs what the hosts at work hold, so about as many end between two searches, and memory at most doubles.
    Python's own rule searches three times as often.
    """

    def __init__(self) -> None:
        self._due = time.process_time() + _LEAST_SECONDS
        gc.set_threshold(_YOUNG_OBJECTS, 1, _NEVER)

    def host_ended(self) -> None:
        if (began := time.process_time()) > self._due:
            gc.collect()
            ended = time.process_time()
            self._due = ended + max(_LEAST_SECONDS, (ended - began) * _WORK_FOR_A_SEARCH)
