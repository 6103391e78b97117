import gc
import weakref
from itertools import count

from orchestrator.run import garbage


class Visit:
    def __init__(self):
        self.cycle = self


def test_garbage_does_not_pile_up_however_slow_the_searches_are(monkeypatch):
    clock, alive, most, before = count(), weakref.WeakSet(), 0, gc.get_threshold()
    monkeypatch.setattr(garbage.time, "process_time", lambda: next(clock))
    monkeypatch.setattr(garbage.gc, "get_objects", lambda: range(2_000_000))  # ten ticks' worth
    try:
        sweeper = garbage.Sweeper()
        for _ in range(60):
            alive.add(Visit())
            sweeper.host_ended()
            most = max(most, len(alive))
    finally:
        gc.set_threshold(*before)
    assert 5 < most < 15
