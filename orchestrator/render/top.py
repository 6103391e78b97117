"""Top files, of states and of pillar: which SLS files a host is given."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from orchestrator.errors import Problem, TreeError
from orchestrator.fileserver.tree import Environments, is_glob
from orchestrator.matching import BadExpression, matches
from orchestrator.programs import kept
from orchestrator.render.document import Document, Origin
from orchestrator.render.renderer import Renderer
from orchestrator.render.scope import Scope
from orchestrator.render.top_index import Targets, TopFile
from thin_runtime.common.binding import as_list, suggestion

STRATEGIES = ("merge", "same", "merge_all")
_SETTINGS = ("match", "order", "ignore_missing", "subfilter")


@dataclass(frozen=True, slots=True)
class Assignment:
    """`sls` may be a glob. `origin` is None for a name from the command line."""

    saltenv: str
    sls: str
    origin: Origin | None = None
    ignore_missing: bool = False


@dataclass(frozen=True, slots=True)
class _Section:
    """What one top file, in the environment `home`, says of the environment `saltenv`."""

    home: str
    saltenv: str
    targets: Targets
    origin: Origin


@dataclass(frozen=True, slots=True)
class Rule:
    """One target of a top file. `kind` is its matcher."""

    target: str
    kind: str
    origin: Origin
    matched: bool
    assigns: tuple[Assignment, ...]


def rules(renderer: Renderer, scope: Scope, environments: Environments, only: str | None) -> list[Rule]:
    """Every target that counts, whether it matches this host or not."""
    top = _Top(renderer, scope, environments, whole=True)
    top.assignments(only)
    return top.rules


def assignments(renderer: Renderer, scope: Scope, environments: Environments, only: str | None) -> list[Assignment]:
    """In the top files' order. `only` names the one environment that counts. All mistakes are raised at once."""
    return _Top(renderer, scope, environments).assignments(only)


def top_path(scope: Scope) -> str:
    return str(scope.opts.get("state_top") or "top.sls").removeprefix("salt://")


