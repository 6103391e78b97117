"""A worker process. It visits the hosts that it is told to, and decides nothing."""

import asyncio
import gc
import os
import pickle
import signal
import socket
import sys
import traceback
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any, NoReturn

from orchestrator.bridge import bridged, wait_for
from orchestrator.errors import UsageError
from orchestrator.events import Event, HostOutcome, StateFinished, StateResult
from orchestrator.fileserver.site import Site
from orchestrator.inventory.target import Target
from orchestrator.run.garbage import Sweeper
from orchestrator.run.remote import messages
from orchestrator.run.remote.messages import Answer, Briefing, Consult, Ended, FromWorker, Line, Order, Question, packed
from orchestrator.run.remote.shipping import tree_of, unpack
from orchestrator.run.visit import Workplace
from orchestrator.scratch import memory_folder, scratch_folder
from orchestrator.transport.connector import most_hosts_at_once
from orchestrator.transport.ssh.library import import_asyncssh
from thin_runtime.common import frames
from thin_runtime.common.errors import HostError

_BATCH_SECONDS = 0.03
_CLOSING_SECONDS = 2


class _FleetMine:
    """Implements `Peers` through the controller, which has each host asked once, by a worker that can reach it."""

    def __init__(self, targets: Sequence[Target], send: Callable[[Consult], None]) -> None:
        self.targets = targets
        self._send = send
        self._numbers = count()
        self._open: dict[int, asyncio.Future[dict[str, Any]]] = {}
        self._asked: defaultdict[str, dict[str, asyncio.Future[dict[str, Any]]]] = defaultdict(dict)

    def each(self, targets: Sequence[Target], work: Callable[[Any], Any], key: str) -> dict[str, Any]:
        asked, names = self._asked[key], [target.name for target in targets]
        if new := [name for name in names if name not in asked]:
            consult = Consult(next(self._numbers), Question(key, packed(work)), new)
            self._open[consult.number] = asyncio.get_running_loop().create_future()
            asked.update(dict.fromkeys(new, self._open[consult.number]))
            self._send(consult)
        for batch in {asked[name] for name in names}:
            wait_for(asyncio.shield(batch))
        answers = {name: asked[name].result()[name] for name in names}
        for answer in answers.values():
            if isinstance(answer, Answer):
                raise HostError(answer.error)
        return answers

    def told(self, told: messages.Told) -> None:
        answers = {name: each if each.error else pickle.loads(each.value) for name, each in told.answers.items()}
        self._open.pop(told.number).set_result(answers)


class Worker:
    """Made before the fork, so that workers share what it loads. `paths` are the controller's for shipped files."""

    def __init__(self, briefing: Briefing, paths: dict[str, str]) -> None:
        self._job = briefing.job
        self._paths = paths
        self._workplace = Workplace(briefing.run, briefing.settings, briefing.inventory, self._emit)
        self._peers = _FleetMine(briefing.inventory, self._send)
        self._over = asyncio.Event()
        self._line = Line(self._heard, self._over.set)
        self._sweeper = Sweeper()
        self._unsent: list[FromWorker] = []
        self._tasks: dict[int, asyncio.Task[Any]] = {}
        self._reported: defaultdict[str, list[StateResult]] = defaultdict(list)
        if tree := tree_of(self._job):
            from orchestrator.run.host import Host
            from orchestrator.run.mine import Mine

            site = self._workplace.shared((Site, repr(tree)), lambda: Site(tree))
            self._workplace.shared((Mine, site), lambda: self._peers)
            self._mine = Mine(self._workplace, lambda visit: Host(visit, tree, may_write=False).open())
            for each in (*site.pillar.trees.values(), *site.states.trees.values()):
                each.read_ahead()  # or a later batch could get a file that the first batch never tried

    async def serve(self, connection: socket.socket) -> None:
        await asyncio.get_running_loop().create_unix_connection(lambda: self._line, sock=connection)
        self._send(messages.Ready())
        self._flush()
        await self._over.wait()
        if not self._tasks:  # else the controller is gone, and the hosts must lose their connections at once
            await asyncio.wait([asyncio.create_task(self._workplace.close())], timeout=_CLOSING_SECONDS)

    def _heard(self, frame: bytes) -> None:
        for message in pickle.loads(frame):
            if isinstance(message, Order):
                target, question = message.target, message.question
                work = self._answer(target, question) if question else self._workplace.visit(self._job, target)
                self._tasks[message.ticket] = asyncio.create_task(work)
                self._tasks[message.ticket].add_done_callback(partial(self._finished, message))
            elif isinstance(message, messages.Told):
                self._peers.told(message)
            elif message.ticket in self._tasks:
                self._tasks[message.ticket].cancel(message.why)

    async def _answer(self, target: Target, question: Question) -> Answer:
        try:
            answers = await bridged(lambda: self._mine.each([target], pickle.loads(question.work), question.key))
        except HostError as error:
            return Answer(error=self._as_on_controller(str(error)))
        return Answer(packed(answers[target.name]))

    def _finished(self, order: Order, task: "asyncio.Task[Any]") -> None:
        del self._tasks[order.ticket]
        try:
            result = HostOutcome(order.target.name, "skipped") if task.cancelled() else task.result()
            ended = packed([self._ended(order.ticket, result)])
        except Exception:
            bug = HostOutcome(order.target.name, "unknown", f"a bug in orch:\n{traceback.format_exc()}", bug=True)
            ended = packed([Ended(order.ticket, bug)])
        self._flush()
        self._line.send(ended)
        self._sweeper.host_ended()

    def _ended(self, ticket: int, result: HostOutcome | Answer) -> Ended:
        if isinstance(result, Answer):
            return Ended(ticket, result)
        reported = self._reported.pop(result.host, [])
        numbers = {id(state): number for number, state in enumerate(reported)}
        states = None if result.states is None else [numbers.get(id(state), state) for state in result.states]
        error = result.error and self._as_on_controller(result.error)
        warnings = tuple(map(self._as_on_controller, result.warnings))
        return Ended(ticket, replace(result, states=None, error=error, warnings=warnings), states)

    def _as_on_controller(self, words: str) -> str:
        for here, there in self._paths.items():
            words = words.replace(here, there)
        return words

    def _emit(self, event: Event) -> None:
        if isinstance(event, StateFinished):
            self._reported[event.host].append(event.state)
        self._send(event)

    def _send(self, message: FromWorker) -> None:
        if not self._unsent:
            asyncio.get_running_loop().call_later(_BATCH_SECONDS, self._flush)
        self._unsent.append(message)

    def _flush(self) -> None:
        if self._unsent:
            batch, self._unsent = self._unsent, []
            try:
                self._line.send(packed(batch))
            except Exception:  # the controller would wait for ever for what was lost; a dead worker it notices
                self._line.close()
                raise


