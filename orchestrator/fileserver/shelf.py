"""The content that one host may fetch. Nothing gets here unless that host's own states or calls name it."""

import asyncio
import os
import posixpath
from collections.abc import Callable, Iterator, Mapping
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from orchestrator.bridge import bridged
from orchestrator.fileserver.site import Site
from orchestrator.fileserver.tree import Tree
from thin_runtime.common.contents import LARGEST_GROUP, PIECE
from thin_runtime.common.errors import HostError, describe
from thin_runtime.common.patterns import selector
from thin_runtime.common.text import to_text

if TYPE_CHECKING:
    from orchestrator.transport.session import Handler

SCHEME = "salt://"

# For a file (size, SHA-256, mode), for a folder its listing, {"error": why}, "late", or None if there is no such thing.
Description = tuple[int, str, int | None] | dict[str, Any] | str | None


def parse_address(address: str, saltenv: str) -> tuple[str, str]:
    """The environment and path of `salt://path?saltenv=name`. Salt takes a leading `|` to mean that `?` is plain."""
    path = address.removeprefix(SCHEME)
    if not path.startswith("|"):
        path, _, named = path.partition("?saltenv=")
        saltenv = named.partition("&")[0] or saltenv
    path = posixpath.normpath(path.removeprefix("|").lstrip("/"))
    return saltenv, "" if path == "." else path


def texts_in(value: Any) -> Iterator[str]:
    """Every text at any depth, keys included."""
    stack = [value]
    while stack:
        item = stack.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict):
            stack += (*item, *item.values())
        elif isinstance(item, list | tuple):
            stack += item


class Shelf:
    """`mask` hides secrets in a text; the host is told which content it alters, and then shows no diff of it."""

    def __init__(self, site: Site, mask: Callable[[str], str]) -> None:
        self._site = site
        self._mask = mask
        self._held: dict[str, tuple[int, bytes | str]] = {}  # by digest: the size, and the bytes or their file
        self._allowed: set[tuple[str, str]] = set()

    def handlers(self) -> dict[str, "Handler"]:
        return {"read": self._read, "read_whole": self._read_whole, "describe": self._describe}

    def allow(self, arguments: Any, saltenv: str | None = None) -> None:
        """Let the host ask for the salt:// files and folders that these arguments, of a state or a call, name."""
        texts = list(texts_in(arguments))
        for address in texts:
            if address.startswith(SCHEME):
                named = [text for text in texts if text in self._site.states.trees]  # as in `saltenv=dev`
                self._allowed.update(parse_address(address, each) for each in (saltenv or self._site.saltenv, *named))

    def holds_secret(self, text: str) -> bool:
        return self._mask(text) != text

    def put(self, data: bytes, mode: int | None = None) -> Description:
        digest = sha256(data).hexdigest()
        self._held[digest] = len(data), data
        return len(data), digest, mode

    def put_located(self, location: str, size: int, digest: str) -> None:
        self._held[digest] = size, location

    def whereabouts(self, digest: str) -> bytes | str:
        """The content, or the path of its file."""
        return self._held[digest][1]

    def put_file(self, tree: Tree, path: str) -> Description:
        """Only under `bridged`."""
        try:
            file = tree.fingerprint(path)
        except OSError as error:
            return {"error": describe(error)}
        self._held[file.digest] = file.size, file.location
        return file.size, file.digest, file.mode

    def put_folder(
        self, tree: Tree, folder: str, options: Mapping[str, Any], put: Callable[[str], Description]
    ) -> Description:
        """`options` are those of `file.recurse`. `put` describes one file, by its path inside the folder."""
        try:
            takes = selector(options.get("include_pat"), options.get("exclude_pat"), options.get("maxdepth"))
            listing = tree.listing(folder, bool(options.get("keep_symlinks")))
        except (HostError, OSError) as error:
            return {"error": describe(error)}
        return {
            "files": {inner: put(inner) for inner in listing.files if takes(inner)},
            "folders": [inner for inner in listing.folders if options.get("include_empty") and takes(inner)],
            "links": {inner: target for inner, target in listing.links.items() if takes(inner)},
        }

    async def _describe(self, address: str, saltenv: str | None) -> Description:
        saltenv, path = parse_address(address, saltenv or self._site.saltenv)
        if not any(env == saltenv and f"{path}/".startswith(f"{top}/".lstrip("/")) for env, top in self._allowed):
            raise HostError(f"{address} is not given to this host: no argument of a state or call names it")
        tree = self._site.states[saltenv]
        if tree.is_file(path):
            return await bridged(lambda: self.put_file(tree, path))
        if tree.find(path) is None:
            return None
        options = {"include_empty": True}
        return await bridged(
            lambda: self.put_folder(tree, path, options, lambda inner: self.put_file(tree, f"{path}/{inner}"))
        )

    def _piece(self, digest: str, offset: int) -> bytes:
        if digest not in self._held or offset < 0:
            raise HostError("that content is not given to this host")
        held = self._held[digest][1]
        if isinstance(held, bytes):
            return held[offset : offset + PIECE]
        try:
            with open(held, "rb", 0) as file:
                return os.pread(file.fileno(), min(PIECE, self._held[digest][0] + 1), offset)
        except OSError as error:
            raise HostError(describe(error)) from None

    async def _read(self, digest: str, offset: int) -> bytes:
        return self._piece(digest, offset)

    async def _read_whole(self, digests: list[str]) -> dict[str, tuple[bytes, bool]]:
        """Small files, each with whether it holds a secret. One that has changed since it was described is left out."""
        if sum(self._held[digest][0] + 1 for digest in digests if digest in self._held) > 2 * LARGEST_GROUP:
            raise HostError("too much content is asked for at once")
        group = {}
        for number, digest in enumerate(digests, 1):
            data = self._piece(digest, 0)
            if sha256(data).hexdigest() == digest:
                group[digest] = data, b"\0" not in data[:8192] and self.holds_secret(to_text(data))
            if number % 256 == 0:
                await asyncio.sleep(0)  # the other hosts' turn
        return group
