"""Large content in large pieces, with hashing and writing on a second core."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from hashlib import sha256

PIECE = 4 << 20
_UNDER_WAY = 3

Consumer = Callable[[bytes], object]


def pieces_of(path: str) -> Iterator[bytes]:
    with open(path, "rb", 0) as file:
        while piece := file.read(PIECE):
            yield piece


def measured(path: str) -> tuple[int, str]:
    """A file's size and SHA-256."""
    checksum, size = sha256(), 0
    for piece in pieces_of(path):
        checksum.update(piece)
        size += len(piece)
    return size, checksum.hexdigest()


class Beside:
    """Hands pieces, in order, to `consume` in a thread. The end of the `with` block waits, and raises its error."""

    def __init__(self, consume: Consumer) -> None:
        self._consume = consume
        self._thread = ThreadPoolExecutor(1)
        self._under_way: deque[Future[object]] = deque()

    def __enter__(self) -> Consumer:
        return self._take

    def _take(self, piece: bytes) -> None:
        self._under_way.append(self._thread.submit(self._consume, piece))
        if len(self._under_way) > _UNDER_WAY:
            self._under_way.popleft().result()

    def __exit__(self, *_: object) -> None:
        self._thread.shutdown()
        for future in self._under_way:
            future.result()


def hashed(pieces: Iterable[bytes], expected: str, mismatch: Exception) -> Iterator[bytes]:
    """The same pieces. Raises `mismatch` after the last, unless they have that SHA-256."""
    checksum = sha256()
    with Beside(checksum.update) as update:
        for piece in pieces:
            update(piece)
            yield piece
    if checksum.hexdigest() != expected:
        raise mismatch


class Pump:
    """Both files of one of pyrage's streams. It hides their errors, or drops them, so they are kept here."""

    def __init__(self, pieces: Iterator[bytes], consume: Consumer) -> None:
        self._pieces = pieces
        self._consume = consume
        self._piece, self._at = b"", 0
        self._output: list[bytes] = []
        self._waiting = 0
        self._error: BaseException | None = None

    def read(self, size: int) -> bytes:
        if self._error is not None:
            raise self._error
        if self._at >= len(self._piece):
            try:
                self._piece, self._at = next(self._pieces, b""), 0
            except BaseException as error:
                self._error = error
                raise
        self._at += size
        return self._piece[self._at - size : self._at]

    def write(self, data: bytes) -> int:
        self._output.append(data)
        self._waiting += len(data)
        if self._waiting >= PIECE:
            self._pass_on()
        return len(data)

    def flush(self) -> None:
        pass

    def _pass_on(self) -> None:
        output, self._output, self._waiting = self._output, [], 0
        try:
            self._consume(b"".join(output))
        except BaseException as error:
            self._error = error
            raise

    def run(self, stream: Callable[["Pump", "Pump"], object]) -> None:
        """In a thread, as a signal's exception would be hidden too."""
        with ThreadPoolExecutor(1) as thread:
            try:
                thread.submit(stream, self, self).result()
            except BaseException as error:
                self._error = self._error or error
        if self._error is not None:
            raise self._error
        self._pass_on()
