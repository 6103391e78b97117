"""The files of one host's apply: what its states name in the tree, with their templates rendered.

A template is rendered ahead of the run, so that the host gets only its digest. One that calls the host, or needs
slots, accumulators or grains that an earlier state changes, is described as "late", and rendered when the host asks.
"""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import dropwhile
from typing import TYPE_CHECKING, Any

from orchestrator.bridge import bridged
from orchestrator.errors import TreeError
from orchestrator.fileserver.shelf import SCHEME, Description, Shelf, parse_address, texts_in
from orchestrator.render.grains import with_current_grains
from orchestrator.render.renderer import Renderer
from orchestrator.render.scope import NeedsHost, Scope
from orchestrator.runtime import find
from thin_runtime.common.binding import ENGINE_ARGUMENTS, as_list
from thin_runtime.common.contents import CONTENT_ARGUMENTS, contents_of, encoded
from thin_runtime.common.errors import HostError
from thin_runtime.common.text import to_bytes

if TYPE_CHECKING:
    from orchestrator.compiler.lowstate import Chunk, LowState
    from orchestrator.transport.session import Handler

_JINJA_BY_DEFAULT = ("file.append", "file.prepend", "file.blockreplace")
_NAME_IS_SOURCE = ("cmd.script", "cmd.wait_script", "cron.file")
# These hold text for the host, often made from its own grains. An address in one of them is only text.
PLAIN_TEXT = ("contents", "content", "text", "context", "defaults", "dataset", "repl", "pattern", "env", "comment")
_SEEN_BY_TEMPLATES = ("name", "user", "group", "mode", "attrs")
_MOST_LATE_BYTES = 512 << 20
_GRAIN_WRITERS = ("grains.set", "grains.append", "grains.del", "grains.remove")


def has_slot(value: Any) -> bool:
    return any(text.startswith("__slot__:") for text in texts_in(value))


def _changes_grains(chunk: "Chunk") -> bool:
    if chunk.function.startswith("module."):
        return any(str(name).startswith(_GRAIN_WRITERS) for name in (chunk.name, *chunk.arguments))
    return chunk.function.startswith("grains.") or bool(chunk.arguments.get("reload_grains"))


def _engine_of(chunk: "Chunk") -> str | None:
    engine = chunk.arguments.get("template", "jinja" if chunk.function in _JINJA_BY_DEFAULT else None)
    return str(engine) if engine else None


def sources_of(chunk: "Chunk") -> list[str]:
    """The addresses that give a state its content, in order. Only these can be templates."""
    given = [*as_list(chunk.arguments.get("source")), *as_list(chunk.arguments.get("sources"))]
    if not given and chunk.function in _NAME_IS_SOURCE:
        try:
            given = [chunk.name] if chunk.function == "cron.file" else shlex.split(chunk.name)[:1]
        except ValueError:
            given = chunk.name.split()[:1]
    return [str(next(iter(item), "") if isinstance(item, dict) else item) for item in given]


@cache
def _parameters_of(function: str) -> frozenset[str]:
    entry = find("state", function)
    return ENGINE_ARGUMENTS | (entry.parameters if entry else {"context", "defaults", "template"})


@dataclass(frozen=True, slots=True)
class _Rendering:
    """One state's templates. `renderer` is None ahead of the run if they must wait for it."""

    chunk: "Chunk"
    renderer: Renderer | None
    arguments: Mapping[str, Any]
    accumulator: Any = None

    def variables(self, address: str) -> dict[str, Any]:
        arguments, own = self.arguments, _parameters_of(self.chunk.function)
        variables = {key: value for key, value in arguments.items() if key not in own}
        variables.update({key: arguments.get(key) for key in _SEEN_BY_TEMPLATES}, source=address)
        if self.chunk.function == "file.recurse":
            variables["mode"] = arguments.get("file_mode")
        if str(variables["mode"]).isdecimal():
            variables["mode"] = str(variables["mode"]).lstrip("0").zfill(4)
        context: dict[str, Any] = {}
        for key in ("defaults", "context"):
            if arguments.get(key) and not isinstance(arguments[key], dict):
                raise HostError(f"`{key}` must be a mapping")
            context.update({str(name): value for name, value in (arguments.get(key) or {}).items()})
        variables.update({"context": context} if arguments.get("template") == "py" else {}, **context)
        if self.accumulator is not None:
            variables["accumulator"] = self.accumulator
        return variables

    def inside(self, inner: str) -> "_Rendering":
        """For one file of a folder."""
        return replace(self, arguments={**self.arguments, "name": f"{self.chunk.name.rstrip('/')}/{inner}"})