class _Top:
    def __init__(self, renderer: Renderer, scope: Scope, environments: Environments, whole: bool = False) -> None:
        self._whole = whole
        self._visible_opts = scope.visible.opts
        self._renderer = renderer
        self._environments = environments
        self._opts = scope.opts
        self._subject = scope.subject
        self._path = top_path(scope)
        self._for_pillar = environments is scope.site.pillar
        self._strategy = self._opts.get("top_file_merging_strategy", "merge")
        self._problems: list[Problem] = []
        self.rules: list[Rule] = []

    def assignments(self, only: str | None) -> list[Assignment]:
        if self._strategy not in STRATEGIES:
            raise TreeError(Problem(f"top_file_merging_strategy is one of {', '.join(STRATEGIES)}"))
        homes = [only] if only else self._homes()
        tops = [home for home in homes if self._environments[home].is_file(self._path)]
        if not tops:
            roots = ", ".join(str(root) for home in homes for root in self._environments[home].roots)
            raise TreeError(Problem(f"there is no {self._path} in {roots or 'the environment ' + homes[0]}"))
        sections = [section for home in tops for section in self._sections(home)]
        counted = [section for section in sections if section.saltenv == only] if only else self._counted(sections)
        found = [each for rules in self._rules(counted) for each in self._assigned(rules)]
        if self._problems:
            raise TreeError(self._problems)
        return found

    def _homes(self) -> list[str]:
        """The environments whose top files are read."""
        if not self._for_pillar and self._opts.get("state_top_saltenv"):
            return [str(self._opts["state_top_saltenv"])]
        ordered = [name for name in as_list(self._opts.get("env_order")) if name in self._environments.trees]
        return ordered if ordered and not self._for_pillar else list(dict.fromkeys(["base", *self._environments.trees]))

    def _sections(self, home: str) -> Iterator[_Section]:
        """Those of an environment's top file, and then of the files that it includes."""
        queue: list[tuple[str, Origin | None]] = [(self._path, None)]
        seen = {self._path}
        for path, parent in queue:
            document = self._document(home, path, parent)
            for saltenv, targets in (document.data or {}).items() if document else ():
                assert document is not None
                origin = Origin(document, (str(saltenv),), parent)
                if saltenv == "include":
                    included = {file: at for file, at in self._included(home, targets, origin) if file not in seen}
                    seen.update(included)
                    queue += included.items()
                elif isinstance(targets, dict):
                    yield _Section(home, str(saltenv), self._file(home, path).targets(document, saltenv), origin)
                elif targets is not None:
                    self._refuse(origin, f"the environment `{saltenv}` must map targets, such as '*', to SLS names")

    def _file(self, home: str, path: str) -> TopFile:
        """A check compares what each host renders, so there none is spared the work."""
        return kept(self if self._whole else self._environments, (TopFile, home, path), TopFile)

    def _document(self, home: str, path: str, parent: Origin | None) -> Document | None:
        try:
            document = self._file(home, path).document(lambda: self._renderer.document(home, path), self._visible_opts)
        except TreeError as error:
            self._problems += error.problems
            return None
        if isinstance(document.data or {}, dict):
            return document
        self._refuse(Origin(document, (0,), parent), "a top file must map environments, such as `base`, to targets")
        return None

    def _included(self, home: str, names: Any, origin: Origin) -> Iterator[tuple[str, Origin]]:
        tree = self._environments[home]
        for at, name in enumerate(map(str, as_list(names))):
            paths = list(filter(None, map(tree.sls_path, tree.sls_matching(name))))
            if not paths and not is_glob(name):
                self._refuse(
                    origin.at(at), f"there is no top file `{name}` to include{suggestion(name, tree.sls_names)}"
                )
            yield from ((path, origin.at(at)) for path in paths)

    def _counted(self, sections: list[_Section]) -> list[_Section]:
        if self._for_pillar or self._strategy == "merge_all":
            return sections
        if self._strategy == "same":
            with_top, spare = {section.home for section in sections}, self._opts.get("default_top", "base")
            chosen = [s for s in sections if s.home == (s.saltenv if s.saltenv in with_top else spare)]
            order = {name: at for at, name in enumerate(self._homes())}
            return sorted((s for s in chosen if s.saltenv in order), key=lambda section: order[section.saltenv])
        of_base = [section for section in sections if section.home == "base"]
        settled = {"base"} | {section.saltenv for section in of_base}
        return of_base + [s for s in sections if s.home == s.saltenv and s.saltenv not in settled]

    def _rules(self, sections: list[_Section]) -> Iterator[list[tuple[Any, _Section]]]:
        """For each environment, its targets in order. A repeated target replaces the earlier, but for `merge_all`."""
        adding = self._strategy == "merge_all" and not self._for_pillar
        environments: dict[str, dict[Any, list[_Section]]] = {}
        if self._for_pillar:
            environments = {str(name): {} for name in as_list(self._opts.get("env_order"))}
        wanted = {self._subject.name, *self._subject.groups}.union(*(section.targets.general for section in sections))
        for section in sections:
            targets = environments.setdefault(section.saltenv, {})
            for target in section.targets.all if self._whole else section.targets.among(wanted):
                targets[target] = [*targets.get(target, ()), section] if adding else [section]
        for targets in environments.values():
            yield [(target, section) for target, holders in targets.items() for section in holders]

    def _assigned(self, rules: list[tuple[Any, _Section]]) -> list[Assignment]:
        ranked = [self._rule(s.saltenv, str(target), s.targets.all[target], s.origin) for target, s in rules]
        if self._for_pillar:
            ranked.sort(key=lambda pair: pair[0])
        return [each for _, found in ranked for each in found]

    def _rule(self, saltenv: str, target: str, body: Any, parent: Origin) -> tuple[int, list[Assignment]]:
        """A target's `order`, and what it gives this host. It is checked whether it matches or not."""
        items = as_list(body)
        settings = {key: value for item in items if isinstance(item, dict) for key, value in item.items()}
        origin = parent.at(target)
        found = [each for at, item in enumerate(items) for each in self._item(saltenv, item, settings, origin.at(at))]
        kind = str(settings.get("match", "compound"))
        try:
            matched = matches(target, self._subject, kind)
        except BadExpression as error:
            self._refuse(origin, str(error))
            return 0, []
        self.rules.append(Rule(target, kind, origin, matched, tuple(found)))
        order = str(settings.get("order", 0))
        return int(order) if order.removeprefix("-").isdecimal() else 0, found if matched else []

    def _item(self, saltenv: str, item: Any, settings: dict[Any, Any], origin: Origin) -> Iterator[Assignment]:
        optional = bool(settings.get("ignore_missing"))
        if isinstance(item, str):
            yield Assignment(saltenv, item, origin, optional)
        elif not isinstance(item, dict):
            self._refuse(origin, f"`{item}` is not an SLS name" + "; put it in quotes" * isinstance(item, int | float))
        for key, value in item.items() if isinstance(item, dict) else ():
            if key == "subfilter" and isinstance(value, dict):
                for target, body in value.items():
                    yield from self._rule(saltenv, str(target), body, origin.at(key))[1]
            elif key in self._environments.trees and isinstance(value, str):
                yield Assignment(key, value, origin, optional)
            elif key not in _SETTINGS:
                hint = suggestion(str(key), [*_SETTINGS, *self._environments.trees])
                self._refuse(origin, f"`{key}` is neither a setting of a target nor an environment{hint}")

    def _refuse(self, origin: Origin, message: str) -> None:
        self._problems.append(origin.problem(message))
