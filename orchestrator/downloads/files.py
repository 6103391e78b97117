"""The files that a host's states will put in place, for the states that read them: keys, requirements, sources."""

import posixpath
from collections.abc import Iterator
from typing import Any

from orchestrator.compiler.lowstate import Chunk, LowState
from orchestrator.downloads.model import Git, Given, InGit, InTree, Web
from orchestrator.fileserver.shelf import SCHEME, Shelf, parse_address
from orchestrator.fileserver.supply import Supply
from orchestrator.render.scope import Scope
from thin_runtime.common.binding import as_list
from thin_runtime.common.contents import contents_of, encoded
from thin_runtime.common.errors import HostError
from thin_runtime.host.sources import URL_SCHEMES

_LOGIN = ("https_user", "https_pass")
GIT_STATES = ("git.latest", "git.detached", "git.cloned")


def addresses_in(value: Any) -> list[tuple[str, Any]]:
    """Of a `source`: each address, with the hash that an item of a list may give."""
    pairs = [next(iter(item.items())) if isinstance(item, dict) and item else (item, None) for item in as_list(value)]
    return [(str(address), own_hash) for address, own_hash in pairs]


class Files:
    """Only under `bridged`."""

    def __init__(self, scope: Scope, low: LowState) -> None:
        self._scope = scope
        self._low = low
        self._managed = {chunk.name: chunk for chunk in low.chunks if chunk.function == "file.managed"}

    def at(self, address: str, chunk: Chunk | None) -> Given | None:
        """None if only the host can tell what is there. `chunk` is the state that names the address."""
        arguments, saltenv = (chunk.arguments, chunk.saltenv) if chunk else ({}, self._scope.site.saltenv)
        if address.startswith(URL_SCHEMES):
            return Web(address, verify_ssl=arguments.get("verify_ssl") is not False)
        if address.startswith(SCHEME):
            saltenv, path = parse_address(address, str(arguments.get("saltenv") or saltenv))
            tree = self._scope.site.states[saltenv]
            return InTree(str(tree.find(path))) if tree.is_file(path) else None
        path = posixpath.normpath(address.removeprefix("file://"))
        return self._content(self._managed[path]) if path in self._managed else self._in_checkout(path)

    def below(self, folder: str) -> Iterator[tuple[str, Given]]:
        for path, chunk in self._managed.items():
            if posixpath.dirname(path) == folder and (content := self._content(chunk)):
                yield path, content

    def _content(self, chunk: Chunk) -> Given | None:
        shelf = Shelf(self._scope.site, str)
        for description in Supply(self._scope, self._low, shelf).files_of(chunk).values():
            if isinstance(description, tuple):
                held = shelf.whereabouts(description[1])
                return held if isinstance(held, bytes) else InTree(held)
        for address, _ in addresses_in(chunk.arguments.get("source")):
            if address.startswith(URL_SCHEMES):
                return self.at(address, chunk)
        try:
            return encoded(contents_of(self._scope, chunk.arguments) or "", chunk.arguments) or None
        except HostError:
            return None  # that state will report it

    def _in_checkout(self, path: str) -> Given | None:
        for chunk in self._low.chunks:
            target = f"{str(chunk.arguments.get('target')).rstrip('/')}/"
            if chunk.function in GIT_STATES and path.startswith(target):
                return InGit(self.repository(chunk), path.removeprefix(target))
        return None

    def repository(self, chunk: Chunk) -> Git:
        """An `identity` that only the host has is left to the controller's own SSH keys."""
        arguments = chunk.arguments
        rev = arguments.get("branch" if chunk.function == "git.cloned" else "rev") or "HEAD"
        keys = [self.at(str(address), chunk) for address in as_list(arguments.get("identity"))]
        user, password = (None if arguments.get(key) is None else str(arguments[key]) for key in _LOGIN)
        return Git(chunk.name, str(rev), bool(arguments.get("submodules")), (user, password), tuple(filter(None, keys)))