class Supply:
    """`ahead` renders the templates that are not late."""

    def __init__(self, scope: Scope, low: "LowState", shelf: Shelf, ahead: Renderer | None = None) -> None:
        self._ahead = ahead or Renderer(scope.ahead_of_run(), scope.site.states)
        self._ahead_without_grains = ahead or Renderer(with_current_grains(scope.ahead_of_run()), scope.site.states)
        self._scope = scope
        self._low = low
        self._shelf = shelf
        self._late: dict[tuple[int, str], str | None] = {}  # by state and address: the path inside a folder, if any
        self._late_bytes = 0

    @cached_property
    def _after_new_grains(self) -> set[int]:
        chunks = (self._low.chunks[position] for _, position in self._low.steps)
        return set(map(id, dropwhile(lambda chunk: not _changes_grains(chunk), chunks)))

    @cached_property
    def _accumulating(self) -> set[str]:
        return {str(each.arguments.get("filename")) for each in self._low.chunks if each.function == "file.accumulated"}

    @cached_property
    def _awaited_by_files(self) -> set[int]:
        chunks = self._low.chunks
        files = (chunk for chunk in chunks if chunk.function.startswith("file."))
        return {id(chunks[at]) for chunk in files for kind in ("require", "watch") for at in chunk.links.get(kind, ())}

    def handlers(self) -> dict[str, "Handler"]:
        """Answers to the host's requests."""
        return {"render": self._render}

    def files_of(self, chunk: "Chunk") -> dict[str, Any]:
        """What the host is told of each salt:// address in a state's arguments. Only under `bridged`.

        Further keys: `contents` as rendered or looked up here; `templates`, the other addresses that are to be
        rendered; `secret` if the arguments hold one; `gathered_for` if an accumulator has a file state to serve.
        """
        texts, sources = list(texts_in(chunk.arguments)), sources_of(chunk)
        templated = _engine_of(chunk) is not None
        waits = templated and any(text.startswith("__slot__:") for text in texts)
        rendering = _Rendering(chunk, self._ahead_for(chunk) if templated and not waits else None, chunk.arguments)
        files = self._sources(rendering, sources)
        if any(text.startswith(SCHEME) and text not in sources for text in texts):
            files.update(self._others(chunk, sources))
        if templated:
            files["templates"] = [address for address in sources if not address.startswith(SCHEME)]
        if chunk.function == "file.managed" and self._makes_contents(chunk):
            files["contents"] = self._contents(rendering)
        if chunk.function == "file.accumulated":
            files["gathered_for"] = id(chunk) in self._awaited_by_files
        if chunk.function.startswith(("file.", "ini.")) and self._shelf.holds_secret("\n".join(texts)):
            files["secret"] = True
        return files

    def _ahead_for(self, chunk: "Chunk") -> Renderer:
        return self._ahead_without_grains if id(chunk) in self._after_new_grains else self._ahead

    def _others(self, chunk: "Chunk", sources: list[str]) -> dict[str, Any]:
        """Files in further arguments, such as a key or a package. A folder is described only if the host asks."""
        built_in = find("state", chunk.function) is not None
        given = [value for key, value in chunk.arguments.items() if not (built_in and key in PLAIN_TEXT)]
        texts, files = [text for text in texts_in(given) if text not in sources], {}
        self._shelf.allow(texts, self._saltenv(chunk))
        for address in (text for text in texts if text.startswith(SCHEME)):
            saltenv, path = parse_address(address, self._saltenv(chunk))
            if (tree := self._scope.site.states[saltenv]).is_file(path):
                files[address] = self._shelf.put_file(tree, path)
        return files

    def _sources(self, rendering: _Rendering, sources: list[str]) -> dict[str, Any]:
        """Once one of a list of fall-backs exists, the rest are neither rendered nor given."""
        chunk, files = rendering.chunk, {}
        takes_all = "sources" in chunk.arguments or chunk.arguments.get("merge")
        found = False
        for address in sources:
            if address.startswith(SCHEME) and address not in files:
                files[address] = None if found else self._source(rendering, address)
                found = found or (files[address] is not None and not takes_all)
        return files

    @staticmethod
    def _saltenv(chunk: "Chunk") -> str:
        return str(chunk.arguments.get("saltenv") or chunk.saltenv)

    @staticmethod
    def _makes_contents(chunk: "Chunk") -> bool:
        given = [value for key in CONTENT_ARGUMENTS if (value := chunk.arguments.get(key)) is not None]
        needs_us = _engine_of(chunk) or chunk.arguments.get("contents_pillar") is not None
        return bool(given and needs_us) and not has_slot(given)

    def _source(self, rendering: _Rendering, address: str) -> Description:
        chunk = rendering.chunk
        saltenv, path = parse_address(address, self._saltenv(chunk))
        tree = self._scope.site.states[saltenv]
        if chunk.function != "file.recurse":
            return self._file(rendering, address, None) if tree.is_file(path) else None
        if tree.find(path) is None or tree.is_file(path):
            return None
        base, mark, query = address.partition("?")

        def put(inner: str) -> Description:
            if _engine_of(chunk) is None:
                return self._shelf.put_file(tree, f"{path}/{inner}")
            return self._file(rendering.inside(inner), f"{base.rstrip('/')}/{inner}{mark}{query}", inner)

        return self._shelf.put_folder(tree, path, chunk.arguments, put)

    def _file(self, rendering: _Rendering, address: str, inner: str | None) -> Description:
        chunk, engine = rendering.chunk, _engine_of(rendering.chunk)
        saltenv, path = parse_address(address, self._saltenv(chunk))
        tree = self._scope.site.states[saltenv]
        if engine is None or tree.is_binary(path):
            return self._shelf.put_file(tree, path)

        def render(renderer: Renderer) -> Description:
            text = renderer.template(saltenv, path, rendering.variables(address), engine)
            return self._shelf.put(to_bytes(text), tree.fingerprint(path).mode)

        return self._attempt(rendering, address, inner, render)

    def _contents(self, rendering: _Rendering, text_from_host: str | None = None) -> Description:
        chunk, arguments, engine = rendering.chunk, rendering.arguments, _engine_of(rendering.chunk)

        def render(renderer: Renderer | None) -> Description:
            scope = renderer.scope if renderer else self._scope
            text = contents_of(scope, arguments) if text_from_host is None else text_from_host
            if renderer is not None and engine is not None and isinstance(text, str):
                name, variables = f"the contents of {chunk.name}", rendering.variables("")
                if text_from_host is not None or arguments.get("contents_grains") is not None:
                    text = renderer.untrusted(text, name, variables)
                else:
                    text = renderer.text(self._saltenv(chunk), text, name, variables, engine)
            return None if text is None else self._shelf.put(encoded(text, arguments))

        return self._attempt(rendering, "contents", None, render) if engine else _or_error(lambda: render(None))

    def _attempt(
        self, rendering: _Rendering, address: str, inner: str | None, render: Callable[[Renderer], Description]
    ) -> Description:
        renderer = rendering.renderer
        awaits_accumulator = (
            renderer is self._ahead_for(rendering.chunk) and str(rendering.arguments["name"]) in self._accumulating
        )
        try:
            if renderer is not None and not awaits_accumulator:
                return _or_error(lambda: render(renderer))
        except NeedsHost:
            pass
        self._late[id(rendering.chunk), address] = inner
        return "late"

    async def _render(
        self, position: int, address: str, text: str | None, filled: dict[str, Any], accumulator: Any
    ) -> Description:
        """The host's word is taken only for the values of slots, and for text that the state says is a template."""
        chunk = self._low.chunks[position]
        arguments = {key: filled.get(key, own) if has_slot(own) else own for key, own in chunk.arguments.items()}
        scope = self._scope.for_state(position)
        renderer = Renderer(
            with_current_grains(scope) if id(chunk) in self._after_new_grains else scope, scope.site.states
        )
        if self._late_bytes > _MOST_LATE_BYTES:
            raise HostError(f"this host's templates have come to more than {_MOST_LATE_BYTES >> 20} MB")
        rendering = _Rendering(chunk, renderer, arguments, accumulator)
        described = await bridged(
            lambda: self._own(rendering, address) if text is None else self._hosts(rendering, renderer, address, text)
        )
        self._late_bytes += described[0] if isinstance(described, tuple) else 0
        return described

    def _own(self, rendering: _Rendering, address: str) -> Description:
        if (id(rendering.chunk), address) not in self._late:
            raise HostError(f"{address} is not a template of this state")
        if address == "contents":
            return self._contents(rendering)
        inner = self._late[id(rendering.chunk), address]
        return self._file(rendering if inner is None else rendering.inside(inner), address, inner)

    def _hosts(self, rendering: _Rendering, renderer: Renderer, address: str, text: str) -> Description:
        chunk = rendering.chunk
        sources = [source for source in sources_of(chunk) if not source.startswith(SCHEME)]
        from_slot = has_slot(
            [chunk.arguments.get(key) for key in CONTENT_ARGUMENTS] if address == "contents" else sources
        )
        if not (from_slot or address in sources) or _engine_of(chunk) != "jinja":
            raise HostError(f"{address} cannot be rendered: from a host or URL, only a state's own Jinja source can")
        if address == "contents":
            return self._contents(rendering, text)
        return _or_error(
            lambda: self._shelf.put(to_bytes(renderer.untrusted(text, address, rendering.variables(address))))
        )


def _or_error(describe: Callable[[], Description]) -> Description:
    """A template that fails is its state's failure, and no other's."""
    try:
        return describe()
    except (TreeError, HostError) as error:
        return {"error": str(error)}
