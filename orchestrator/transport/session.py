"""The controller's end of the channel to a host's runtime. What the host sends is only ever data."""

import asyncio
import marshal
import shlex
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib.util import MAGIC_NUMBER
from itertools import count
from typing import Any

import msgpack

from orchestrator.errors import LinkLost, TreeError, Unreachable
from orchestrator.inventory.target import Target
from orchestrator.runtime import runtime
from orchestrator.transport.link import Link, Program
from thin_runtime.common import frames
from thin_runtime.common.errors import HostError

Handler = Callable[..., Awaitable[Any]]

_FIRST_STAGE = "import sys;r=sys.stdin.buffer;exec(r.read(int(r.readline())))"
_PYTHONS = ["python3", "/usr/libexec/platform-python", *(f"python3.{minor}" for minor in range(14, 5, -1))]
_INSTALL = {
    "apt-get": "apt-get update && apt-get install -y python3",
    "dnf": "dnf install -y python3",
    "yum": "yum install -y python3",
    "zypper": "zypper -n install python3",
    "pacman": "pacman -Sy --noconfirm python",
    "apk": "apk add python3",
}
_NO_PYTHON = 97
_MOST_OPEN_REQUESTS = 256
_MOST_ITEMS = 4_000_000
_STOP_SECONDS = 6


def _start_script(target: Target) -> str:
    """Python gets a UTF-8 locale; the runtime gives its children the login's own again."""
    pythons = shlex.join([target.python] if target.python else _PYTHONS)
    start = f'ORCH_LC_ALL="$LC_ALL" LC_ALL=C.UTF-8 exec "$p" -IS -X utf8 -c "{_FIRST_STAGE}"'
    return (
        f'for p in {pythons}; do command -v "$p" >/dev/null && {start}; done; '
        f"for p in {' '.join(_INSTALL)}; do command -v $p >/dev/null && echo $p >&2 && break; done; exit {_NO_PYTHON}"
    )


def _dumps(value: Any) -> bytes:
    return marshal.dumps(value, frames.MARSHAL_VERSION)


class _Budget:
    """A byte of MessagePack can become a container of sixty, so the number of items is limited too."""

    def __init__(self) -> None:
        self._left = _MOST_ITEMS

    def spend(self, container: Any) -> Any:
        self._left -= len(container) + 1
        if self._left < 0:
            raise ValueError(f"more than {_MOST_ITEMS:,} items in one message")
        return container


def _loads(message: bytearray) -> Any:
    spend = _Budget().spend if len(message) > _MOST_ITEMS else None
    return msgpack.unpackb(
        message,
        strict_map_key=False,
        unicode_errors="surrogateescape",
        max_ext_len=0,
        max_array_len=_MOST_ITEMS,
        max_map_len=_MOST_ITEMS,
        list_hook=spend,
        object_hook=spend,
    )


