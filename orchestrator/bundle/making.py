"""From a tree and its downloads to the file."""

import os
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from hashlib import scrypt, sha256
from pathlib import Path

from orchestrator import __version__
from orchestrator.bundle.container import Bundle, Payload, write_bundle
from orchestrator.bundle.gathering import Gathering
from orchestrator.bundle.manifest import PRIVATE, Entry, Manifest
from orchestrator.bundle.parts import Output
from orchestrator.bundle.private import Node, SiteSettings, pack, packed_data
from orchestrator.bundle.roots import Walker, names_of
from orchestrator.bundle.sealing import Recipient, seal
from orchestrator.compiler.compile import Selection
from orchestrator.downloads.model import Item
from orchestrator.errors import UsageError
from orchestrator.fileserver.spec import TreeSpec
from orchestrator.inventory.target import Target
from orchestrator.streams import Consumer, pieces_of


@dataclass(frozen=True, slots=True)
class Project:
    """What is to be applied where. `own_files` are the inventory's, and `skipped` must never be bundled."""

    tree: TreeSpec
    selection: Selection
    inventory: Sequence[Target]
    chosen: Sequence[Target]
    own_files: Sequence[str] = ()
    skipped: Sequence[str] = ()


class Draft:
    """A bundle's contents, before they are written."""

    def __init__(self, project: Project, gathering: Gathering, controller: Sequence[Item]) -> None:
        tree = project.tree
        secret = [*project.own_files, *(str(root) for roots in tree.pillar.values() for root in roots)]
        self._walker = Walker(set(map(os.path.realpath, project.skipped)), list(map(os.path.realpath, secret)))
        self._nodes = [*self._walker.nodes("states", tree.states), *self._walker.nodes("pillar", tree.pillar)]
        self._gathering = gathering
        self._controller = controller
        self._blobs = {node.sha256: node.location for node in self._nodes if node.large}
        self._stamps = {path: _stamp(path) for path in self._blobs.values()}
        self._blobs.update({item.sha256: item.path for item in gathering.items.values()})
        self._settings = SiteSettings(
            [asdict(target) for target in project.inventory],
            [target.name for target in project.chosen],
            asdict(project.selection),
            names_of("states", tree.states),
            names_of("pillar", tree.pillar),
            tree.overrides,
            tree.saltenv,
            tree.options,
            [(node.path, node.mode, node.sha256) for node in self._nodes if node.large],
            gathering.entries,
        )

    def _contents(self) -> tuple[Entry, ...]:
        listed, hidden, settings = [], [], self._settings
        for node in (node for node in self._nodes if node.kind != "folder"):
            if node.path.startswith("pillar/") or (node.location and self._walker.is_secret(node.location)):
                hidden.append([node.path, node.sha256, node.target])
            else:
                listed.append(Entry(node.kind, node.path, node.size, node.sha256 or _hash_of(node)))
        return (
            _veiled("inventory", [settings.inventory, settings.chosen]),
            _veiled("pillar", [hidden, settings.overrides]),
            _veiled("settings", [settings.selection, settings.saltenv, settings.options]),
            *listed,
            *sorted(self._gathering.items, key=lambda entry: (entry.kind, entry.name, entry.sha256, entry.purl)),
            *(Entry("controller", item.name, item.size, item.sha256, item.purl) for item in self._controller),
        )

    def write(
        self, output: Output, about: Manifest, key: str, recipients: Sequence[Recipient], base: Bundle | None
    ) -> None:
        manifest = replace(
            about,
            base=base.id if base else "",
            recipients=tuple(recipient.public for recipient in recipients),
            blobs=tuple(sorted(self._blobs)),
            contents=self._contents(),
        )
        private = pack(self._settings, self._nodes)
        payloads = [Payload(f"controller/{item.name}", partial(self._copy, item.path, ())) for item in self._controller]
        payloads.append(Payload(manifest.member_name(PRIVATE), partial(_store, iter([private]), recipients)))
        for digest in sorted(self._blobs.keys() - set(base.manifest.blobs if base else ())):
            payloads.append(Payload(manifest.blob_name(digest), partial(self._copy, self._blobs[digest], recipients)))
        write_bundle(output, manifest, payloads, key)

    def _copy(self, path: str, recipients: Sequence[Recipient], consume: Consumer) -> None:
        _store(pieces_of(path), recipients, consume)
        if path in self._stamps and _stamp(path) != self._stamps[path]:
            raise UsageError(f"{path} changed while it was bundled")


def _store(pieces: Iterator[bytes], recipients: Sequence[Recipient], consume: Consumer) -> None:
    if recipients:
        seal(pieces, consume, recipients)
    else:
        for piece in pieces:
            consume(piece)


def _stamp(path: str) -> tuple[int, int, int]:
    status = os.stat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns


def _hash_of(link: Node) -> str:
    return sha256(os.fsencode(link.target)).hexdigest()


def _veiled(name: str, data: object) -> Entry:
    """It shows whether private data has changed. A slow hash of all of it at once makes guessing costly."""
    return Entry(
        "private", name, 0, scrypt(packed_data(data), salt=b"orch-bundle", n=1 << 14, r=8, p=1, dklen=32).hex()
    )


def described(name: str, tree: TreeSpec) -> Manifest:
    return Manifest(name, time.time(), __version__, _commit_of(next(iter(tree.states.values()))[0]))


def _commit_of(folder: Path) -> str:
    """With `-dirty` if the checkout differs from it."""
    command = ["git", "-C", str(folder), "describe", "--always", "--abbrev=64", "--dirty", "--exclude=*"]
    with suppress(OSError):
        return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL).stdout.strip()
    return ""