def _briefed(connection: socket.socket, cleanup: ExitStack) -> Worker:
    """Raises EOFError if there is nothing to do."""
    size = int.from_bytes(_received(connection, 4), "big")
    briefing: Briefing = pickle.loads(_received(connection, size))
    if not briefing.shipment:
        return Worker(briefing, {})
    try:
        folder = cleanup.enter_context(scratch_folder(memory_folder()))  # the pillar must reach no disk
        job, paths = unpack(briefing.job, briefing.shipment, str(folder))
    except (OSError, UsageError) as error:
        why = error.strerror if isinstance(error, OSError) else "it has no /dev/shm"
        connection.sendall(frames.frame(packed([messages.Ready(f"cannot keep the run's files in memory: {why}")])))
        raise EOFError from None
    return Worker(replace(briefing, job=job, shipment={}), paths)


def _received(connection: socket.socket, size: int) -> bytearray:
    data = bytearray()
    while len(data) < size:
        if not (piece := connection.recv(min(size - len(data), 1 << 20))):
            raise EOFError
        data += piece
    return data


def _serve(worker: Worker, own: socket.socket, connections: Sequence[socket.socket]) -> None:
    for connection in connections:
        if connection is not own:
            connection.close()
    asyncio.new_event_loop().run_until_complete(worker.serve(own))  # not `run`, which would wait for every visit


def _work(connections: Sequence[socket.socket]) -> None:
    gc.disable()
    most_hosts_at_once()
    import_asyncssh()
    with ExitStack() as cleanup:
        worker = _briefed(connections[0], cleanup)
        gc.freeze()  # the collector would write to every page that the workers share
        gc.enable()
        children = []
        for connection in connections[1:]:
            with suppress(OSError):  # the controller sees that line end
                children.append(os.fork() or _exit_after(partial(_serve, worker, connection, connections)))
        _serve(worker, connections[0], connections)
    for child in children:
        os.waitpid(child, 0)


def _exit_after(work: Callable[[], None]) -> NoReturn:
    code = 70
    try:
        work()
        code = 0
    except (EOFError, ConnectionError):
        pass
    except Exception:
        traceback.print_exc()
    finally:
        with suppress(OSError, AttributeError):
            sys.stdout.flush()
        os._exit(code)


def main(descriptors: str) -> NoReturn:
    # A service manager signals every process; the controller then says what to stop. Children inherit no handler.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    connections = [socket.socket(fileno=int(number)) for number in descriptors.split(",")]
    for connection in connections:
        connection.set_inheritable(False)
    _exit_after(partial(_work, connections))
