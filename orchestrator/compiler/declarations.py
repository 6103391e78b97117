"""Reads every form of declaration from one rendered SLS file."""

from collections.abc import Iterator
from typing import Any

from orchestrator.compiler.model import Argument, Declaration
from orchestrator.errors import Problem
from orchestrator.render.document import Origin


class DeclarationReader:
    """Mistakes go to `problems`, and reading goes on, so that all of them are reported at once."""

    def __init__(self, sls: str, saltenv: str, included_from: tuple[str, ...], problems: list[Problem]) -> None:
        self._sls = sls
        self._saltenv = saltenv
        self._included_from = included_from
        self._problems = problems

    def read(self, id_: Any, body: Any, origin: Origin) -> list[Declaration]:
        if not isinstance(id_, str):
            return self._refuse(origin, f"the ID `{id_}` is read as {type(id_).__name__}; put it in quotes")
        if isinstance(body, str) and "." in body:
            body = {body: []}
        if not isinstance(body, dict):
            return self._refuse(origin, f"`{id_}` must hold a state such as `pkg.installed`, not {_kind_of(body)}")
        found: dict[str, Declaration] = {}
        # Salt numbers the long form (`cmd:` with the function as an item) before the dotted one.
        for key in sorted(body, key=lambda key: "." in str(key)) if len(body) > 1 else body:
            for declaration in self._declaration(id_, str(key), body[key], origin.at(str(key))):
                if found.setdefault(declaration.module, declaration) is not declaration:
                    words = f"`{id_}` has two functions of the module {declaration.module}; give each an ID of its own"
                    self._refuse(declaration.origin, words)
        return list(found.values())

    def _declaration(self, id_: str, key: str, items: Any, origin: Origin) -> list[Declaration]:
        if key.startswith("__"):
            return []
        if items is None:
            return self._refuse(origin, f"`{key}:` has no arguments; drop the colon, or write `{key}: []`")
        if not isinstance(items, list):
            return self._refuse(origin, f"the arguments of `{key}` must be a list, each starting with `- `")
        module, _, fun = key.partition(".")
        funs = [fun] * bool(fun) + [item for item in items if isinstance(item, str)]
        if len(funs) > 1 or (funs and " " in funs[0].strip()):
            at = origin.at(items.index(funs[-1])) if funs[-1] in items else origin
            return self._refuse(at, f"`{funs[-1]}` would be a second function of `{id_}`; is a `: ` missing?")
        arguments = tuple(self.arguments(items, origin))
        fun_or_none = funs[0] if funs else None
        return [Declaration(id_, module, fun_or_none, arguments, self._sls, self._saltenv, origin, self._included_from)]

    def arguments(self, items: list[Any], origin: Origin) -> Iterator[Argument]:
        for number, item in enumerate(items):
            if isinstance(item, dict):
                for key, value in item.items():
                    yield Argument(str(key), value, origin.at(number, str(key)))
            elif isinstance(item, list):
                self._refuse(origin.at(number), "an argument must be `- key: value`, not a list")

    def _refuse(self, origin: Origin, message: str) -> list[Declaration]:
        self._problems.append(origin.problem(message))
        return []


def _kind_of(value: Any) -> str:
    return "nothing" if value is None else "a list" if isinstance(value, list) else f"`{value}`"
