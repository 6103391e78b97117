"""Execution functions, run as states."""

from thin_runtime.common import registry
from thin_runtime.common.binding import ENGINE_ARGUMENTS, as_list, suggestion
from thin_runtime.common.errors import HostError, describe
from thin_runtime.common.plans import Change, Done, Failed, Unchanged
from thin_runtime.common.registry import state, watcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Outcome, Plan
    from thin_runtime.host.access import Reader, Writer

_TAKES_ANY_POSITIONAL = 0x04
_RENAMED = {"m_name": "name", "m_names": "names", "m_fun": "fun", "m_state": "state", "m_saltenv": "saltenv"}
_MAY_DO_ANYTHING = {("anything", ""): True}


@state("module.run", lacks=("returner",))
@watcher("module.run", "module.wait", "module.watch")
def run(host: "Reader", name: str, **arguments: "Any") -> "Plan":
    """Call execution functions, on every run that guards and requisites allow.

    Each key with a dot names a function, and lists its arguments: plain items are positional, and mappings give
    keywords. A suffix such as `:1` lets one function appear twice. In the older form `name` is the function and the
    other keys are its arguments, with `m_name`, `m_names`, `m_fun`, `m_state` and `m_saltenv` for the names that a
    state keeps for itself, and `kwargs` for a mapping of further ones.

    It fails if a function raises, gives False, or gives a mapping that has a false `result` or a `retcode` other than
    0. As in Salt, `cmd.run` uses no shell here without `python_shell: true`.
    """
    calls = {key: _Call(host, key.partition(":")[0]).listed(items) for key, items in arguments.items() if "." in key}
    calls = calls or {"ret": _Call(host, name).named(arguments)}
    functions = ", ".join(call.name for call in calls.values())
    return Change(f"call {functions}", {"call": functions}, lambda writer: _call_all(writer, calls), _MAY_DO_ANYTHING)


@state("module.wait", "module.watch", lacks=("returner",))
def wait(host: "Reader", name: str, **arguments: "Any") -> "Plan":
    """Call the functions only when a watched state changes. It takes the arguments of `module.run`."""
    return Unchanged("nothing that it watches has changed")


class _Call:
    def __init__(self, host: "Reader", name: str) -> None:
        self.name = name
        self.args: "list[Any]" = []
        self.kwargs: "dict[str, Any]" = {}
        self._entry = host.find("function", name)
        self._own = host.chunk.arguments if host.chunk else {}
        if self._entry is None and name not in host.opts.get("controller_functions", ()):
            raise HostError(f"there is no function {name}{suggestion(name, registry.INDEX['function'])}")
        if name.startswith("cmd.") and self._entry and self._entry.takes_any:
            self.kwargs = {key: self._own[key] for key in ("runas", "umask") if key in self._own}
            self.kwargs["python_shell"] = name == "cmd.shell"

    def listed(self, items: "Any") -> "_Call":
        for item in as_list(items):
            if isinstance(item, dict):
                self.kwargs.update(item)
            else:
                self.args.append(item)
        return self

    def named(self, arguments: "dict[str, Any]") -> "_Call":
        given = {_RENAMED.get(key, key): value for key, value in arguments.items()}
        entry = self._entry
        further = given.pop("kwargs", None) if entry is None or "kwargs" not in entry.parameters else None
        if not isinstance(further or {}, dict):
            raise HostError("`kwargs` must be a mapping")
        if entry is not None:
            given.update((key, self._own[key]) for key in ENGINE_ARGUMENTS & entry.parameters if key in self._own)
            self._take_positional(entry, given)
            given = {key: value for key, value in given.items() if entry.takes_any or key in entry.parameters}
        self.kwargs.update(given, **(further or {}))
        return self

    def _take_positional(self, entry: "registry.Entry", given: "dict[str, Any]") -> None:
        """A list under the name of the function's `*args` needs the parameters before it to go by position."""
        code = entry.call.__code__
        rest = code.co_varnames[code.co_argcount + code.co_kwonlyargcount :][:1]
        leading = code.co_varnames[1 : code.co_argcount]
        if code.co_flags & _TAKES_ANY_POSITIONAL and all(key in given for key in leading + rest):
            self.args = [given.pop(key) for key in leading] + as_list(given.pop(rest[0]))


def _call_all(writer: "Writer", calls: "dict[str, _Call]") -> "Outcome":
    changes, failures = {}, []
    for key, call in calls.items():
        try:
            value = writer.call(call.name, call.args, call.kwargs)
        except Exception as error:  # the later functions are still called, and the earlier ones reported
            failures.append(f"{call.name} failed: {describe(error)}")
            continue
        failed = value is False or _reports_failure(value)
        if failed:
            said = isinstance(value, dict) and (value.get("comment") or value.get("stderr"))
            failures.append(f"{call.name} reported failure" + (f": {said}" if said else ""))
        if key == "ret" or not failed:
            changes[key] = value
    if failures:
        return Failed("; ".join(failures), changes)
    return Done(f"called {', '.join(call.name for call in calls.values())}", changes)


def _reports_failure(value: "Any") -> bool:
    if not isinstance(value, dict):
        return False
    return value.get("result") is False or bool(value.get("retcode")) or any(map(_reports_failure, value.values()))
