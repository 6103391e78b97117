"""From declarations to drafts of chunks, one for each name. Only the compiler sees a draft, and changes it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from orchestrator.compiler.declarations import DeclarationReader
from orchestrator.compiler.model import REQUISITES, Argument, Declaration
from orchestrator.errors import Problem
from orchestrator.render.document import Origin


@dataclass(frozen=True, slots=True)
class Reference:
    """One item of a requisite. `module` is None for a bare ID or name."""

    module: str | None
    target: str
    origin: Origin

    def __str__(self) -> str:
        return f"{self.module}: {self.target}" if self.module else self.target

    def as_written(self) -> str | dict[str, str]:
        return {self.module: self.target} if self.module else self.target


@dataclass(slots=True, eq=False)
class Draft:
    declaration: Declaration
    name: Any
    name_order: int = 0
    noop: bool = False
    excluded: bool = False
    arguments: dict[str, Argument] = field(default_factory=dict)
    requisites: dict[str, list[Reference]] = field(default_factory=dict)
    links: dict[str, dict["Draft", Origin]] = field(default_factory=dict)  # the requisites, resolved

    @property
    def function(self) -> str:
        return f"{self.declaration.module}.{self.declaration.fun}"

    def __str__(self) -> str:
        named = f" ({self.name})" if self.name != self.declaration.id else ""
        return f"{self.function} `{self.declaration.id}`{named}"


def drafts_of(declaration: Declaration, problems: list[Problem]) -> list[Draft]:
    if declaration.fun is None:
        words = f"`{declaration.id}` names the module {declaration.module} but no function of it"
        problems.append(declaration.origin.problem(words))
    names = list(_names(declaration, problems))
    if not names:
        name = declaration.value("name")
        return [_draft(declaration, name if isinstance(name, str) else declaration.id, 0, (), problems)]
    return [_draft(declaration, name, order, own, problems) for order, (name, own) in enumerate(names, 1)]


def _names(declaration: Declaration, problems: list[Problem]) -> Iterator[tuple[Any, Sequence[Argument]]]:
    """Each item of `names`, with the arguments that are its alone."""
    reader = DeclarationReader(declaration.sls, declaration.saltenv, (), problems)
    seen = set()
    for argument in declaration.arguments:
        if argument.key == "names" and not isinstance(argument.value, list):
            problems.append(argument.origin.problem("`names` must be a list"))
        elif argument.key == "names":
            for number, item in enumerate(argument.value):
                name, own = next(iter(item.items())) if isinstance(item, dict) and item else (item, [])
                origin = argument.origin.at(number, str(name))
                if isinstance(name, dict | list) or not isinstance(own, list):
                    problems.append(origin.problem("an item of `names` is a name, or a name with a list of arguments"))
                elif repr(item) not in seen:
                    seen.add(repr(item))
                    yield name, list(reader.arguments(own, origin))


def _draft(declaration: Declaration, name: Any, order: int, own: Sequence[Argument], problems: list[Problem]) -> Draft:
    draft = Draft(declaration, name, order, declaration.noop)
    for argument in (*declaration.arguments, *own):
        if argument.key in REQUISITES:
            # Of a key that is written twice, Salt takes the last, but of an `_in` form both.
            earlier = draft.requisites.get(argument.key, []) if argument.key.endswith("_in") else []
            draft.requisites[argument.key] = [*earlier, *_references(argument, problems)]
        elif argument.key == "noop":
            if not isinstance(argument.value, bool):
                problems.append(argument.origin.problem("`noop` must be true or false"))
            draft.noop |= bool(argument.value)
        elif argument.key not in ("name", "names", "state"):
            draft.arguments[argument.key] = argument
    draft.name = next((argument.value for argument in reversed(own) if argument.key == "name"), name)
    return draft


def _references(argument: Argument, problems: list[Problem]) -> Iterator[Reference]:
    items = argument.value
    if argument.key.endswith("_in") and (items is None or isinstance(items, dict)):  # Salt takes these here alone
        items = [{module: target} for module, target in (items or {}).items()]
    if not isinstance(items, list):
        problems.append(argument.origin.problem(f"`{argument.key}` must be a list, such as `- pkg: nginx`"))
        return
    for number, item in enumerate(items):
        origin = argument.origin.at(number)
        module, target = next(iter(item.items())) if isinstance(item, dict) and len(item) == 1 else (None, item)
        if module is not None and "." in str(module):
            problems.append(origin.problem(f"a requisite names a module: write `{module.partition('.')[0]}: {target}`"))
        elif isinstance(target, str):
            yield Reference(module and str(module), target, origin)
        elif target is not None or module is None:
            problems.append(origin.problem("a requisite is `MODULE: ID` or an ID, as text; put numbers in quotes"))
