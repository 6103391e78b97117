"""What a person at a terminal is asked. It is all asked before a run, whose processes then only read the answers."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol

from orchestrator.errors import Unreachable
from orchestrator.inventory.target import Target
from orchestrator.transport.connector import Connector
from orchestrator.transport.link import LoginSettings
from orchestrator.transport.ssh.route import Hop
from orchestrator.transport.ssh.trust import LoginRefused, UnknownKey

if TYPE_CHECKING:
    from orchestrator.transport.ssh.keys import KeyFile

_PROBE_SECONDS = 10
_PROBES_AT_ONCE = 64
_TRIES = 3


class Person(Protocol):
    def passphrase(self, path: str, again: bool) -> str:
        """Empty to do without the key."""

    def trusts(self, keys: Sequence[tuple[str, str]]) -> bool:
        """Each is a host's name and its key's fingerprint."""


def with_answers(settings: LoginSettings, targets: Sequence[Target], person: Person) -> LoginSettings:
    """Hosts are contacted only if their keys are new, or to see whether an encrypted key is needed."""
    # The loop runs only between questions, so that Ctrl-C at one of them is a plain KeyboardInterrupt.
    loop = asyncio.new_event_loop()
    interview = _Interview(settings, person, loop)
    try:
        interview.conduct(targets)
    finally:
        for task in asyncio.all_tasks(loop):
            task.cancel()
        loop.run_until_complete(interview.close())
        loop.close()
    return interview.settings


class _Interview:
    def __init__(self, settings: LoginSettings, person: Person, loop: asyncio.AbstractEventLoop) -> None:
        self.settings = settings
        self._person = person
        self._wait = loop.run_until_complete
        self._logins = Connector(settings).ssh
        self._asked: set[object] = set()

    def conduct(self, targets: Sequence[Target]) -> None:
        """Hop by hop, since a host's key can only be seen from inside its bastion."""
        chains = [hop.chain for hop in self._wait(self._routes(targets))]
        for depth in range(max(map(len, chains), default=0)):
            hops = list({str(chain[depth]): chain[depth] for chain in chains if len(chain) > depth}.values())
            self._settle_host_keys(hops)
            for hop in hops:
                with suppress(Unreachable):
                    self._settle_passphrases(hop)

    async def _routes(self, targets: Sequence[Target]) -> list[Hop]:
        """A host with a bad setting is left for the run to report."""

        async def route(target: Target) -> Hop | None:
            with suppress(Unreachable):
                hop = await self._logins.route(target)
                return None if hop.options.flag("batchmode") else hop
            return None

        return [hop for hop in await asyncio.gather(*map(route, targets)) if hop]

    def _settle_host_keys(self, hops: Sequence[Hop]) -> None:
        failures = self._wait(self._probe(list(filter(self._may_be_new, hops))))
        new = {(error.trust.name, error.key.key): error for error in failures if isinstance(error, UnknownKey)}
        if new and self._person.trusts([(error.trust.name, str(error.key)) for error in new.values()]):
            for error in new.values():
                error.trust.remember(error.key)
            self.settings = replace(self.settings, trusted_keys=self.settings.trusted_keys.union(new))

    def _may_be_new(self, hop: Hop) -> bool:
        with suppress(Unreachable):
            trust = self._logins.trust(hop)
            return trust.policy == "ask" and not trust.is_listed()
        return False

    async def _probe(self, hops: Sequence[Hop]) -> list[Unreachable | None]:
        """Log in to each and out again, and give what stood in the way."""
        turns = asyncio.Semaphore(_PROBES_AT_ONCE)

        async def probe(hop: Hop) -> Unreachable | None:
            try:
                async with turns:
                    (await self._logins.log_in(replace(hop, limit=min(hop.limit, _PROBE_SECONDS)))).close()
            except Unreachable as error:
                return error
            return None

        return await asyncio.gather(*map(probe, hops))

    def _settle_passphrases(self, hop: Hop) -> None:
        keyring = self._logins.keyring
        files = keyring.files(hop)
        if not any(file.locked for file in files) or (which := tuple(file.path for file in files)) in self._asked:
            return
        self._asked.add(which)
        held = {pair.key_public_data for pair in self._wait(keyring.held(hop))}
        for file in files:
            if not file.locked or file in self._asked or file.public in held or keyring.opened(file, hop):
                continue
            has_another_way = held or hop.password or any(other.pair for other in files)
            if file.path in keyring.named(hop) or not has_another_way or self._is_refused(hop):
                self._ask_passphrase(file)

    def _is_refused(self, hop: Hop) -> bool:
        return isinstance(self._wait(self._probe([hop]))[0], LoginRefused)

    def _ask_passphrase(self, file: "KeyFile") -> None:
        self._asked.add(file)
        if any(map(file.unlock, self.settings.passphrases)):
            return
        for attempt in range(_TRIES):
            if not (passphrase := self._person.passphrase(file.path, again=attempt > 0)):
                return
            if file.unlock(passphrase):
                self.settings = replace(self.settings, passphrases=(*self.settings.passphrases, passphrase))
                return

    async def close(self) -> None:
        await self._logins.close()
        await asyncio.sleep(0)