class Session:
    """Set `handlers` for the host's requests and `listeners` for its notes."""

    def __init__(self, target: Target) -> None:
        self.handlers: dict[str, Handler] = {}
        self.listeners: dict[str, Callable[..., None]] = {}
        self._target = target
        self._program: Program | None = None
        self._numbers = count(1)
        self._answers: dict[int, asyncio.Future[Any]] = {}
        self._serving: set[asyncio.Task[None]] = set()
        self._receiver: asyncio.Task[None] | None = None
        self._heartbeat: asyncio.TimerHandle | None = None
        self._failure: Exception | None = None
        self._greeted = False
        self._closing = False
        self._stderr = b""

    async def open(self, link: Link, may_write: bool, **hello: Any) -> Any:
        """Start the runtime and give its answer to `hello`, all in one round trip if the host has it cached."""
        number, answer = self._expect()
        setup = {
            "version": runtime().version,
            "magic": MAGIC_NUMBER,
            "state_dir": self._target.state_dir,
            "may_write": may_write,
            "request": (number, "hello", {"may_write": may_write, **hello}),
        }
        self._program = await link.start(_start_script(self._target))
        self._program.write(b"%d\n%s%s" % (len(runtime().boot), runtime().boot, _dumps(_dumps(setup))))
        self._receiver = asyncio.create_task(self._receive(self._program))
        try:
            return await answer
        except HostError as error:
            raise Unreachable(f"the runtime did not start: {error}") from None

    async def ask(self, request: str, **body: Any) -> Any:
        """Raises HostError if the host answers with a failure, and LinkLost if it does not answer."""
        if self._failure is not None:
            raise self._failure
        number, answer = self._expect()
        self._send(frames.REQUEST, number, request, body)
        return await answer

    async def close(self) -> None:
        """The end of its input stops the runtime. If it was at work, wait a moment for its last results."""
        self._closing = True
        for pending in (self._heartbeat, *self._serving):
            if pending is not None:
                pending.cancel()
        self.handlers.clear()  # they hold the host's whole low state
        if self._program is None or self._receiver is None:
            return
        try:
            if self._failure is None:
                self._program.close_input()
            if self._answers and self._greeted:
                await asyncio.wait([self._receiver], timeout=_STOP_SECONDS)
        finally:
            self._receiver.cancel()
            self.listeners.clear()
            self._program.close()

    def _expect(self) -> tuple[int, "asyncio.Future[Any]"]:
        number = next(self._numbers)
        self._answers[number] = asyncio.get_running_loop().create_future()
        return number, self._answers[number]

    def _send(self, kind: int, number: int, name: str, body: object) -> None:
        try:
            message = frames.frame(_dumps((kind, number, name, body)))
        except ValueError:
            self._answers.pop(number, None)
            raise HostError("only plain data (text, numbers, lists and mappings) can be sent to a host") from None
        if self._program is not None and self._failure is None and not self._closing:
            self._program.write(message)

    def _beat(self) -> None:
        if self._heartbeat is not None:
            self._send(frames.NOTE, 0, "", None)
        self._heartbeat = asyncio.get_running_loop().call_later(frames.HEARTBEAT_SECONDS, self._beat)

    async def _receive(self, program: Program) -> None:
        splitter = frames.Splitter(frames.LARGEST_FROM_HOST)
        try:
            while (output := await program.read()) is not None:
                stream, data = output
                if stream == "stderr":
                    self._stderr = (self._stderr + data)[-2000:]
                elif data:
                    for message in splitter.feed(data if self._greeted else self._greet(program, data)):
                        self._dispatch(*_loads(message))
            self._fail(self._why_it_ended(program))
        except (Unreachable, LinkLost) as error:
            self._fail(error)
        except (frames.FrameTooLarge, ValueError, TypeError, LookupError, RecursionError) as error:
            self._fail(LinkLost(f"the host broke the protocol: {error!r:.300}"))
        except Exception as bug:
            self._fail(bug)

    def _greet(self, program: Program, data: bytes) -> bytes:
        """The first byte says whether the host has the runtime (!), or wants its text (?) or its bytecode (=)."""
        if data[:1] not in b"!?=":
            raise Unreachable(f"{self._target.python or 'python3'} is not Python: it printed {data[:100]!r}")
        if data[:1] != b"!":
            program.write(_dumps(runtime().bytecode if data[:1] == b"=" else runtime().archive))
        self._greeted = True
        self._beat()
        return data[1:]

    def _why_it_ended(self, program: Program) -> Exception:
        said = self._stderr.decode(errors="replace").strip()
        if program.retcode == _NO_PYTHON and not self._greeted:
            return Unreachable(self._advice_on_python(said))
        if program.retcode is None:
            return LinkLost("the connection was lost")
        if not self._greeted:
            return Unreachable(f"Python did not start; orch needs 3.6 or later: {said}")
        return LinkLost(f"the runtime on the host ended with code {program.retcode}" + (f": {said}" if said else ""))

    def _advice_on_python(self, manager: str) -> str:
        if self._target.python:
            return f"there is no Python at {self._target.python}"
        command = shlex.quote(_INSTALL.get(manager.rpartition("\n")[2], "COMMAND THAT INSTALLS python3"))
        line = f"orch run -i INVENTORY -t {shlex.quote(self._target.name)} --sudo {command}"
        return f"the host has no Python 3. Name one with --python, or install it with: {line}"

    def _fail(self, error: Exception) -> None:
        self._failure = error
        for answer in self._answers.values():
            if not answer.done():
                answer.set_exception(error)
        self._answers.clear()

    def _dispatch(self, kind: int, number: int, name: str, body: Any) -> None:
        if kind == frames.NOTE:
            self.listeners[name](*body)
        elif kind == frames.REQUEST:
            if len(self._serving) >= _MOST_OPEN_REQUESTS:
                raise LinkLost(f"the host has more than {_MOST_OPEN_REQUESTS} requests open")
            task = asyncio.create_task(self._serve(number, name, body))
            self._serving.add(task)
            task.add_done_callback(self._serving.discard)
        elif not (answer := self._answers.pop(number)).done():
            if kind == frames.REPLY:
                answer.set_result(body)
            else:
                answer.set_exception(LinkLost(str(body)) if name == "stopped" else HostError(str(body)))

    async def _serve(self, number: int, name: str, body: Any) -> None:
        assert self._program is not None
        with suppress(LinkLost):
            await self._program.drain()  # a host that asks and does not read must not fill our memory
            try:
                self._send(frames.REPLY, number, name, await self.handlers[name](**body))
            except (HostError, TreeError) as error:
                self._send(frames.FAULT, number, name, str(error))
            except Exception as error:
                self._send(frames.FAULT, number, name, f"the controller could not answer `{name}`: {error!r}")
