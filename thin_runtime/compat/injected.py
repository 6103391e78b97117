"""`__salt__`, `__opts__` and the other names that Salt puts into a module. Each stands for the current call's."""

from collections.abc import Mapping, MutableMapping

from thin_runtime.common import registry
from thin_runtime.common.binding import bind_state, suggestion
from thin_runtime.common.errors import HostError, Missing, describe
from thin_runtime.common.plans import Change, Failed
from thin_runtime.compat.calls import Call, current
from thin_runtime.compat.salt_exceptions import CommandExecutionError
from thin_runtime.compat.salt_package import helper
from thin_runtime.host.access import Reader, Writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterator

    from thin_runtime.compat.loader import TreePython

_SALT_OPTIONS = {"cachedir": "/var/cache/salt/minion", "config_dir": "/etc/salt", "hash_type": "sha256"}


def unwrapped(value: "Any") -> "Any":
    return value.value() if isinstance(value, _Data) else value


class _Data(MutableMapping):  # type: ignore[type-arg]
    def __init__(self, value: "Callable[[], dict[str, Any]]") -> None:
        self.value = value

    def __getitem__(self, key: str) -> "Any":
        return self.value()[key]

    def __setitem__(self, key: str, item: "Any") -> None:
        self.value()[key] = item

    def __delitem__(self, key: str) -> None:
        del self.value()[key]

    def __iter__(self) -> "Iterator[str]":
        return iter(self.value())

    def __len__(self) -> int:
        return len(self.value())

    def __repr__(self) -> str:
        return repr(self.value())

    def copy(self) -> "dict[str, Any]":
        return dict(self)

    def __reduce_ex__(self, protocol: "Any") -> "Any":
        return dict, (self.copy(),)


class _Options(_Data):
    def __init__(self, options: "dict[str, Any]", call: "Callable[[], Call]") -> None:
        super().__init__(lambda: {**options, "test": call().ask_test()})
        self._options = options
        self._call = call

    def __getitem__(self, key: str) -> "Any":
        return self._call().ask_test() if key == "test" else self._options[key]

    def __setitem__(self, key: str, item: "Any") -> None:
        if key == "test":  # this lifts nothing: a dry run has no Writer to give
            self._call().test = bool(item)
        else:
            self._options[key] = item


class _Functions(Mapping):  # type: ignore[type-arg]
    """The tree's functions are called as they are, so that their exceptions reach the caller."""

    def __init__(self, tree: "TreePython", folder: str, kind: str, call: "Callable[[], Call]") -> None:
        self._tree = tree
        self._folder = folder
        self._kind = kind
        self._call = call

    def host(self) -> Reader:
        return self._call().host

    def _built_in(self) -> "list[str]":
        remote = self._tree.context.opts.get("controller_functions", ()) if self._kind == "function" else ()
        return [*registry.INDEX.get(self._kind, ()), *remote]

    def __getitem__(self, name: str) -> "Callable[..., Any]":
        built_in = name in registry.INDEX.get(self._kind, ()) or name in self._built_in()
        try:
            own = self._tree.function(self._folder, name, built_in)
        except HostError as error:
            raise KeyError(f"{name}: {error}") from None
        if own is not None:
            return own
        if built_in:
            run = self._function if self._kind == "function" else self._state
            return lambda *args, **kwargs: run(name, list(map(unwrapped, args)), kwargs)
        found = helper(name) if self._folder == "_utils" else None
        if found is None:
            raise KeyError(f"{name}{suggestion(name, self._built_in())}")
        return found

    def __getattr__(self, module: str) -> "Any":
        """`__salt__.cmd.run(...)`."""
        if module.startswith("_"):
            raise AttributeError(module)
        return type(module, (), {"__getattr__": lambda _, name: self[f"{module}.{name}"]})()

    def __iter__(self) -> "Iterator[str]":
        names = set(self._built_in())
        for stem in self._tree.stems(self._folder):
            try:
                module, functions = self._tree.module(self._folder, stem)
            except HostError:
                continue
            names.update(f"{module}.{name}" for name in functions)
        return iter(sorted(names))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _function(self, name: str, args: "list[Any]", kwargs: "dict[str, Any]") -> "Any":
        call = self._call()
        kwargs = {key: unwrapped(value) for key, value in kwargs.items() if not key.startswith("__pub_")}
        entry = registry.find("function", name)
        if name.startswith("cmd.") and entry and entry.takes_any:  # Salt gives a module's commands no shell
            kwargs.setdefault("python_shell", name == "cmd.shell")
        try:
            return call.host.call(name, args, kwargs)
        except HostError as error:
            raise CommandExecutionError(str(error)) from None

    def _state(self, name: str, args: "list[Any]", kwargs: "dict[str, Any]") -> "dict[str, Any]":
        call, entry = self._call(), registry.find("state", name)
        assert entry is not None
        arguments = {**dict(zip(entry.call.__code__.co_varnames[1:], args)), **kwargs}
        writer = call.host if not call.ask_test() and isinstance(call.host, Writer) else None
        answer: "dict[str, Any]" = {"name": arguments.get("name"), "result": True, "changes": {}}
        try:
            plan = entry.call(call.host, **bind_state(name, entry, arguments))
            if isinstance(plan, Change) and writer is None:
                return {**answer, "result": None, "comment": f"would {plan.action}", "changes": plan.predicted}
            outcome = plan.apply(writer) if isinstance(plan, Change) and writer else plan
        except (HostError, OSError) as error:
            return {
                **answer,
                "result": None if isinstance(error, Missing) and not writer else False,
                "comment": describe(error),
            }
        finally:
            call.host.context.facts.outdate()
        changes = getattr(outcome, "changes", {})
        return {**answer, "result": not isinstance(outcome, Failed), "comment": outcome.comment, "changes": changes}


def low_data(host: Reader) -> "dict[str, Any]":
    """The running state, with Salt's keys."""
    chunk = host.chunk
    if chunk is None:
        return {}
    module, _, function = chunk.function.partition(".")
    place = {"__id__": chunk.id, "__sls__": chunk.sls, "__env__": chunk.saltenv}
    return {**chunk.arguments, **place, "state": module, "fun": function}


def injected_names(tree: "TreePython") -> "dict[str, Any]":
    def call() -> Call:
        """A thread that the tree's code started itself is in no call, and may only look."""
        return current() or Call(Reader(tree.context))

    return {
        "__salt__": _Functions(tree, "_modules", "function", call),
        "__states__": _Functions(tree, "_states", "state", call),
        "__utils__": _Functions(tree, "_utils", "", call),
        "__opts__": _Options({**_SALT_OPTIONS, **tree.context.opts}, call),
        "__grains__": _Data(lambda: call().grains),
        "__pillar__": _Data(lambda: call().host.pillar),
        "__low__": _Data(lambda: low_data(call().host)),
        "__context__": tree.shared,
    }
