"""Workers of a Dask cluster. Dask chooses the worker for each host, and the controller grants it the host once."""

import asyncio
import logging
import os
import re
import time
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from distributed import Client, Security

from orchestrator import __version__
from orchestrator.errors import Unreachable, UsageError
from orchestrator.run.remote import outpost
from orchestrator.run.remote.dispatch import Dispatcher, Hand
from orchestrator.run.remote.messages import Order
from orchestrator.run.remote.post import CLAIM, FRAME, GONE, RELEASE, SILENCE_SECONDS, Mailbox, Outbox
from orchestrator.run.remote.shipping import pack
from orchestrator.run.settings import Scheduler
from orchestrator.run.visit import Job, Workplace

_log = logging.getLogger(__name__)
_SHARE = 2.0**-20  # of a site's resource: it only pins a task, and the worker's threads limit how many run
_MOST_LOST = 3  # workers that claim a host, and are lost before it is granted
_ROLL_SECONDS = 0.5
_CLOSING_SECONDS = 3


def _resource(site: str | None) -> str:
    """The empty name is one that every worker has."""
    return f"site:{site}" if site else ""


def _security(scheduler: Scheduler) -> Any:
    """Files that are not named come from Dask's own configuration. Raises UsageError."""
    if not scheduler.address.startswith("tls://"):
        return None
    named = {"tls_ca_file": scheduler.ca, "tls_client_cert": scheduler.cert, "tls_client_key": scheduler.key}
    security: Any = Security(require_encryption=True, **{key: path for key, path in named.items() if path})
    if not (security.tls_ca_file and security.tls_client_cert):
        raise UsageError("a tls:// scheduler needs --tls-ca and --tls-cert, and --tls-key if the key is kept apart")
    try:
        security.get_connection_args("client")
    except OSError as error:
        raise UsageError(f"the files for TLS cannot be used: {error.strerror or error}") from None
    return security


@dataclass
class _Post:
    address: str
    hand: Hand
    outbox: Outbox
    heard_at: float


