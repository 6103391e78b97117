"""Where states and functions declare themselves, and how they are found without importing them all.

The controller builds `INDEX` by reading the decorators in the sources, so their names must be string
literals that come first in the call.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Sequence, TypeVar

    F = TypeVar("F", bound=Callable[..., Any])

PURE = "pure"  # needs only grains, pillar and options, so the controller answers it too
READS = "reads"
WRITES = "writes"  # gets a Writer; refused in a dry run, under noop, and by `show` and `check`
OPAQUE = "opaque"  # runs the user's own command, which may do anything

_TAKES_ANY_KEYWORD = 0x08

INDEX: "dict[str, dict[str, str]]" = {}  # kind -> name -> the module that declares it
_declared: "dict[tuple[str, str], Entry]" = {}


class Entry:
    """A declared callable. Its first parameter is the host; the rest of its signature is its schema."""

    def __init__(
        self,
        call: "Callable[..., Any]",
        effect: str = READS,
        lacks: "Sequence[str]" = (),
        ignores: "Sequence[str]" = (),
    ) -> None:
        code = call.__code__
        positional = code.co_varnames[1 : code.co_argcount]
        keyword_only = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
        self.call = call
        self.effect = effect
        self.lacks = lacks
        self.ignores = ignores
        self.parameters = frozenset(positional + keyword_only)
        self.required = positional[: len(positional) - len(call.__defaults__ or ())] + tuple(
            name for name in keyword_only if name not in (call.__kwdefaults__ or {})
        )
        self.takes_any = bool(code.co_flags & _TAKES_ANY_KEYWORD)


def _declaring(kind: str, names: "Sequence[str]", **details: "Any") -> "Callable[[F], F]":
    def declare(call: "F") -> "F":
        entry = Entry(call, **details)
        for name in names:
            _declared[kind, name] = entry
        return call

    return declare


def state(*names: str, lacks: "Sequence[str]" = (), ignores: "Sequence[str]" = ()) -> "Callable[[F], F]":
    """Declare a state. Arguments in `lacks` are Salt's but not ours, and fail it; those in `ignores` have no effect."""
    return _declaring("state", names, lacks=lacks, ignores=ignores)


def watcher(*names: str) -> "Callable[[F], F]":
    """Declare the planner (Salt's `mod_watch`) that the named states use when something that they watch changed."""
    return _declaring("watcher", names)


def function(*names: str, effect: str) -> "Callable[[F], F]":
    """Declare an execution function."""
    return _declaring("function", names, effect=effect)


def request(*names: str) -> "Callable[[F], F]":
    """Declare the answer to one of the controller's requests."""
    return _declaring("request", names)


def find(kind: str, name: str) -> "Entry | None":
    entry = _declared.get((kind, name))
    if entry is None and name in INDEX[kind]:
        __import__(INDEX[kind][name])
        return _declared[kind, name]
    return entry
