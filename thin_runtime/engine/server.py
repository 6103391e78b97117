"""The runtime's life: answer the controller's requests, each in a thread, until the channel ends."""

import os
import time
from _signal import SIGHUP, SIGINT, SIGTERM, signal  # type: ignore[import-not-found]
from _thread import start_new_thread

from thin_runtime.common import frames, registry
from thin_runtime.common.errors import Cancelled, describe
from thin_runtime.host.channel import Channel
from thin_runtime.host.context import RunContext
from thin_runtime.host.processes import GRACE_SECONDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn


def _take_channel() -> Channel:
    """Move the protocol off the standard streams, so that a stray print or read cannot break it."""
    channel = Channel(os.dup(0), os.dup(1))
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    os.close(nothing)
    return channel


class Server:
    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._busy: "set[int]" = set()

    def start(self, number: int, name: str, body: "dict[str, Any]") -> None:
        self._busy.add(number)
        start_new_thread(self._answer, (number, name, body))

    def _answer(self, number: int, name: str, body: "dict[str, Any]") -> None:
        channel = self._context.channel
        try:
            entry = registry.find("request", name)
            assert entry is not None, name
            channel.send(frames.REPLY, number, name, entry.call(self._context, **body))
        except Cancelled:
            channel.send(frames.FAULT, number, "stopped", "the run was stopped on the host")
        except BaseException as error:
            channel.send(frames.FAULT, number, name, describe(error))
        finally:
            self._busy.discard(number)

    def on_signal(self, number: int, frame: object) -> None:
        if not self._context.processes.stopping:
            raise Cancelled

    def wind_down(self) -> None:
        """End the running commands, but wait for a package transaction however long it takes."""
        processes = self._context.processes
        processes.stopping = True
        self._context.channel.end()
        last_transaction = time.monotonic()
        while self._busy and time.monotonic() < last_transaction + 3 * GRACE_SECONDS:
            if processes.transactions:
                last_transaction = time.monotonic()
            time.sleep(0.005)


def serve(state_dir: "str | None", first_request: "tuple[int, str, dict[str, Any]]") -> "NoReturn":
    registry.INDEX.update(__import__("thin_runtime.index", fromlist=["INDEX"]).INDEX)  # made by the controller
    context = RunContext(_take_channel(), state_dir)
    server = Server(context)
    try:
        for number in (SIGHUP, SIGINT, SIGTERM):
            signal(number, server.on_signal)
        server.start(*first_request)
        context.channel.listen(server.start)
    except (Cancelled, OSError):
        pass
    server.wind_down()
    os._exit(0)
