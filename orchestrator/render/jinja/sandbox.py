"""What a template may touch, and the single operations that could fill the memory before a timer sees them."""

import re
from collections.abc import Sequence
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any

from jinja2 import Undefined
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment

from orchestrator.render.limits import LONGEST_TEXT, MOST_ITEMS, OverLimit, check_size
from orchestrator.render.ordering import Ordered
from orchestrator.render.positions import Joined, joined
from orchestrator.render.salt_object import Module, Salt
from orchestrator.render.substitution import MAPPING_ATTRIBUTES
from thin_runtime.common.binding import suggestion

MOST_BITS = 100_000

_PADDING_METHODS = frozenset({"center", "ljust", "rjust", "zfill", "to_bytes"})
_PLAIN_METHODS = frozenset(
    (kind, name)
    for kind in (dict, Ordered, list, str)
    for name in dir(kind)
    if not name.startswith("_") and name not in ("format", "format_map")
)


def check_widths(pattern: Any, values: Any = ()) -> None:
    """For `%` and `format`, where a few digits ask for any amount of padding."""
    if isinstance(pattern, str):
        for width in re.findall(r"(?:%(?:\([^()]{0,99}\))?|\{[^{}:]{0,99}:.?)[-+#<>^=. \d]{0,9}?(\d{8,20})", pattern):
            check_size(int(width))
        if isinstance(values, tuple) and ("%*" in pattern or ":{" in pattern):
            check_size(max((value for value in values if isinstance(value, int)), default=0))


def check_replacement(text: Any, old: Any, new: Any) -> None:
    if isinstance(text, str) and isinstance(new, str) and len(text) * len(new) > LONGEST_TEXT:
        check_size(text.count(old) * (len(new) - len(old)))


def check_join(separator: Any, items: Sequence[Any]) -> None:
    check_size(len(str(separator)) * len(items) + sum(len(item) for item in items if isinstance(item, str)))


def _checked_arguments(method: Any, args: tuple[Any, ...]) -> tuple[Any, ...]:
    name, owner = method.__name__, method.__self__
    if name in _PADDING_METHODS and isinstance(args[0], int):
        check_size(args[0])
    elif name == "expandtabs" and isinstance(owner, str):
        check_size(owner.count("\t") * args[0])
    elif name == "replace" and len(args) == 2:
        check_replacement(owner, *args)
    elif name == "join" and len(args) == 1:
        args = (list(args[0]),)
        check_join(owner, args[0])
    return args


def _check_product(left: Any, right: Any) -> None:
    for value, times in ((left, right), (right, left)):
        if isinstance(times, int) and isinstance(value, str | bytes | list | tuple):
            check_size(len(value) * times, MOST_ITEMS if isinstance(value, list | tuple) else LONGEST_TEXT)


def _check_bits(bits: int) -> None:
    if bits > MOST_BITS:
        raise OverLimit(f"this makes a number of more than {MOST_BITS:,} bits")


def concatenated(pieces: Any) -> Joined:
    pieces = list(pieces)
    check_size(sum(map(len, pieces)))
    return joined(pieces)


class Sandbox(SandboxedEnvironment):
    """Jinja's sandbox, with short ways for the commonest cases, which need none of its checks."""

    options: tuple[tuple[str, Any], ...] = ()  # those that it was made with
    intercepted_binops = frozenset({"*", "**", "%"})
    concat = staticmethod(concatenated)

    def getattr(self, obj: Any, attribute: str) -> Any:
        if (type(obj), attribute) in _PLAIN_METHODS:
            return getattr(obj, attribute)
        if isinstance(obj, dict) and attribute not in MAPPING_ATTRIBUTES:
            return self.getitem(obj, attribute)
        return self._explained(super().getattr(obj, attribute), obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        try:
            return obj[argument]
        except (TypeError, LookupError):
            if isinstance(obj, dict) and not (isinstance(argument, str) and argument in MAPPING_ATTRIBUTES):
                return self.undefined(obj=obj, name=argument)
        return self._explained(super().getitem(obj, argument), obj, argument)

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        """A kind of dict that orch defines, such as that of the grains, shows only what every dict has."""
        return (not isinstance(obj, dict) or attr in MAPPING_ATTRIBUTES) and super().is_safe_attribute(obj, attr, value)

    def _explained(self, value: Any, obj: Any, name: Any) -> Any:
        if not isinstance(value, Undefined) or type(obj) not in (Salt, Module) or str(name).startswith("_"):
            return value
        salt, name = (obj._salt, f"{obj}.{name}") if type(obj) is Module else (obj, str(name))
        return self.undefined(f"there is no function `{name}`{suggestion(name, salt)}")

    def wrap_str_format(self, value: Any) -> Any:
        wrapped = super().wrap_str_format(value)
        if wrapped is None:
            return None

        def checked(*args: Any, **kwargs: Any) -> str:
            check_widths(value.__self__, (*args, *kwargs.values()))
            return wrapped(*args, **kwargs)

        return checked

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        kind = type(function)
        if args and (kind is BuiltinMethodType or (kind is MethodType and isinstance(function.__self__, str))):
            args = _checked_arguments(function, args)
        if kind is not BuiltinMethodType and (kind is not FunctionType or function.__dict__):
            return super().call(context, function, *args, **kwargs)
        kwargs.pop("_loop_vars", None)
        kwargs.pop("_block_vars", None)
        return function(*args, **kwargs)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "%":
            check_widths(left, right)
        elif isinstance(left, int) and isinstance(right, int):
            bits = left.bit_length()
            _check_bits(bits + right.bit_length() if operator == "*" else max(bits - 1, 0) * right)
        elif operator == "*":
            _check_product(left, right)
        return self.binop_table[operator](left, right)
