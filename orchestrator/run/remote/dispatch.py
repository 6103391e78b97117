"""The controller's end: it hands each visit to one worker, once, and accounts for it whatever becomes of the worker."""

import asyncio
import pickle
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

from orchestrator.errors import Unreachable
from orchestrator.events import HostOutcome, StateFinished, StateResult
from orchestrator.inventory.target import Target
from orchestrator.run.remote import messages
from orchestrator.run.remote.messages import Answer, Briefing, Consult, Ended, Order, Question, ToWorker, packed
from orchestrator.run.remote.shipping import Shipment, tree_of
from orchestrator.run.visit import Job, Workplace

_STOP_SECONDS = 20  # for a worker to end a visit; a host's runtime gets six


@dataclass(eq=False)
class Errand:
    order: Order
    result: "asyncio.Future[HostOutcome | Answer]"
    began: float = field(default_factory=time.monotonic)


@dataclass(eq=False)
class Hand:
    """A worker, as the controller sees it. `name` follows the word "the" in messages."""

    name: str
    post: Callable[[bytes], None]
    dismiss: Callable[[], None]
    heard_from: asyncio.Event = field(default_factory=asyncio.Event)  # it is ready, or lost
    lost: str | None = None  # the words for how
    errands: dict[int, Errand] = field(default_factory=dict)

    def tell(self, message: ToWorker) -> None:
        if not self.lost:
            self.post(packed([message]))


class Dispatcher(ABC):
    """Implements `Crew`, for one job. `home` is the run as this process would do it."""

    def __init__(self, job: Job, home: Workplace) -> None:
        self.home = home
        self._job = job
        self._tickets = count()
        self._states: dict[str, list[StateResult]] = {}  # so far, of each host at work
        self._asked: dict[tuple[str, str], asyncio.Task[Answer]] = {}
        self._consulting: set[asyncio.Task[None]] = set()
        self._questions_at_once = asyncio.Semaphore(home.settings.rollout.parallel)

    @abstractmethod
    async def find(self, order: Order) -> Hand | None:
        """A worker that is not lost; None if the host is not to start. Raises Unreachable."""

    def settled(self, order: Order, hand: Hand | None) -> None:  # noqa: B027
        """The order is done with, by `hand` or by nobody."""

    def briefing(self, shipment: Shipment) -> bytes:
        home = self.home
        inventory = home.inventory if tree_of(self._job) else ()
        matched_by = [Target(each.name, "", groups=each.groups, grains=each.grains) for each in inventory]
        return packed(Briefing(home.run, self._job, home.settings, matched_by, shipment))

    async def visit(self, job: Job, target: Target) -> HostOutcome:
        outcome = await self._see_through(target, None)
        assert isinstance(outcome, HostOutcome)
        return outcome

    async def close(self) -> None:
        tasks = [*self._consulting, *self._asked.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _see_through(self, target: Target, question: Question | None) -> HostOutcome | Answer:
        order, hand = Order(next(self._tickets), target, question), None
        try:
            hand = await self.find(order)
            return await self._supervise(order, hand) if hand else HostOutcome(target.name, "skipped")
        except Unreachable as error:
            return HostOutcome(target.name, "unreachable", str(error))
        except asyncio.CancelledError:
            return HostOutcome(target.name, "skipped")
        finally:
            self.settled(order, hand)

    async def _supervise(self, order: Order, hand: Hand) -> HostOutcome | Answer:
        loop, limit = asyncio.get_running_loop(), self.home.settings.host_timeout
        errand = hand.errands[order.ticket] = Errand(order, loop.create_future())
        hand.tell(order)
        try:
            await asyncio.wait([errand.result], timeout=None if order.question else limit)  # the worker keeps it too
        except asyncio.CancelledError as cancelled:
            hand.tell(messages.Cancel(order.ticket, str(cancelled) or "interrupted"))
        for _ in range(_STOP_SECONDS):  # in steps, since the time that this process stands still must not count
            if not errand.result.done():
                with suppress(asyncio.CancelledError):
                    await asyncio.wait([errand.result], timeout=1)
        if not errand.result.done():
            self.lose(hand, "stopped answering")
        return errand.result.result()

    def lose(self, hand: Hand, how: str) -> None:
        """Whatever it was given may have been done, so none of it is given out again."""
        if hand.lost:
            return
        hand.lost = f"the {hand.name} {how}"
        hand.heard_from.set()
        hand.dismiss()
        while hand.errands:
            _, errand = hand.errands.popitem()
            name, took = errand.order.target.name, round((time.monotonic() - errand.began) * 1000, 1)
            states = () if errand.order.question else tuple(self._states.pop(name, ()))
            shown = states or (() if self._job.verb == "apply" else None)
            errand.result.set_result(HostOutcome(name, "unknown", hand.lost, shown, duration_ms=took))

    def heard(self, hand: Hand, frame: bytes) -> None:
        for message in () if hand.lost else pickle.loads(frame):
            if isinstance(message, StateFinished):
                self._states.setdefault(message.host, []).append(message.state)
                self.home.emit(message)
            elif isinstance(message, Ended):
                hand.errands.pop(message.ticket).result.set_result(self._result(message))
            elif isinstance(message, Consult):
                task = asyncio.create_task(self._consult(hand, message))
                self._consulting.add(task)
                task.add_done_callback(self._consulting.discard)
            elif isinstance(message, messages.Ready) and message.error:
                self.lose(hand, message.error)
            elif isinstance(message, messages.Ready):
                hand.heard_from.set()
            else:
                self.home.emit(message)

    def _result(self, ended: Ended) -> HostOutcome | Answer:
        if isinstance(ended.result, Answer) or ended.states is None:
            return ended.result
        reported = self._states.pop(ended.result.host, [])
        return replace(ended.result, states=tuple(reported[it] if isinstance(it, int) else it for it in ended.states))

    @cached_property
    def _by_name(self) -> dict[str, Target]:
        return {target.name: target for target in self.home.inventory}

    async def _consult(self, hand: Hand, consult: Consult) -> None:
        key = consult.question.key
        for name in consult.names:
            if (name, key) not in self._asked:
                self._asked[name, key] = asyncio.create_task(self._ask(self._by_name[name], consult.question))
        answers = {name: await asyncio.shield(self._asked[name, key]) for name in consult.names}
        hand.tell(messages.Told(consult.number, answers))

    async def _ask(self, target: Target, question: Question) -> Answer:
        async with self._questions_at_once:
            result = await self._see_through(target, question)
        if isinstance(result, Answer):
            return result
        return Answer(error=f"the mine has no answer from {target.name}: {result.error or 'the run was stopped'}")
