"""The file that comes back out: the run's report, with each host's grains and installed packages."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from orchestrator.bridge import bridged
from orchestrator.bundle.container import Bundle
from orchestrator.bundle.survey import Knowledge
from orchestrator.errors import OrchError, TreeError, UsageError
from orchestrator.events import Event, HostFinished, HostOutcome, Returned, RunFinished, RunStarted, Status
from orchestrator.inventory.source import read_text
from orchestrator.report.files import save
from orchestrator.report.json_report import JsonReport
from orchestrator.report.redaction import Secrets
from orchestrator.report.shapes import field_of, host_shape, to_json
from orchestrator.run.apply import ApplyJob
from orchestrator.run.host import Host, expect
from orchestrator.run.visit import Visit
from thin_runtime.common.errors import HostError


def _place(folder: Path, host: str) -> Path:
    return folder / f"{sha256(ascii(host).encode()).hexdigest()}.json"


@dataclass(frozen=True, slots=True)
class ReceiptJob(ApplyJob):
    """An apply, after which the host's facts are left in `folder`. They are too large for every report."""

    folder: Path = field(kw_only=True)

    async def perform(self, visit: Visit) -> Status:
        try:
            status = await ApplyJob.perform(self, visit)
        except TreeError:  # its real grains are just what the next bundle needs
            await self._note_facts(visit)
            raise
        await self._note_facts(visit)
        return status

    async def _note_facts(self, visit: Visit) -> None:
        host = Host(visit, self.tree, may_write=False)
        try:
            scope = await host.open(with_pillar=False)
            grains = await bridged(lambda: dict(scope.grains.items()))
            facts = expect(await host.session.ask("installed"), dict)
        except (OrchError, HostError) as error:
            visit.warnings.append(f"the receipt lacks this host's grains and packages: {error}")
            return
        secrets = Secrets(False) if visit.workplace.settings.show_secrets else visit.secrets
        secrets.add_named(grains)
        masked = secrets.outcome(HostOutcome("", "ok", returned=Returned(grains))).returned
        facts = {
            "grains": masked and masked.value,
            "packages": facts.get("packages"),
            "database": facts.get("database"),
        }
        _place(self.folder, visit.target.name).write_text(to_json(facts))


class _Document(JsonReport):
    def __init__(self, run: RunStarted, extra: dict[str, Any], folder: Path) -> None:
        super().__init__(run, extra)
        self._folder = folder
        self._first_with: dict[bytes, str] = {}

    def part(self, outcome: HostOutcome) -> str:
        facts: dict[str, Any] = {}
        with suppress(FileNotFoundError):
            facts = json.loads(_place(self._folder, outcome.host).read_text())
            first = self._first_with.setdefault(sha256(ascii(facts["database"]).encode()).digest(), outcome.host)
            if first != outcome.host:  # most hosts of a site have the same
                facts.update(database=None, database_as=first)
        return f"{to_json(outcome.host)}: {to_json({**host_shape(outcome), **facts})}"


class Receipt:
    """A sink. With `unmasked` events, it keeps only how each host ended."""

    def __init__(self, path: str, bundle: Bundle, folder: Path, unmasked: bool) -> None:
        manifest = bundle.manifest
        about = {"name": manifest.name, "id": bundle.id, "commit": manifest.commit, "signer": bundle.signer.principal}
        self._about = about
        self._folder = folder
        self._path = path
        self._unmasked = unmasked
        self._document: _Document | None = None

    def __call__(self, event: Event) -> None:
        if isinstance(event, RunStarted):
            self._document = _Document(event, {"bundle": self._about}, self._folder)
        elif self._document and isinstance(event, HostFinished):
            outcome = event.outcome
            bare = HostOutcome(
                outcome.host, outcome.status, warnings=("--show-secrets keeps results out of a receipt",)
            )
            self._document.add(replace(bare, duration_ms=outcome.duration_ms) if self._unmasked else outcome)
        elif self._document and isinstance(event, RunFinished):
            save(self._path, self._document.whole(event))


def knowledge_in(path: Path) -> Knowledge:
    try:
        hosts = field_of(json.loads(read_text(path)), "hosts", dict)
        grains = {name: found for name, host in hosts.items() if (found := field_of(host, "grains", dict, default={}))}
        sources = {name: hosts[field_of(hosts[name], "database_as", str, default=name)] for name in grains}
        installed = {name: field_of(host, "database", str, type(None)) or "" for name, host in sources.items()}
    except (ValueError, KeyError, RecursionError) as error:
        raise UsageError(f"{path} is not a receipt: {error}") from None
    if not grains:
        raise UsageError(f"{path} has no host's grains; a receipt comes from `orch bundle apply`")
    return Knowledge(grains, installed)
