"""Programs that rendering runs on the controller, such as gpg, while the other hosts go on."""

import asyncio
import os
import signal
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from thin_runtime.common.text import to_text

T = TypeVar("T")

MOST_OUTPUT = 128 << 20

_kept: WeakKeyDictionary[object, dict[object, Any]] = WeakKeyDictionary()


class ProgramFailed(ValueError):
    """Its text holds what the program said on standard error, and nothing of its output."""


def kept(owner: object, key: object, make: Callable[[], T]) -> T:
    """The one value of `make()` for as long as `owner` lives."""
    values = _kept.setdefault(owner, {})
    if key not in values:
        values[key] = make()
    value: T = values[key]
    return value


def once(owner: object, key: object, work: Callable[[], Coroutine[Any, Any, T]]) -> Awaitable[T]:
    """One result for all who ask. One of them that is cancelled does not take it from the others."""
    return asyncio.shield(kept(owner, key, lambda: asyncio.create_task(work())))


async def output_of(
    argv: Sequence[str], timeout: float, input: bytes = b"", env: Mapping[str, str] | None = None
) -> bytes:
    """Raises ProgramFailed. A program that is stopped takes its children with it."""
    pipe = asyncio.subprocess.PIPE
    try:
        process = await asyncio.create_subprocess_exec(
            *argv, stdin=pipe, stdout=pipe, stderr=pipe, env={**os.environ, **(env or {})}, start_new_session=True
        )
    except OSError as error:
        raise ProgramFailed(f"cannot run {argv[0]}: {error.strerror}") from None
    assert process.stdin and process.stdout and process.stderr
    process.stdin.write(input)
    process.stdin.close()
    work = asyncio.gather(_read(process, process.stdout), _read(process, process.stderr), process.wait())
    try:
        output, errors, code = await asyncio.wait_for(asyncio.shield(work), timeout)
    except BaseException as error:
        _kill(process)
        await asyncio.wait([work], timeout=1)
        if isinstance(error, asyncio.TimeoutError):
            raise ProgramFailed(f"it did not end within {timeout:g} s") from None
        raise
    if max(len(output), len(errors)) > MOST_OUTPUT:
        raise ProgramFailed(f"it printed more than {MOST_OUTPUT >> 20} MB")
    if code:
        raise ProgramFailed(f"exit code {code}: {to_text(errors[-2000:]).strip()}".removesuffix(": "))
    return output


async def _read(process: asyncio.subprocess.Process, stream: asyncio.StreamReader) -> bytes:
    data = bytearray()
    while piece := await stream.read(1 << 20):
        if len(data) > MOST_OUTPUT:
            _kill(process)
        else:
            data += piece
    return bytes(data)


def _kill(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
