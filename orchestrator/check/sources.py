"""The files that states name: whether the tree has them, and whether their templates render."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from orchestrator.check.findings import Finding
from orchestrator.check.states import about, if_run
from orchestrator.check.witness import Witness
from orchestrator.compiler.arguments import signature_of
from orchestrator.compiler.lowstate import Chunk, LowState
from orchestrator.errors import TreeError
from orchestrator.fileserver.shelf import SCHEME, Description, Shelf, parse_address, texts_in
from orchestrator.fileserver.supply import PLAIN_TEXT, Supply, sources_of
from orchestrator.fileserver.tree import Tree
from orchestrator.render.scope import Scope
from thin_runtime.common.binding import suggestion
from thin_runtime.common.contents import CONTENT_ARGUMENTS

_URLS = ("http://", "https://", "ftp://")
_VERIFIED = ("file.managed", "archive.extracted")
_NEVER_FILES = (*PLAIN_TEXT, "name", "check_cmd", "args", "value", "stdin")
_PRESENT: Description = 0, "", None


class _EmptyShelf(Shelf):
    """No host will fetch anything, so nothing is read, hashed or kept."""

    def put(self, data: bytes, mode: int | None = None) -> Description:
        return _PRESENT

    def put_file(self, tree: Tree, path: str) -> Description:
        return _PRESENT


class SourceJudge:
    """It asks the same supply as an apply does. Only under `bridged`."""

    def __init__(self, scope: Scope, low: LowState, witness: Witness) -> None:
        self._states = scope.site.states
        self._witness = witness
        self._supply = Supply(scope, low, _EmptyShelf(scope.site, str), witness)

    def judge(self, chunk: Chunk) -> Iterator[Finding]:
        self._witness.failures.clear()
        files = self._supply.files_of(chunk)
        for file, problem in self._witness.failures:
            if problem.file in self._witness.texts and problem.line:
                placed = replace(problem, chain=(*problem.chain, chunk.origin.place))
            else:  # as for a template in the state's own arguments
                key = "template" if "`template:" in problem.message else _content_key(chunk)
                placed = about(chunk, key, "error", problem.message).problem
            yield Finding(if_run(chunk), placed, file, chunk.origin.document.file)
        sources = sources_of(chunk)
        for address, described in files.items():
            if isinstance(described, dict) and "error" in described and not self._witness.failures:
                yield about(chunk, _content_key(chunk), if_run(chunk), str(described["error"]))
            elif described == "late":
                yield about(chunk, None, "note", "its template needs slots or accumulators, so it was not rendered")
                yield from self._syntax(chunk, address) if address.startswith(SCHEME) else ()
        yield from self._missing_sources(chunk, sources, files)
        yield from self._missing_others(chunk, sources)

    def _syntax(self, chunk: Chunk, address: str) -> Iterator[Finding]:
        """Without its variables a template may fail in any way, but it must still compile."""
        try:
            self._witness.template(*_parsed(chunk, address), {}, str(chunk.arguments.get("template", "jinja")))
        except TreeError as error:
            yield from (Finding(if_run(chunk), it) for it in error.problems if it.message.startswith("bad Jinja"))

    def _missing_sources(self, chunk: Chunk, sources: list[str], files: dict[str, Any]) -> Iterator[Finding]:
        arguments, key = chunk.arguments, "sources" if "sources" in chunk.arguments else "source"
        absent = [address for address in sources if address.startswith(SCHEME) and files[address] is None]
        may_be_unused = arguments.get("replace") is False or arguments.get("create") is False
        severity = "warning" if may_be_unused else if_run(chunk)
        if key == "sources" or len(sources) == 1:
            yield from (about(chunk, key, severity, self._why_missing(chunk, address)) for address in absent)
        elif sources and absent == sources:
            words = f"none of its {len(sources)} sources is in the tree: {self._why_missing(chunk, sources[-1])}"
            yield about(chunk, key, severity, words)
        if chunk.function in _VERIFIED and isinstance(source := arguments.get("source"), str) and source:
            if source.startswith(_URLS) and not any(map(arguments.get, ("source_hash", "skip_verify", "use_etag"))):
                skipped = "if_missing" in arguments
                yield about(
                    chunk, key, "warning" if skipped else severity, "a URL needs `source_hash` or `skip_verify`"
                )
            elif source.startswith("salt:") and not source.startswith(SCHEME):
                yield about(chunk, key, severity, f"an address in the tree starts with {SCHEME}")

    def _missing_others(self, chunk: Chunk, sources: list[str]) -> Iterator[Finding]:
        """A key, a package or a file of hashes."""
        entry = signature_of(chunk.function)
        for key in entry.parameters.intersection(chunk.arguments).difference(_NEVER_FILES) if entry else ():
            for text in texts_in(chunk.arguments[key]):
                if text.startswith(SCHEME) and text not in sources:
                    tree, path = self._located(chunk, text)
                    if tree.find(path) is None:
                        yield about(chunk, key, if_run(chunk), self._why_missing(chunk, text))

    def _located(self, chunk: Chunk, address: str) -> tuple[Tree, str]:
        saltenv, path = _parsed(chunk, address)
        return self._states[saltenv], path

    def _why_missing(self, chunk: Chunk, address: str) -> str:
        tree, path = self._located(chunk, address)
        if not tree.roots:
            return f"{address} is in an environment that has no folder"
        if tree.find(path) is not None:
            is_file = tree.is_file(path)
            return f"{address} is a {'file; use file.managed' if is_file else 'folder; use file.recurse'}"
        return f"there is no {'folder' if chunk.function == 'file.recurse' else 'file'} {address}{_nearest(tree, path)}"


def _parsed(chunk: Chunk, address: str) -> tuple[str, str]:
    return parse_address(address, str(chunk.arguments.get("saltenv") or chunk.saltenv))


@lru_cache(maxsize=16)
def _paths_by_part(tree: Tree) -> dict[str, list[str]]:
    """By their folder, and by their name."""
    listing = tree.listing("")
    found: dict[str, list[str]] = {}
    for path in (*listing.files, *listing.folders):
        for part in posixpath.split(path):
            found.setdefault(part, []).append(path)
    return found


@lru_cache(maxsize=16384)
def _nearest(tree: Tree, path: str) -> str:
    """Comparing with every file of a large tree would be slow."""
    near = [each for part in posixpath.split(path) for each in _paths_by_part(tree).get(part, [])[:300]]
    return suggestion(path, near).replace("`", f"`{SCHEME}", 1)


def _content_key(chunk: Chunk) -> str:
    return next((key for key in CONTENT_ARGUMENTS if key in chunk.arguments), "source")
