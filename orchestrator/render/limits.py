"""What one rendering may use. It runs on the event loop, where a runaway template would stall every host.

A timer looks at the running rendering after each 50 ms of processor time. That costs a loop nothing, leaves out the
time spent waiting for a host, and also stops a regular expression or a tree's own Python.
"""

import atexit
import mmap
import resource
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from typing import NoReturn

SECONDS = 5.0  # the option `render_timeout` changes it
MOST_MEMORY = 512 << 20
LONGEST_TEXT = 64 << 20
MOST_ITEMS = 10_000_000  # in a list that one operation makes

_MAPPED, _RESIDENT = 0, 1
_USUAL_ADDRESS_SPACE = resource.getrlimit(resource.RLIMIT_AS)[0]
_TICK = 0.05
_GRACE = 2.0  # to free what a stopped rendering made, and to word its error
_SECOND_CHANCE = 0.05  # of the time limit, for a file that was stopped on another host


class OverLimit(BaseException):
    """Not an Exception, so that nothing in a template swallows it."""


def check_size(size: int, most: int = LONGEST_TEXT) -> None:
    if size > most:
        raise OverLimit(f"this makes a value of more than {most:,} characters or items")


def _memory(field: int) -> int:
    """0 where the system does not tell."""
    try:
        with open("/proc/self/statm", "rb", 0) as file:
            return int(file.read().split()[field]) * mmap.PAGESIZE
    except OSError:
        return 0


@contextmanager
def _address_space(size: int) -> Iterator[None]:
    before, hard = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (size, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, (before, hard))


def memory_capped() -> AbstractContextManager[None]:
    """Has the system refuse any one huge allocation. That holds for the whole process, so lift it while waiting."""
    mapped = _memory(_MAPPED)
    cap = mapped + 2 * MOST_MEMORY
    return _address_space(cap) if mapped and not 0 <= _USUAL_ADDRESS_SPACE <= cap else nullcontext()


def memory_uncapped() -> AbstractContextManager[None]:
    return _address_space(_USUAL_ADDRESS_SPACE)


class _Budget:
    def __init__(self, key: object, seconds: float) -> None:
        self._key = key
        self._seconds = seconds
        self._seconds_left = seconds * (_SECOND_CHANCE if key in _overran else 1)
        self._memory_left = MOST_MEMORY

    def spend(self, seconds: float, memory: int) -> None:
        self._seconds_left -= seconds
        self._memory_left -= memory
        if self._memory_left < 0:
            self._stop(f"{MOST_MEMORY >> 20} MiB of memory")
        if self._seconds_left < 0:
            self._stop(f"{self._seconds:g} seconds of processor time (the option `render_timeout`)")

    def _stop(self, limit: str) -> NoReturn:
        _overran.add(self._key)
        self._seconds_left, self._memory_left = _GRACE, MOST_MEMORY
        raise OverLimit(f"rendering needs more than {limit}")


_running: ContextVar[_Budget | None] = ContextVar("budget", default=None)  # each greenlet has its own
_overran: set[object] = set()


class _Meter:
    def __init__(self) -> None:
        self._open: set[_Budget] = set()
        self._last: tuple[_Budget | None, float, int] = None, 0.0, 0
        signal.signal(signal.SIGPROF, self._tick)
        atexit.register(signal.setitimer, signal.ITIMER_PROF, 0)

    def open(self, budget: _Budget) -> None:
        if not self._open:
            signal.setitimer(signal.ITIMER_PROF, _TICK, _TICK)
        self._open.add(budget)

    def close(self, budget: _Budget) -> None:
        self._open.discard(budget)
        if not self._open:
            signal.setitimer(signal.ITIMER_PROF, 0)

    def _tick(self, *_: object) -> None:
        before, seconds_before, memory_before = self._last
        budget, seconds, memory = self._last = _running.get(), time.thread_time(), _memory(_RESIDENT)
        if budget is not None and budget is before:
            budget.spend(seconds - seconds_before, memory - memory_before)
        elif budget is not None:
            budget.spend(_TICK, 0)


_meter = cache(_Meter)


@contextmanager
def limited(key: object, seconds: float) -> Iterator[None]:
    """Raises OverLimit in the body. What is rendered inside shares the allowance. Only the main thread has signals."""
    if _running.get() is not None or threading.current_thread() is not threading.main_thread():
        yield
        return
    budget = _Budget(key, seconds)
    _meter().open(budget)
    token = _running.set(budget)
    try:
        yield
    finally:
        _running.reset(token)
        _meter().close(budget)
