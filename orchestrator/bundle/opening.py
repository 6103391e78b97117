"""From a bundle to a tree that can be applied."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from orchestrator.bundle.container import Bundle
from orchestrator.bundle.manifest import PRIVATE
from orchestrator.bundle.private import SiteSettings, inside, unpack
from orchestrator.bundle.review import when
from orchestrator.bundle.sealing import unseal
from orchestrator.bundle.signing import Trust
from orchestrator.bundle.stock import Stock
from orchestrator.bundle.store import Store
from orchestrator.errors import UsageError
from orchestrator.fileserver.spec import TreeSpec
from orchestrator.scratch import scratch_folder
from orchestrator.streams import Consumer


@dataclass(frozen=True, slots=True)
class Opened:
    """`scratch` is a folder on the disk that lasts as long as the tree."""

    settings: SiteSettings
    tree: TreeSpec
    scratch: Path


def refuse_older(bundle: Bundle, store: Store) -> None:
    last = store.last_applied()
    if last and bundle.manifest.created < last[1]:
        raise UsageError(
            f"{bundle.file.path} (made {when(bundle.manifest.created)}) is older than the bundle last applied here"
            f" ({last[0]}, made {when(last[1])}); to go back to it, give --roll-back"
        )


def read_member(bundle: Bundle, name: str, identities: Sequence[Any], consume: Consumer) -> None:
    """What `consume` was given counts only if this returns."""
    if not bundle.manifest.recipients:
        for piece in bundle.pieces(name):
            consume(piece)
    elif identities:
        unseal(bundle.pieces(name), consume, identities)
    else:
        raise UsageError(f"{bundle.file.path} is encrypted; name the site's private key with --identity")


def private_member(bundle: Bundle, identities: Sequence[Any]) -> bytes:
    pieces: list[bytes] = []
    read_member(bundle, bundle.manifest.member_name(PRIVATE), identities, pieces.append)
    return b"".join(pieces)


@contextmanager
def opened(
    bundle: Bundle, identities: Sequence[Any], store: Store, memory: str, bases: Sequence[str], trust: Trust
) -> Iterator[Opened]:
    """Every byte of the bundle is checked before anything of it is unpacked."""
    manifest = bundle.manifest
    private = private_member(bundle, identities)
    with store.in_use(), scratch_folder(str(store.folder)) as disk:
        absent = {digest for digest in manifest.left_out if not store.has(digest)}
        for base in _bases(bundle, bases, trust) if absent else ():
            absent -= _take_blobs(base, absent, identities, store, disk)
        if absent:
            raise UsageError(
                f"{bundle.file.path} is an update to the bundle {manifest.base}, and this site lacks {len(absent)} of"
                " the files that it leaves out; apply that bundle first, or name its file with --base"
            )
        taken = _take_blobs(bundle, set(manifest.blobs), identities, store, disk)
        bundle.verify(but=[manifest.member_name(PRIVATE), *map(manifest.blob_name, taken)])
        store.note_blobs(bundle)
        with scratch_folder(memory) as folder:
            settings = unpack(private, folder, disk)
            del private
            _lay_large_files(settings, store, disk)
            stock = Stock(manifest.site_provides, settings.downloads, store.path_of(""))
            yield Opened(settings, _tree(settings, folder, disk, stock), disk)


def _bases(bundle: Bundle, named: Sequence[str], trust: Trust) -> Iterator[Bundle]:
    """Those that were named, and then the chain of bases among the files beside the bundle."""
    yield from (Bundle(path, trust) for path in named)
    beside, path = {}, Path(bundle.file.path)
    for other in sorted([*path.parent.glob(f"*{path.suffix}"), *path.parent.glob(f"*{path.suffix}.001")]):
        with suppress(UsageError, OSError):
            found = Bundle(str(other), trust)
            beside[found.id] = found
    while bundle.manifest.base in beside:
        bundle = beside.pop(bundle.manifest.base)
        yield bundle


def _take_blobs(bundle: Bundle, wanted: set[str], identities: Sequence[Any], store: Store, scratch: Path) -> set[str]:
    carried = wanted.intersection(bundle.manifest.blobs) - bundle.manifest.left_out
    for digest in sorted(carried):
        store.put(digest, partial(read_member, bundle, bundle.manifest.blob_name(digest), identities), scratch)
    return carried


def _lay_large_files(settings: SiteSettings, store: Store, disk: Path) -> None:
    """Links share their mode, so the same content with another mode is a copy."""
    modes: dict[str, int] = {}
    for name, mode, digest in settings.large:
        path = inside(disk, name)
        try:
            (os.link if modes.setdefault(digest, mode) == mode else shutil.copyfile)(store.path_of(digest), path)
        except PermissionError:  # a file system without links
            shutil.copyfile(store.path_of(digest), path)
        path.chmod(mode | 0o400)


def _tree(settings: SiteSettings, memory: Path, disk: Path, stock: Stock) -> TreeSpec:
    states = {
        saltenv: tuple(inside(folder, name) for name in names for folder in (memory, disk))
        for saltenv, names in settings.states.items()
    }
    pillar = {saltenv: tuple(inside(memory, name) for name in names) for saltenv, names in settings.pillar.items()}
    return TreeSpec(states, pillar, settings.overrides, settings.saltenv, settings.options, depot=stock)
