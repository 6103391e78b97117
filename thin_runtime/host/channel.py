"""The host's end of the channel to the controller."""

import marshal
import os
import select
import time
from _thread import allocate_lock

from thin_runtime.common import frames
from thin_runtime.common.errors import Cancelled, HostError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

_FLUSH_SECONDS = 0.1


class Answer:
    """The controller's reply to a request, which may still be on its way."""

    def __init__(self) -> None:
        self._arrived = allocate_lock()
        self._arrived.acquire()
        self._kind: "int | None" = None
        self._body: "Any" = None

    def settle(self, kind: "int | None", body: "Any") -> None:
        self._kind, self._body = kind, body
        self._arrived.release()

    def wait(self) -> "Any":
        with self._arrived:
            if self._kind is None:
                raise Cancelled
            if self._kind == frames.FAULT:
                raise HostError(self._body)
            return self._body


class Channel:
    """One thread calls `listen`; any thread may send."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._sending = allocate_lock()
        self._unsent: "list[bytes]" = []
        self._answers: "dict[int, Answer]" = {}
        self._ended = False

    def ask(self, request: str, **body: "Any") -> "Any":
        """Raises HostError if the controller refuses."""
        return self.ask_ahead(request, **body).wait()

    def ask_ahead(self, request: str, **body: "Any") -> Answer:
        """Send a request without waiting, so that several can share a round trip."""
        answer = Answer()
        self._answers[id(answer)] = answer
        if self._ended:
            raise Cancelled
        self.send(frames.REQUEST, id(answer), request, body)
        return answer

    def note(self, name: str, body: object) -> None:
        """Notes leave in groups: with the next other message, or within a tenth of a second."""
        self._queue(frames.NOTE, 0, name, body)

    def send(self, kind: int, number: int, name: str, body: object) -> None:
        self._queue(kind, number, name, body)
        self.flush()

    def _queue(self, kind: int, number: int, name: str, body: object) -> None:
        message = frames.to_msgpack((kind, number, name, body))
        if len(message) > frames.LARGEST_FROM_HOST:
            raise HostError(f"{len(message)} bytes are too many to send back; the limit is {frames.LARGEST_FROM_HOST}")
        self._unsent.append(frames.frame(message))

    def flush(self, wait: bool = True) -> None:
        if not self._unsent or not self._sending.acquire(wait):
            return
        try:
            count = len(self._unsent)
            data = memoryview(b"".join(self._unsent[:count]))
            del self._unsent[:count]
            while data:
                data = data[os.write(self._outgoing, data) :]
        except OSError:
            pass  # the controller is gone, as `listen` will find
        finally:
            self._sending.release()

    def listen(self, on_request: "Callable[[int, str, dict[str, Any]], None]") -> None:
        """Return when the controller closes the channel or falls silent."""
        splitter = frames.Splitter()
        heard = time.monotonic()
        poller = select.poll()
        poller.register(self._incoming, select.POLLIN)
        while time.monotonic() - heard < frames.SILENCE_SECONDS:
            if poller.poll(_FLUSH_SECONDS * 1000):
                data = os.read(self._incoming, 1 << 20)
                if not data:
                    return
                heard = time.monotonic()
                for message in splitter.feed(data):
                    self._receive(marshal.loads(message), on_request)
            else:
                self.flush(wait=False)

    def _receive(self, message: "Any", on_request: "Callable[[int, str, dict[str, Any]], None]") -> None:
        kind, number, name, body = message
        if kind == frames.REQUEST:
            on_request(number, name, body)
        elif kind != frames.NOTE:  # the controller's only note is its heartbeat
            self._answers.pop(number).settle(kind, body)

    def end(self) -> None:
        """Wake all who wait for an answer that will not come."""
        self._ended = True
        while self._answers:
            self._answers.popitem()[1].settle(None, None)
