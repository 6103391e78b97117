"""Feeds a program on a host, no faster than the host takes it."""

import asyncio
import os
from collections.abc import Coroutine, Iterable, Iterator
from typing import Any, TypeVar

from orchestrator.errors import OrchError
from orchestrator.transport.link import Program

T = TypeVar("T")
_PIECE = 1 << 18


class SourceError(OrchError):
    """A file on the controller could not be read to its end."""


def file_pieces(path: str, size: int, start: int = 0) -> Iterator[bytes]:
    """Exactly `size` bytes. Raises SourceError."""
    try:
        with open(path, "rb", 0) as file:
            for at in range(0, size, _PIECE):
                piece = os.pread(file.fileno(), wanted := min(_PIECE, size - at), start + at)
                if len(piece) < wanted:
                    raise SourceError(f"{path} became shorter while it was sent")
                yield piece
    except OSError as error:
        raise SourceError(f"{path}: {error.strerror}") from None


async def _send(program: Program, pieces: Iterable[bytes]) -> None:
    batch = bytearray()
    for piece in pieces:
        batch += piece
        if len(batch) >= _PIECE:
            program.write(bytes(batch))
            batch.clear()
            await program.drain()
            await asyncio.sleep(0)  # a host that keeps up must not shut out the others
    program.write(bytes(batch))
    program.close_input()


async def sending(program: Program, pieces: Iterable[bytes], receiving: Coroutine[Any, Any, T]) -> T:
    """Send `pieces` and end the input, while `receiving` reads the output. Sending stops if that ends first."""
    sender, receiver = asyncio.create_task(_send(program, pieces)), asyncio.create_task(receiving)
    try:
        await asyncio.wait([sender, receiver], return_when=asyncio.FIRST_COMPLETED)
        if sender.done():
            sender.result()
        return await receiver
    finally:
        sender.cancel()
        receiver.cancel()