class Cluster(Dispatcher):
    """`halted` is set once no further host may start. Raises UsageError."""

    def __init__(self, job: Job, home: Workplace, scheduler: Scheduler, halted: asyncio.Event) -> None:
        super().__init__(job, home)
        self._address = scheduler.address
        self._security = _security(scheduler)
        self._briefing = self.briefing(pack(job))
        self._halted = halted
        self._patience = home.settings.login.connect_limit()
        self._channel = f"orch-{os.urandom(8).hex()}"
        self._client: Any = None
        self._posts: dict[str, _Post] = {}
        self._outboxes: dict[Hand, Outbox] = {}
        self._tasks: dict[int, Any] = {}  # Dask's futures, by ticket
        self._unclaimed: dict[int, tuple[str, asyncio.Future[Hand | None]]] = {}
        self._questions: set[int] = set()  # the tickets that are the mine's
        self._resources: dict[str, set[str]] = {}  # of each Dask worker
        self._last_seen: dict[str, float] = {}  # each resource
        self._began = self._rolled = time.monotonic()
        self._trouble: str | None = None
        self._connected = asyncio.Event()
        if not home.settings.login.verbosity:
            logging.getLogger("distributed").setLevel(logging.CRITICAL)
        self._serving = asyncio.create_task(self._serve())

    async def _serve(self) -> None:
        chores: list[asyncio.Task[None]] = []
        try:
            await asyncio.wait_for(self._connect(), self._patience)
            chores = [asyncio.create_task(self._read()), asyncio.create_task(self._watch())]
            await asyncio.gather(*chores)
        except Exception as error:
            what = "lost" if self._connected.is_set() else "cannot reach"
            why = re.sub(r"^in <.*?>: ", "", str(error.__cause__ or error))
            self._trouble = f"{what} the scheduler {self._address}: {why or 'timed out'}"
            for post in self._posts.values():
                self.lose(post.hand, f"was cut off: {self._trouble}")
            self._turn_away(self._unclaimed)
        finally:
            self._connected.set()
            for chore in chores:
                chore.cancel()

    async def _connect(self) -> None:
        warnings.filterwarnings("ignore", "Mismatched versions", module="distributed")  # orch's own is checked
        options = {"security": self._security, "timeout": self._patience * 0.9, "set_as_default": False}
        self._client = Client(self._address, asynchronous=True, direct_to_workers=False, **options)
        await self._client
        self._inbox = Mailbox(self._client, self._channel)
        self._began = time.monotonic()
        await self._take_roll()
        self._connected.set()

    async def _read(self) -> None:
        async for name, letters in self._inbox.parcels():
            post = self._posts.get(name) or self._welcome(name)
            post.heard_at = time.monotonic()
            for word, value in letters:
                if word == FRAME:
                    self.heard(post.hand, value)
                elif word == CLAIM:
                    self._claim(post, value)
                else:
                    self.lose(post.hand, "lost its orch process")

    def _welcome(self, name: str) -> _Post:
        address, outbox = name.split()[0], Outbox(Mailbox(self._client, f"{self._channel} {name}"), "")
        hand = Hand(f"Dask worker {address}", outbox.put_frame, partial(outbox.put, GONE))
        hand.post(self._briefing)
        self._posts[name], self._outboxes[hand] = _Post(address, hand, outbox, 0), outbox
        self._turn_away(self._questions)  # they may now pass Dask's queue
        return self._posts[name]

    def _claim(self, post: _Post, ticket: int) -> None:
        """Only the first claim of a ticket is granted."""
        _, claimed = self._unclaimed.pop(ticket, ("", None))
        if claimed is None or claimed.done():
            _log.info("%s ran a task again, which was refused", post.address)
            post.outbox.put(RELEASE, ticket)
        else:
            claimed.set_result(post.hand)

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_ROLL_SECONDS)
            await asyncio.wait_for(self._take_roll(), SILENCE_SECONDS)

    async def _take_roll(self) -> None:
        known = list(self._posts.values())  # one that is welcomed meanwhile may be newer than the answer
        workers = (await self._client.scheduler.identity(n_workers=-1))["workers"]
        self._rolled = time.monotonic()
        self._resources = {address: {"", *worker["resources"]} for address, worker in workers.items()}
        self._last_seen.update({name: self._rolled for names in self._resources.values() for name in names})
        for post in known:
            if post.address not in workers or self._rolled - post.heard_at > SILENCE_SECONDS:
                self.lose(post.hand, "was lost")
        waiting = self._unclaimed.items()
        self._turn_away([ticket for ticket, (resource, _) in waiting if self._halted.is_set() or self._lacks(resource)])

    def _lacks(self, resource: str) -> bool:
        return self._rolled - self._last_seen.get(resource, self._began) > self._patience

    def _turn_away(self, tickets: Iterable[int]) -> None:
        for ticket in list(tickets):
            _, claimed = self._unclaimed.pop(ticket, ("", None))
            if claimed is not None and not claimed.done():
                claimed.set_result(None)

    async def find(self, order: Order) -> Hand | None:
        await self._connected.wait()
        resource, lost = _resource(order.target.site), 0
        self._questions.update([order.ticket] if order.question else [])
        while order.question or not self._halted.is_set():
            if self._trouble:
                raise Unreachable(self._trouble)
            if self._lacks(resource):
                which = f"with `--resources {resource}=1`" if resource else "at all"
                raise Unreachable(f"timed out after {self._patience:g} s: the cluster has no worker {which}")
            hand = (order.question and self._at_work_for(resource)) or await self._claimant(order.ticket, resource)
            if hand is None:
                continue
            await hand.heard_from.wait()
            if hand.lost and (lost := lost + 1) >= _MOST_LOST:
                raise Unreachable(f"not started: {hand.lost}")
            if not hand.lost and (order.question or not self._halted.is_set()):
                return hand
            self.settled(order, hand)
        return None

    def _at_work_for(self, resource: str) -> Hand | None:
        """The mine's questions pass Dask's queue: the hosts that wait for the answers may fill every thread."""
        posts = [post for post in self._posts.values() if resource in self._resources.get(post.address, ())]
        return min((post.hand for post in posts if not post.hand.lost), key=lambda it: len(it.errands), default=None)

    async def _claimant(self, ticket: int, resource: str) -> Hand | None:
        claimed: asyncio.Future[Hand | None] = asyncio.get_running_loop().create_future()
        self._unclaimed[ticket] = resource, claimed
        options = {"resources": {resource: _SHARE} if resource else None, "priority": -ticket, "retries": 0}
        try:
            task = self._client.submit(outpost.visit, self._channel, ticket, __version__, pure=False, **options)
        except Exception as error:
            raise Unreachable(f"lost the scheduler {self._address}: {error}") from None
        self._tasks[ticket] = task
        failure = asyncio.ensure_future(task.exception())
        try:
            await asyncio.wait([claimed, failure], return_when=asyncio.FIRST_COMPLETED)
            if claimed.done():
                return claimed.result()
            why = "it was cancelled" if failure.cancelled() else failure.exception() or failure.result()
            raise Unreachable(f"the cluster did not start this host: {why or 'its orch process ended'}")
        finally:
            failure.cancel()
            self._unclaimed.pop(ticket, None)

    def settled(self, order: Order, hand: Hand | None) -> None:
        self._questions.discard(order.ticket)
        if task := self._tasks.pop(order.ticket, None):
            task.release()
            if hand:
                self._outboxes[hand].put(RELEASE, order.ticket)

    async def close(self) -> None:
        await super().close()
        self._serving.cancel()
        with suppress(Exception):  # outposts that hear nothing end by themselves
            await asyncio.wait_for(self._dismiss(), _CLOSING_SECONDS)
        for outbox in self._outboxes.values():
            outbox.sending.cancel()
        with suppress(Exception):
            await asyncio.wait_for(self._client.close(), _CLOSING_SECONDS)

    async def _dismiss(self) -> None:
        for post in self._posts.values():
            post.outbox.put(GONE)
        for post in self._posts.values():
            await post.outbox.sending
            await post.outbox.mailbox.close(discard=post.address not in self._resources)
        await self._inbox.close(discard=True)
