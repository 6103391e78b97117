"""The files of one host's apply. A host gets only what its own low state names."""

from hashlib import sha256
from typing import TYPE_CHECKING, Any

from orchestrator.bridge import bridged
from orchestrator.errors import TreeError
from orchestrator.render.renderer import Renderer
from orchestrator.render.scope import NeedsHost, Scope
from thin_runtime.common.binding import as_list
from thin_runtime.common.text import to_bytes

if TYPE_CHECKING:
    from orchestrator.compiler.lowstate import Chunk, LowState
    from orchestrator.transport.session import Handler


class Supply:
    def __init__(self, scope: Scope, low: "LowState") -> None:
        self._scope = scope
        self._low = low
        self._ahead = Renderer(scope.ahead_of_run(), scope.site.states)
        self._contents: dict[str, bytes] = {}

    def handlers(self) -> dict[str, "Handler"]:
        """Answers to the host's requests."""
        return {"read": self._read, "render": self._render}

    def files_of(self, chunk: "Chunk") -> dict[str, Any]:
        """What the host is told of each salt:// address in a state's arguments."""
        sources = [str(source) for source in as_list(chunk.arguments.get("source"))]
        return {
            source: self._describe(self._ahead, chunk, source) for source in sources if source.startswith("salt://")
        }

    def _describe(self, renderer: Renderer, chunk: "Chunk", address: str) -> dict[str, Any] | None:
        path, arguments = address.removeprefix("salt://"), chunk.arguments
        found = self._scope.site.states[chunk.saltenv].find(path)
        if found is None or not found.is_file():
            return None
        try:
            if arguments.get("template"):
                variables = {**arguments, **(arguments.get("defaults") or {}), **(arguments.get("context") or {})}
                data = to_bytes(renderer.template(chunk.saltenv, path, variables, arguments["template"]))
            else:
                data = found.read_bytes()
        except NeedsHost:
            return {"late": True}
        except TreeError as error:
            return {"error": str(error)}
        digest = sha256(data).hexdigest()
        self._contents[digest] = data
        return {"size": len(data), "digest": digest}

    async def _read(self, digest: str, offset: int, size: int) -> bytes:
        return self._contents[digest][offset : offset + size]

    async def _render(self, position: int, address: str) -> dict[str, Any] | None:
        chunk = self._low.chunks[position]
        if address not in as_list(chunk.arguments.get("source")):
            return None
        renderer = Renderer(self._scope.for_state(position), self._scope.site.states)
        return await bridged(lambda: self._describe(renderer, chunk, address))
