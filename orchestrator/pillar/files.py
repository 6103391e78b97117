"""The pillar files that the top file gives a host, with all that they include."""

from dataclasses import replace
from typing import Any

from orchestrator.errors import Problem, TreeError
from orchestrator.fileserver.tree import Tree
from orchestrator.pillar.layers import Merger
from orchestrator.render.document import Origin
from orchestrator.render.renderer import Renderer
from orchestrator.render.scope import Scope
from orchestrator.render.top import assignments
from thin_runtime.common.binding import suggestion
from thin_runtime.common.merging import copied

DEEPEST = 50
MOST_REPEATS = 10_000  # of files that are included again with other `defaults`

Data = dict[Any, Any]


def file_layers(scope: Scope, merger: Merger, only: str | None) -> list[Data]:
    """One layer for each file that the top file names. All mistakes are raised at once."""
    renderer = Renderer(scope, scope.site.pillar)
    wanted = assignments(renderer, scope, scope.site.pillar, only)
    problems: list[Problem] = []
    readers: dict[str, _Reader] = {}
    layers = []
    seen = set()
    for each in wanted:
        if (each.saltenv, each.sls) in seen:
            continue
        seen.add((each.saltenv, each.sls))
        if each.saltenv not in readers:
            optional = {other.sls for other in wanted if other.ignore_missing and other.saltenv == each.saltenv}
            readers[each.saltenv] = _Reader(renderer, scope, each.saltenv, merger, optional, problems)
        assert each.origin is not None
        layers += readers[each.saltenv].assigned(each.sls, each.origin)
    if problems:
        raise TreeError(problems)
    return layers


class _Reader:
    """Reads the files of one environment."""

    def __init__(
        self,
        renderer: Renderer,
        scope: Scope,
        saltenv: str,
        merger: Merger,
        optional: set[str],
        problems: list[Problem],
    ) -> None:
        self._renderer = renderer
        self._saltenv = saltenv
        self._tree: Tree = scope.site.pillar[saltenv]
        self._merger = merger
        self._includes_win = bool(scope.opts.get("pillar_includes_override_sls"))
        self._optional = optional
        self._problems = problems
        self._own: dict[str, Data] = {}  # what each file that was read says itself, without its includes
        self._open: list[str] = []
        self._repeats = 0

    def assigned(self, pattern: str, origin: Origin) -> list[Data]:
        return [self._read(sls, {}, origin) for sls in self._matching([pattern], origin)]

    def _matching(self, patterns: list[str], origin: Origin) -> list[str]:
        """As in Salt, a glob that matches nothing is a missing file."""
        names = (name for pattern in patterns for name in self._tree.sls_matching(pattern))
        found, name = list(dict.fromkeys(names)), patterns[-1]
        if not found and name not in self._optional:
            where = ", ".join(map(str, self._tree.roots)) or f"`{self._saltenv}`, an environment that has no folder"
            hint = suggestion(name, self._tree.sls_names)
            self._problems.append(origin.problem(f"there is no pillar file `{name}` in {where}{hint}"))
        return found

    def _read(self, sls: str, defaults: Data, parent: Origin) -> Data:
        path = self._tree.sls_path(sls) or sls
        self._repeats += bool(defaults) and sls in self._own
        if len(self._open) >= DEEPEST or self._repeats > MOST_REPEATS:
            limits = f"nest more than {DEEPEST} deep, or repeat files more than {MOST_REPEATS:,} times"
            raise TreeError(parent.problem(f"pillar includes {limits}"))
        self._own[sls] = {}
        try:
            document = self._renderer.document(self._saltenv, path, sls, copied(defaults))
        except TreeError as error:
            self._problems += [replace(problem, chain=problem.chain or parent.chain) for problem in error.problems]
            return {}
        origin, data = Origin(document, (), parent), document.data or {}
        if not isinstance(data, dict):
            self._problems.append(origin.problem(f"a pillar file must hold a mapping, not {type(data).__name__}"))
            return {}
        own = self._own[sls] = {key: value for key, value in data.items() if key != "include"}
        if "include" not in data:
            return own
        self._open.append(sls)
        included = self._included(data["include"], path.split("/")[:-1], defaults, origin.at("include"))
        self._open.pop()
        return self._merger.all([own, *included] if self._includes_win else [*included, own])

    def _included(self, entries: Any, package: list[str], defaults: Data, origin: Origin) -> list[Data]:
        if not isinstance(entries, list):
            self._problems.append(origin.problem("`include` must be a list of pillar files"))
            return []
        layers = []
        for at, entry in enumerate(entries):
            try:
                name, settings = _include(entry)
            except ValueError as error:
                self._problems.append(origin.at(at).problem(str(error)))
                continue
            if isinstance(entry, dict):  # as in Salt, they hold for the plain names that follow too
                defaults = settings.get("defaults") or {}
            for sls in self._matching(_patterns(name, package), origin.at(at)):
                # A file that comes again gives only its own data, so that its includes do not undo later files.
                anew = sls not in self._own or (settings.get("defaults") and sls not in self._open)
                data = self._read(sls, defaults, origin.at(at)) if anew else copied(self._own[sls])
                layers.append(_under(settings.get("key"), data))
        return layers


def _include(entry: Any) -> tuple[str, Data]:
    if isinstance(entry, str):
        return entry, {}
    name, settings = next(iter(entry.items())) if isinstance(entry, dict) and len(entry) == 1 else (None, None)
    if not isinstance(name, str) or not isinstance(settings, dict):
        raise ValueError("an include is a name, or a name with `key` and `defaults` indented below it")
    for key in settings:
        if key not in ("key", "defaults"):
            raise ValueError(f"an include takes `key` and `defaults`, not `{key}`")
    if not isinstance(settings.get("defaults") or {}, dict):
        raise ValueError("`defaults` must be a mapping")
    return name, settings


def _patterns(name: str, package: list[str]) -> list[str]:
    """As in Salt, a relative name also finds a file of that name at the top of the tree."""
    plain = name.lstrip(".").replace("/", ".")
    dots = len(name) - len(name.lstrip("."))
    return [plain, ".".join([*package[: max(0, len(package) - dots + 1)], plain])] if dots else [plain]


def _under(path: Any, data: Data) -> Data:
    for key in reversed(str(path).split(":")) if path and data else ():
        data = {key: data}
    return data
