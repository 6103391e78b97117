"""What would fail one state on any host, told from its arguments."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from orchestrator.check.answers import wrong_call
from orchestrator.check.findings import Finding, Severity
from orchestrator.check.kinds import mismatch
from orchestrator.check.salt_names import why_unknown
from orchestrator.compiler.arguments import signature_of
from orchestrator.compiler.lowstate import Chunk
from orchestrator.fileserver.shelf import texts_in
from orchestrator.fileserver.supply import has_slot
from orchestrator.render.own_modules import own_functions
from orchestrator.render.scope import Scope
from orchestrator.runtime import runtime
from thin_runtime.common.binding import as_list
from thin_runtime.common.contents import CONTENT_ARGUMENTS
from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import Entry
from thin_runtime.providers.owners import mode_of
from thin_runtime.providers.paths import absolute

STEPS = ("salt.state", "salt.function")  # `orch orchestrate` has these
_MODES = {
    "file.managed": ("mode",),
    "file.serialize": ("mode",),
    "file.copy": ("mode",),
    "file.directory": ("mode", "dir_mode"),
    "file.recurse": ("dir_mode", "file_mode"),
}
_WITH_PATHS = (*_MODES, "file.absent", "file.symlink", "file.touch", "archive.extracted")
_EXCLUSIVE = {"file.managed": ("source", *CONTENT_ARGUMENTS), "pkg.installed": ("pkgs", "sources")}


def about(chunk: Chunk, key: str | None, severity: Severity, message: str) -> Finding:
    """At the argument `key`, if it is written, or else at the state."""
    origin = chunk.written[key].origin if key and key in chunk.written else chunk.origin
    return Finding(severity, origin.problem(message))


def if_run(chunk: Chunk) -> Severity:
    """For what fails a state only once its guards have let it through."""
    return "warning" if chunk.arguments.get("onlyif") is not None else "error"


def is_own(function: str, own_states: Mapping[str, str]) -> bool:
    """The tree's Python is not run, so a module is taken to have any function whose name it holds."""
    module, _, fun = function.partition(".")
    return module in own_states and re.search(rf"\b{re.escape(fun)}_?\b", own_states[module]) is not None


def judge_state(chunk: Chunk, scope: Scope, own_states: Mapping[str, str]) -> Iterator[Finding]:
    yield from _calls(chunk, scope)
    entry = signature_of(chunk.function)
    if is_own(chunk.function, own_states):
        yield about(chunk, None, "note", f"{chunk.function} is the tree's own Python, which only a host runs")
    elif chunk.function in STEPS:
        yield about(chunk, None, "note", f"{chunk.function} is a step for `orch orchestrate`, and fails an apply")
    elif entry is not None:
        yield from _arguments(chunk, entry)
        yield from _values(chunk)
    elif not chunk.function.endswith(".None"):  # the compiler has said that the function is missing
        yield about(chunk, None, "error", why_unknown("state", chunk.function, runtime().index["state"]))


def _arguments(chunk: Chunk, entry: Entry) -> Iterator[Finding]:
    arguments, function = chunk.arguments, chunk.function
    for key in entry.lacks:
        if arguments.get(key) not in (None, False):
            yield about(chunk, key, "error", f"orch lacks the argument `{key}` of Salt's {function}")
    for key in entry.required:
        if key not in arguments:
            yield about(chunk, None, "error", f"{function} needs the argument `{key}`")
    for key, value in arguments.items():
        judged = key != "name" and not has_slot(value)
        if judged and (wrong := mismatch(key, value, entry.call.__annotations__.get(key, "Any"))):
            yield about(chunk, key, if_run(chunk) if wrong[0] == "error" else wrong[0], f"{function}: {wrong[1]}")


def _refusal(read: Callable[[Any], object], value: Any) -> str | None:
    try:
        if isinstance(value, str | int) and not has_slot(value):
            read(value)
    except HostError as error:
        return str(error)
    return None


def _values(chunk: Chunk) -> Iterator[Finding]:
    arguments, function = chunk.arguments, chunk.function
    if function in _WITH_PATHS and not chunk.name.startswith("~") and (words := _refusal(absolute, chunk.name)):
        advice = "; is `name` missing?" * (chunk.name == chunk.id)
        yield about(chunk, None, if_run(chunk), f"{function}: {words}{advice}")
    for key in _MODES.get(function, ()):
        if str(arguments.get(key)).lower() != "keep" and (words := _refusal(mode_of, arguments.get(key))):
            yield about(chunk, key, if_run(chunk), f"{function}: {words}, such as '0644'")
    given = [key for key in _EXCLUSIVE.get(function, ()) if arguments.get(key)]
    if len(given) > 1:
        yield about(chunk, given[-1], if_run(chunk), f"{function} takes only one of `{'` and `'.join(given)}`")


def _calls(chunk: Chunk, scope: Scope) -> Iterator[Finding]:
    """Execution functions in guards, in slots and in `module.run`."""
    for key in ("onlyif", "unless"):
        for guard in as_list(chunk.arguments.get(key)):
            if isinstance(guard, dict) and "fun" in guard:
                kwargs = {str(name): item for name, item in guard.items() if name not in ("fun", "args", "get_return")}
                yield from _call(chunk, key, scope, str(guard["fun"]), (as_list(guard.get("args")), kwargs))
            elif not isinstance(guard, str | bool):
                advice = "; a command that holds `: ` needs quotes" * isinstance(guard, dict)
                yield about(chunk, key, "error", f"`{key}` takes commands, booleans, or mappings with `fun`{advice}")
    for key, value in chunk.arguments.items():
        for text in texts_in(value):
            if slot := re.match(r"__slot__:salt:\s*([\w.]+)\s*\(", text):
                yield from _call(chunk, key, scope, slot[1])
            elif text.startswith("__slot__:"):
                yield about(chunk, key, "error", "a slot is of the form __slot__:salt:module.function(...)")
    if chunk.function in ("module.run", "module.wait", "module.watch"):
        for key in [key for key in chunk.arguments if "." in key] or ["name"]:
            yield from _call(chunk, key, scope, chunk.name if key == "name" else key.partition(":")[0])


def _call(
    chunk: Chunk, key: str, scope: Scope, function: str, given: tuple[list[Any], dict[str, Any]] | None = None
) -> Iterator[Finding]:
    if not scope.knows(function):
        yield about(chunk, key, "error", why_unknown("function", function, scope.functions()))
    elif given and function not in own_functions(scope.site) and (words := wrong_call(function, *given)):
        yield about(chunk, key, "error", words)
