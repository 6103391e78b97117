"""Lets synchronous code, such as a template, wait for a host without holding up the other hosts."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar, cast

from greenlet import getcurrent, greenlet

T = TypeVar("T")


async def bridged(work: Callable[[], T]) -> T:
    """Run `work`, which may call `wait_for`."""
    worker = greenlet(work)
    handed: Any = worker.switch()
    while not worker.dead:
        try:
            answer = await handed
        except BaseException as error:
            handed = worker.throw(type(error), error, error.__traceback__)
        else:
            handed = worker.switch(answer)
    return cast(T, handed)


def wait_for(awaitable: Awaitable[T]) -> T:
    parent = getcurrent().parent
    assert parent is not None, "wait_for is only for code under `bridged`"
    return cast(T, parent.switch(awaitable))
