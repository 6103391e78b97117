"""Renders SLS files and all that they include, into one high state."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import accumulate
from typing import Any

from orchestrator.compiler.declarations import DeclarationReader
from orchestrator.compiler.extend import extended
from orchestrator.compiler.includes import Include, read_includes
from orchestrator.compiler.model import Declaration, HighState
from orchestrator.errors import Problem, TreeError
from orchestrator.fileserver.tree import Environments
from orchestrator.render.document import Origin
from orchestrator.render.renderer import Renderer
from thin_runtime.common.binding import suggestion

DEEPEST_INCLUDE = 200
MOST_FILES = 20_000
FIRST_ORDER = 10000


@dataclass(slots=True, eq=False)
class _File:
    """An SLS file as rendered with one set of `with` variables."""

    sls: str
    declarations: list[Declaration] = field(default_factory=list)
    extensions: list[Declaration] = field(default_factory=list)
    exclusions: list[tuple[str, str]] = field(default_factory=list)  # ("sls" or "id", name)
    includes: list["_File"] = field(default_factory=list)
    first_order: int = 0
    noop: bool = False


class _Gatherer:
    def __init__(self, renderer: Renderer, environments: Environments, problems: list[Problem]) -> None:
        self.files: dict[tuple[str, str, str], _File] = {}
        self._renderer = renderer
        self._environments = environments
        self._problems = problems
        self._next_order = FIRST_ORDER

    def include(self, include: Include, through: tuple[str, ...]) -> list[_File]:
        names = self._environments[include.saltenv].sls_matching(include.sls)
        if not names and not include.ignore_missing:
            self._problems.append(_at(include, self._why_missing(include)))
        if len(through) > DEEPEST_INCLUDE or len(self.files) > MOST_FILES:
            words = f"includes nest more than {DEEPEST_INCLUDE} deep, or bring in more than {MOST_FILES:,} files"
            raise TreeError(_at(include, words))
        variables = json.dumps(include.variables, default=repr, skipkeys=True) if include.variables else ""
        files = [self._file(include, sls, variables, through) for sls in names]
        for file in files:
            file.noop |= include.noop
        return files

    def _why_missing(self, include: Include) -> str:
        if include.saltenv not in self._environments.trees:
            return f"there is no environment `{include.saltenv}`, for the SLS `{include.sls}`"
        tree = self._environments[include.saltenv]
        where = ", ".join(map(str, tree.roots))
        return f"there is no SLS `{include.sls}` in {where}{suggestion(include.sls, tree.sls_names)}"

    def _file(self, include: Include, sls: str, variables: str, through: tuple[str, ...]) -> _File:
        path = self._environments[include.saltenv].sls_path(sls)
        assert path is not None
        key = include.saltenv, path, variables
        if key not in self.files:
            file = self.files[key] = _File(sls)
            for inner in self._read(file, include, path, through):
                file.includes += self.include(inner, (sls, *through))
            file.first_order = self._next_order  # what a file includes comes before its own states
            self._next_order += sum(map(_takes_a_number, file.declarations))
        return self.files[key]

    def _read(self, file: _File, include: Include, path: str, through: tuple[str, ...]) -> list[Include]:
        try:
            document = self._renderer.document(include.saltenv, path, file.sls, include.variables)
        except TreeError as error:
            chain = include.origin.chain if include.origin else ()
            self._problems += [replace(problem, chain=problem.chain + chain) for problem in error.problems]
            return []
        origin, data = Origin(document, (), include.origin), document.data or {}
        if not isinstance(data, dict):
            self._problems.append(origin.at(0).problem("an SLS file must be a mapping of IDs to states"))
            return []
        reader = DeclarationReader(file.sls, include.saltenv, through, self._problems)
        for id_, body in data.items():
            if id_ == "extend":
                file.extensions += self._extensions(reader, body, origin.at("extend"))
            elif id_ == "exclude":
                file.exclusions += self._exclusions(body, origin.at("exclude"))
            elif id_ != "include" and not str(id_).startswith("__"):
                file.declarations += reader.read(id_, body, origin.at(str(id_)))
        return list(read_includes(data.get("include", []), include.saltenv, path, origin.at("include"), self._problems))

    def _extensions(self, reader: DeclarationReader, bodies: Any, origin: Origin) -> Iterator[Declaration]:
        if not isinstance(bodies, dict):
            self._problems.append(origin.problem("`extend` must be a mapping of IDs to states"))
            return
        for id_, body in bodies.items():
            yield from reader.read(id_, body, origin.at(str(id_)))

    def _exclusions(self, items: Any, origin: Origin) -> Iterator[tuple[str, str]]:
        for number, item in enumerate(items if isinstance(items, list) else [None]):
            exclusion = read_exclusion(item)
            if exclusion is None:
                self._problems.append(origin.at(number).problem("`exclude` is a list of `sls: NAME` and `id: ID`"))
            else:
                yield exclusion


def read_exclusion(item: Any) -> tuple[str, str] | None:
    if isinstance(item, str):
        return "sls", item
    if isinstance(item, dict) and len(item) == 1 and set(item) <= {"sls", "id"}:
        return next((kind, str(name)) for kind, name in item.items())
    return None


def _takes_a_number(declaration: Declaration) -> int:
    """States are numbered as they are written, but for those with an `order` of their own."""
    return all(argument.key != "order" for argument in declaration.arguments)


def _at(include: Include, message: str) -> Problem:
    return include.origin.problem(message) if include.origin else Problem(message)


def _spread_noop(files: Sequence[_File], patterns: Sequence[str]) -> None:
    """`noop` reaches all that a file includes, by any path and whichever path came first."""
    reached = [file for file in files if file.noop or any(fnmatchcase(file.sls, pattern) for pattern in patterns)]
    seen = set(reached)
    for file in reached:
        file.noop = True
        fresh = [inner for inner in dict.fromkeys(file.includes) if inner not in seen]
        seen.update(fresh)
        reached += fresh


def _same_state(one: Declaration, other: Declaration) -> bool:
    """One file, included with other variables, may declare a state that does not depend on them."""
    arguments = [[(argument.key, argument.value) for argument in each.arguments] for each in (one, other)]
    return (one.sls, one.saltenv, one.fun) == (other.sls, other.saltenv, other.fun) and arguments[0] == arguments[1]


def _declarations(files: Sequence[_File], problems: list[Problem]) -> list[Declaration]:
    found: dict[tuple[str, str], Declaration] = {}
    owners: dict[str, tuple[_File, Declaration]] = {}
    for file in files:
        orders = accumulate(map(_takes_a_number, file.declarations), initial=file.first_order)
        for order, written in zip(orders, file.declarations, strict=False):
            declaration = replace(written, order=order, noop=file.noop)
            owner, first = owners.setdefault(declaration.id, (file, declaration))
            twin = found.get((declaration.id, declaration.module))
            if owner is file:
                found[declaration.id, declaration.module] = declaration
            elif twin is not None and _same_state(twin, declaration):
                found[declaration.id, declaration.module] = replace(twin, noop=twin.noop or file.noop)
            else:
                advice = "; use a `with` variable in it" if owner.sls == file.sls else ""
                words = f"the ID `{declaration.id}` is already declared at {first.origin.place}{advice}"
                problems.append(declaration.origin.problem(words))
    return list(found.values())


def gather(
    renderer: Renderer,
    environments: Environments,
    wanted: Sequence[Include],
    problems: list[Problem],
    noop: Sequence[str] = (),
    exclude: Sequence[tuple[str, str]] = (),
) -> HighState:
    """Mistakes go to `problems`. `noop` holds globs on SLS names."""
    gatherer = _Gatherer(renderer, environments, problems)
    for include in wanted:
        gatherer.include(include, ())
    files = list(gatherer.files.values())
    for pattern in noop:
        if not any(fnmatchcase(file.sls, pattern) for file in files):
            problems.append(Problem(f"--noop {pattern} matches no SLS of this host"))
    _spread_noop(files, noop)
    exclusions = {*exclude, *(exclusion for file in files for exclusion in file.exclusions)}
    patterns = [name for kind, name in exclusions if kind == "sls"]
    dropped = {file.sls for file in files if any(fnmatchcase(file.sls, pattern) for pattern in patterns)}
    extensions = [
        replace(each, noop=file.noop) for file in files if file.sls not in dropped for each in file.extensions
    ]
    kept: tuple[list[Declaration], list[Declaration]] = [], []
    for declaration in extended(_declarations(files, problems), extensions, problems):
        kept[declaration.sls in dropped or ("id", declaration.id) in exclusions].append(declaration)
    return HighState(tuple(kept[0]), tuple(kept[1]))
