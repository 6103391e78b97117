"""What a visit makes is full of cycles, so only the collector frees it."""

import gc
import time

_YOUNG_OBJECTS = 20_000  # a few hosts' worth
_NEVER = 1 << 30
_SECONDS_FOR_AN_OBJECT = 5e-6  # of processor time; about ten times what searching it takes
_LEAST_SECONDS = 0.3


def is_held_back() -> bool:
    """The command raises the collector's thresholds, which suits only a run whose hosts all end together."""
    return gc.get_threshold()[0] >= _YOUNG_OBJECTS


class Sweeper:
    """Searches the old objects after an amount of work that grows with how many survived the last search.

    So the searches take a fixed share of the time, and memory at most doubles. Python's own rule searches three times
    as often. How long a search took would be no guide: that grows with the garbage, and so with the pause before it.
    """

    def __init__(self) -> None:
        self._due = time.process_time() + _LEAST_SECONDS
        gc.set_threshold(_YOUNG_OBJECTS, 1, _NEVER)

    def host_ended(self) -> None:
        if time.process_time() > self._due:
            gc.collect()
            self._due = time.process_time() + max(_LEAST_SECONDS, len(gc.get_objects()) * _SECONDS_FOR_AN_OBJECT)
