"""`extend`: changing a state that another file declared."""

from collections.abc import Sequence
from dataclasses import replace

from orchestrator.compiler.model import REQUISITES, Argument, Declaration, Unmatched
from orchestrator.errors import Problem
from thin_runtime.common.binding import suggestion


def extended(
    declarations: Sequence[Declaration], extensions: Sequence[Declaration], problems: list[Problem]
) -> list[Declaration]:
    if not extensions:
        return list(declarations)
    by_id: dict[str, dict[str, Declaration]] = {}
    by_name: dict[tuple[str, str], list[str]] = {}
    for declaration in declarations:
        by_id.setdefault(declaration.id, {})[declaration.module] = declaration
        by_name.setdefault((declaration.module, str(declaration.value("name"))), []).append(declaration.id)
    for extension in extensions:
        ids = [extension.id] if extension.id in by_id else by_name.get((extension.module, extension.id), [])
        if len(ids) != 1:
            problems.append(Unmatched.at(extension.origin, _why_not(extension, ids, list(by_id)), extension.id))
            continue
        modules = by_id[ids[0]]
        base = modules.get(extension.module)
        modules[extension.module] = _over(base, extension) if base else _beside(next(iter(modules.values())), extension)
    return [declaration for modules in by_id.values() for declaration in modules.values()]


def _why_not(extension: Declaration, ids: Sequence[str], known: Sequence[str]) -> str:
    if ids:
        return f"cannot extend `{extension.id}`: it is the name of several states ({', '.join(ids)}); use an ID"
    advice = suggestion(extension.id, known) or "; is an include missing?"
    return f"cannot extend `{extension.id}`: no state has that ID or name{advice}"


def _beside(sibling: Declaration, extension: Declaration) -> Declaration:
    """A new module under an existing ID. It has no place in the files, so it runs after all that have one."""
    return replace(
        sibling,
        module=extension.module,
        fun=extension.fun,
        arguments=extension.arguments,
        origin=extension.origin,
        order=None,
        noop=sibling.noop or extension.noop,
    )


def _over(base: Declaration, extension: Declaration) -> Declaration:
    """Requisites add up, and other arguments replace. A state that a `noop` file changes is `noop` too."""
    arguments = list(base.arguments)
    for argument in extension.arguments:
        if argument.key in REQUISITES or argument.key == "noop":
            arguments = _with_more(arguments, argument)
        else:
            replaced = {"name", "names"} if argument.key == "name" else {argument.key}
            arguments = [*(old for old in arguments if old.key not in replaced), argument]
    return replace(base, fun=extension.fun or base.fun, arguments=tuple(arguments), noop=base.noop or extension.noop)


def _with_more(arguments: list[Argument], more: Argument) -> list[Argument]:
    last = next((old for old in reversed(arguments) if old.key == more.key), None)
    if last is None or not isinstance(last.value, list) or not isinstance(more.value, list):
        return [*arguments, more]
    return [replace(old, value=old.value + more.value) if old is last else old for old in arguments]
