"""Spares each host the entries of a top file that name other hosts. Else a file that names them all is quadratic."""

import marshal
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from orchestrator.render.document import Document
from thin_runtime.common.binding import as_list

_ONE_NAME = re.compile(r"(?!(and|or|not)\Z)[\w.-]+")


class Targets:
    """One environment of a top file. `general` are the targets that each host must try, or that may hold a mistake."""

    def __init__(self, targets: dict[Any, Any]) -> None:
        self.all = targets
        self.general = [target for target, body in targets.items() if not _is_plain(target, body)]
        self._places = {target: place for place, target in enumerate(targets)}

    def among(self, wanted: Iterable[Any]) -> list[Any]:
        """In the file's order."""
        return sorted((target for target in wanted if target in self.all), key=self._places.__getitem__)


def _is_plain(target: Any, body: Any) -> bool:
    named = isinstance(target, str) and _ONE_NAME.fullmatch(target)
    return bool(named) and all(isinstance(item, str) for item in as_list(body))


class TopFile:
    """What one top file last rendered to. Hosts for which it renders alike share that, and must not change it."""

    def __init__(self) -> None:
        self._document: Document | None = None
        self._frozen = b""
        self._is_fixed = False
        self._targets: dict[Any, Targets] = {}

    def document(self, render: Callable[[], Document], opts: Mapping[str, Any]) -> Document:
        usual = opts.get("renderer") == "jinja|yaml" and not any(str(key).startswith("jinja_") for key in opts)
        if self._document is None or not (usual and self._is_fixed):
            document = render()
            frozen = marshal.dumps(document.data, 2)
            if self._document is None or frozen != self._frozen:
                self._document, self._frozen, self._targets = document, frozen, {}
            self._is_fixed = usual and not re.search(r"\A\s*#(!|jinja2)|\{[{%#]", document.source)
        return self._document

    def targets(self, document: Document, saltenv: Any) -> Targets:
        if document is not self._document:  # another host has rendered the file since
            return Targets(document.data[saltenv])
        if saltenv not in self._targets:
            self._targets[saltenv] = Targets(document.data[saltenv])
        return self._targets[saltenv]
