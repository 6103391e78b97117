"""A tree's functions, states and grains in the forms that the engine knows."""

from thin_runtime.common import registry
from thin_runtime.common.errors import HostError
from thin_runtime.common.merging import merged
from thin_runtime.common.plans import Change, Done, Failed, Unchanged
from thin_runtime.compat.calls import Call, Unavailable
from thin_runtime.compat.injected import low_data, unwrapped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from thin_runtime.common.plans import Outcome, Plan
    from thin_runtime.compat.loader import TreePython
    from thin_runtime.host.access import Reader, Writer

    Function = Callable[..., Any]

_MAY_DO_ANYTHING = {("anything", ""): True}


def entry_for(tree: "TreePython", kind: str, name: str) -> "registry.Entry | None":
    if kind == "grains":
        return registry.Entry(lambda host, grains: _add_grains(tree, host, grains))
    wanted = f"{name.partition('.')[0]}.mod_watch" if kind == "watcher" else name
    built_in = name in registry.INDEX["function" if kind == "function" else "state"]
    try:
        function = tree.function("_modules" if kind == "function" else "_states", wanted, built_in)
    except HostError as error:
        return registry.Entry(_raising(error))
    if function is None:
        return None
    # The host comes by position alone: the tree's function may have an argument of that name.
    entry = _schema_of(function)
    if kind == "function":
        entry.call = lambda *given, **kwargs: _call_function(tree, function, given[0], given[1:], kwargs)
    else:
        entry.call = lambda *given, **kwargs: _State(tree, function, given[0], kwargs, kind == "watcher").plan()
    return entry


def _raising(error: HostError) -> "Function":
    def fail(*args: "Any", **kwargs: "Any") -> None:
        raise error

    return fail


def _innermost(function: "Any") -> "Any":
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    return function


def _schema_of(function: "Function") -> "registry.Entry":
    """An Entry takes the first parameter for the host; here it is an ordinary one."""
    inner = _innermost(function)
    entry = registry.Entry(inner, registry.OPAQUE)
    entry.parameters |= frozenset(inner.__code__.co_varnames[: inner.__code__.co_argcount])
    entry.required = entry.required if len(inner.__defaults__ or ()) < inner.__code__.co_argcount else ()
    return entry


def _call_function(tree: "TreePython", function: "Function", host: "Reader", args: "Any", kwargs: "Any") -> "Any":
    try:
        with Call(host):
            return unwrapped(function(*args, **kwargs))
    finally:
        host.retcode = tree.shared.pop("retcode", host.retcode)
        host.context.facts.outdate()


def _add_grains(tree: "TreePython", host: "Reader", grains: "dict[str, Any]") -> None:
    """As in Salt, a module that fails takes only its own grains with it. The grain `_errors` says why."""

    def attempt(work: "Callable[[], Any]") -> "Any":
        try:
            with Call(host, grains=grains):
                return work()
        except Unavailable:
            return None
        except HostError as error:
            grains.setdefault("_errors", []).append(f"some grains are missing: {error}")
            return None

    host.context.grains = grains  # for what the modules call through __salt__
    for stem in tree.stems("_grains"):
        functions = attempt(lambda: tree.module("_grains", stem)[1]) or {}  # noqa: B023
        for function in functions.values():
            arguments = {"grains": grains} if "grains" in _schema_of(function).parameters else {}
            found = attempt(lambda: function(**arguments))  # noqa: B023
            if isinstance(found, dict):
                below = {key: grains[key] for key in found if host.opts.get("grains_deep_merge") and key in grains}
                grains.update(merged(below, found))


def _may_read_test(function: "Any", seen: "set[Any]") -> bool:
    """Whether its code, or that of a helper or decorator of its own, mentions both `__opts__` and "test"."""
    if not hasattr(function, "__code__") or function in seen:
        return False
    seen.add(function)
    codes = [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if hasattr(constant, "co_names")]
    names = {name for code in codes for name in code.co_names}
    if "__opts__" in names and any("test" in code.co_consts for code in codes):
        return True
    helpers = [function.__globals__.get(name) for name in names] if "__opts__" in function.__globals__ else []
    return any(_may_read_test(helper, seen) for helper in [*helpers, getattr(function, "__wrapped__", None)])


class _State:
    """One use of a custom state, or of its module's `mod_watch`."""

    def __init__(
        self, tree: "TreePython", function: "Function", host: "Reader", arguments: "dict[str, Any]", watching: bool
    ) -> None:
        self._tree = tree
        self._function = function
        self._host = host
        self._watching = watching
        self._low = low_data(host)
        schema = _schema_of(function)
        extras = {key: value for key, value in self._low.items() if key.startswith("__")}
        extras.update({"sfun": self._low.get("fun")} if watching else {})
        self._arguments = {key: extras[key] for key in extras if schema.takes_any or key in schema.parameters}
        self._arguments.update(arguments)

    def plan(self) -> "Plan":
        name = f"{self._low.get('state')}.{self._function.__name__}"
        if not _may_read_test(self._function, set()):
            return self._change(f'call {name}, which cannot be tried: it never reads __opts__["test"]', {})
        if self._watching and self._host.may_write:  # a change that the state makes first would outdate its answer
            return self._change(f"call {name}", {})
        result, comment, changes, read_test = self._ask(self._host, test=True)
        if result is None or (read_test and (changes and result or self._host.may_write)):
            # Many states answer True to any dry run, so only the real call shows that there is nothing to do.
            return self._change(f"call {name}: {comment}", changes)
        if result and changes:
            action = f'call {name}, which may have acted already, as it did not read __opts__["test"]: {comment}'
            return Change(action, changes, lambda _: Done(comment, changes), _MAY_DO_ANYTHING)
        return Unchanged(comment) if result else Failed(comment, changes)

    def _change(self, action: str, predicted: "dict[str, Any]") -> Change:
        return Change(action, predicted, self._apply, _MAY_DO_ANYTHING, answers_watch=not self._host.may_write)

    def _apply(self, writer: "Writer") -> "Outcome":
        """As in Salt, `mod_watch` follows only a state that changed nothing itself."""
        if self._watching and self._host in self._tree.changed:
            return Done("", {})
        result, comment, changes, _ = self._ask(writer, test=False)
        (self._tree.changed.add if changes else self._tree.changed.discard)(self._host)
        return Failed(comment, changes) if result is False else Done(comment, changes)

    def _ask(self, host: "Reader", test: bool) -> "tuple[bool | None, str, dict[str, Any], bool]":
        inner = _innermost(self._function)
        inner.__globals__["__env__"] = self._low.get("__env__", "base")
        try:
            with Call(host, test) as call:
                answer = self._function(**self._arguments)
        finally:
            self._tree.shared.pop("retcode", None)
            host.context.facts.outdate()
        if not (isinstance(answer, dict) and "result" in answer and isinstance(answer.get("changes", {}), dict)):
            raise HostError(
                f"{inner.__code__.co_filename}:{inner.__code__.co_firstlineno}: "
                "a state must return a mapping with `result`, `comment` and `changes`, which is a mapping too"
            )
        comment = answer.get("comment", "")
        text = "\n".join(map(str, comment)) if isinstance(comment, list) else str(comment)
        result = None if answer["result"] is None else bool(answer["result"])
        return result, text, answer.get("changes", {}), call.read_test
