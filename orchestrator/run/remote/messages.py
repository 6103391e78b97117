"""What the controller and a worker tell each other. Both ends are ours, so a frame is a pickled list of these."""

import asyncio
import copyreg
import io
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, cast

from orchestrator.events import Event, HostOutcome, Returned, StateFinished, StateResult
from orchestrator.inventory.target import Target
from orchestrator.run.remote.shipping import Shipment
from orchestrator.run.settings import Settings
from orchestrator.run.visit import Job
from thin_runtime.common import frames

_DEEPEST = 150  # more than any report shows


@dataclass(frozen=True, slots=True)
class Briefing:
    """The first frame that a worker gets. Of `inventory` it learns only what `mine.get` matches by."""

    run: str
    job: Job
    settings: Settings
    inventory: Sequence[Target]
    shipment: Shipment = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Question:
    """For the mine. `work` stays pickled on its way from one worker to another."""

    key: str
    work: bytes


@dataclass(frozen=True, slots=True)
class Answer:
    """A host's pickled answer to a Question, or why there is none."""

    value: bytes = b""
    error: str | None = None


@dataclass(frozen=True, slots=True)
class Order:
    """To a worker: run the job on this host, or put the question to it."""

    ticket: int
    target: Target
    question: Question | None


@dataclass(frozen=True, slots=True)
class Cancel:
    ticket: int
    why: str


@dataclass(frozen=True, slots=True)
class Told:
    """To a worker: the answers to its Consult, by host."""

    number: int
    answers: dict[str, Answer]


@dataclass(frozen=True, slots=True)
class Ready:
    """From a worker: it has its briefing, or could not take it in."""

    error: str | None = None


@dataclass(frozen=True, slots=True)
class Consult:
    """From a worker: what do these hosts answer?"""

    number: int
    question: Question
    names: list[str]


@dataclass(frozen=True, slots=True)
class Ended:
    """From a worker. The outcome's states are in `states`, where a number stands for that StateFinished of the host."""

    ticket: int
    result: HostOutcome | Answer
    states: Sequence[int | StateResult] | None = None


ToWorker = Order | Cancel | Told
FromWorker = Ready | Consult | Ended | Event


def _by_fields(kind: type) -> Callable[[Any], Any]:
    values = attrgetter(*(each.name for each in fields(kind)))
    return lambda value: (kind, values(value))


def _pruned(value: Any, depth: int = 0) -> Any:
    if not isinstance(value, dict | list | tuple):
        return value
    if depth > _DEEPEST:
        return "(nested too deeply)"
    if isinstance(value, dict):
        return {key: _pruned(item, depth + 1) for key, item in value.items()}
    return (list if isinstance(value, list) else tuple)([_pruned(item, depth + 1) for item in value])


def _pruning(result: StateResult | Returned) -> Any:
    return type(result), tuple(_pruned(getattr(result, each.name)) for each in fields(result))


class _Pickler(pickle.Pickler):
    dispatch_table = {**copyreg.dispatch_table, **{it: _by_fields(it) for it in (StateFinished, StateResult, Target)}}


class _PruningPickler(pickle.Pickler):
    """A host can send a result that nests deeper than pickle goes."""

    dispatch_table = {**copyreg.dispatch_table, StateResult: _pruning, Returned: _pruning}


def packed(value: Any) -> bytes:
    """What comes in great numbers goes as its constructor's arguments, which is several times faster."""
    try:
        _Pickler(buffer := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(value)
    except RecursionError:
        _PruningPickler(buffer := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(value)
    return buffer.getvalue()


class Line(asyncio.Protocol):
    """Frames over a socket. What is sent before it is connected waits."""

    def __init__(self, heard: Callable[[bytes], None], ended: Callable[[], None]) -> None:
        self._heard = heard
        self._ended = ended
        self._splitter = frames.Splitter()
        self._early: list[bytes] = []
        self._transport: asyncio.Transport | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        while self._early:
            self.send(self._early.pop(0))

    def data_received(self, data: bytes) -> None:
        for message in self._splitter.feed(data):
            self._heard(bytes(message))

    def connection_lost(self, exc: Exception | None) -> None:
        self._ended()

    def send(self, message: bytes) -> None:
        if self._transport is None:
            self._early.append(message)
        elif not self._transport.is_closing():
            self._transport.write(frames.frame(message))

    def close(self) -> None:
        if self._transport is not None:
            self._transport.abort()
