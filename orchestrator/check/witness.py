"""Watches what is rendered for one host, so that a mistake can be told from the result of a guess."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from orchestrator.errors import Problem, TreeError
from orchestrator.fileserver.site import Site
from orchestrator.fileserver.spec import TreeSpec
from orchestrator.fileserver.tree import Environments, Tree
from orchestrator.render.document import Document
from orchestrator.render.renderer import Renderer
from orchestrator.render.scope import Scope

_NOT_RUN = ("ext_pillar", "decrypt_pillar")  # options that start programs
_NOT_GRAINS = frozenset({"get", "item", "items", "keys", "filter_by", "has_value"})
_GRAIN = re.compile(r"""grains(?:\.(?:get|item)(?:['"]\])?\(|\[)\s*['"](\w+)|grains\.(\w+)(?![\w('"])""")


class _NotingTree(Tree):
    def __init__(self, roots: Sequence[Path], site: "NotingSite") -> None:
        super().__init__(roots)
        self._site = site

    def text(self, path: str) -> str:
        text = self._site.texts[self.shown(path)] = super().text(path)
        self._site.read.append(self.shown(path))
        return text


class NotingSite(Site):
    """`read` lists the files that were asked for, in order, and `texts` holds each. Both go by names in messages."""

    def __init__(self, spec: TreeSpec) -> None:
        super().__init__(replace(spec, options={key: it for key, it in spec.options.items() if key not in _NOT_RUN}))
        self.lacks_pillar = bool(spec.options.get("ext_pillar"))
        self.read: list[str] = []
        self.texts: dict[str, str] = {}
        for environments in (self.states, self.pillar):
            environments.trees = {name: _NotingTree(tree.roots, self) for name, tree in environments.trees.items()}


@lru_cache(maxsize=4096)
def _grains_named(text: str) -> frozenset[str]:
    return frozenset(quoted or dotted for quoted, dotted in _GRAIN.findall(text)) - _NOT_GRAINS


@lru_cache(maxsize=1024)
def _words_in(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text.lower()))


@dataclass(slots=True)
class Rendering:
    """Of one file, with all that it imports. `asked` names the host's functions, `grains` those that it names."""

    asked: set[str] = field(default_factory=set)
    grains: set[str] = field(default_factory=set)
    reads_pillar: bool = False
    words: frozenset[str] = frozenset()  # in its data, in lower case
    failed: bool = False


class Witness(Renderer):
    """`asked` is the host's own list of calls. `failures` pairs each with the file that was being rendered."""

    def __init__(self, scope: Scope, environments: Environments, site: NotingSite, asked: list[str]) -> None:
        super().__init__(scope, environments)
        self.renderings: dict[str, Rendering] = {}
        self.failures: list[tuple[str, Problem]] = []
        self.texts = site.texts
        self._read = site.read
        self._asked = asked

    def document(
        self,
        saltenv: str,
        path: str,
        sls: str = "",
        variables: Mapping[str, Any] | None = None,
        pipe: str | None = None,
    ) -> Document:
        with self.watching(self._environments[saltenv].shown(path)) as rendering:
            document = super().document(saltenv, path, sls, variables, pipe)
            rendering.words |= _words_in(repr(document.data))
            return document

    def template(self, saltenv: str, path: str, variables: Mapping[str, Any], engine: str = "jinja") -> str:
        with self.watching(self._environments[saltenv].shown(path)):
            return super().template(saltenv, path, variables, engine)

    def text(self, saltenv: str, source: str, name: str, variables: Mapping[str, Any], engine: str = "jinja") -> str:
        with self.watching(name) as rendering:
            rendering.grains |= _grains_named(source)
            return super().text(saltenv, source, name, variables, engine)

    @contextmanager
    def watching(self, file: str) -> Iterator[Rendering]:
        rendering = self.renderings.setdefault(file, Rendering())
        read, asked = len(self._read), len(self._asked)
        try:
            yield rendering
        except TreeError as error:
            rendering.failed = True
            self.failures += [(file, problem) for problem in error.problems]
            raise
        finally:
            rendering.asked.update(self._asked[asked:])
            texts = [self.texts[each] for each in self._read[read:]]
            rendering.grains.update(*map(_grains_named, texts))
            rendering.reads_pillar |= any("pillar" in text or "config.get" in text for text in texts)
