"""From the arguments that a user wrote to a call."""

from thin_runtime.common.errors import HostError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable, Mapping, Sequence

    from thin_runtime.common.registry import Entry

GUARDS = ("onlyif", "unless", "creates")

# Any state may carry these. It is given one only if its signature names it.
ENGINE_ARGUMENTS = frozenset(GUARDS) | {
    "aggregate",
    "check_cmd",
    "cmd_opts_exclude",
    "failhard",
    "fire_event",
    "no_log",
    "order",
    "parallel",
    "reload_grains",
    "reload_modules",
    "reload_pillar",
    "retry",
    "runas",
    "runas_password",
    "saltenv",
    "state_timeout",
    "umask",
}


def bind_state(name: str, entry: "Entry", arguments: "Mapping[str, Any]") -> "dict[str, Any]":
    """The keyword arguments for a state. Unknown ones are dropped: the compiler has warned of them."""
    for key in entry.lacks:
        if arguments.get(key) not in (None, False):
            raise HostError(f"orch does not support the argument `{key}` of {name}")
    for key in entry.required:
        if key not in arguments:
            raise HostError(f"{name} needs the argument `{key}`")
    known = entry.parameters
    if entry.takes_any:
        return {key: value for key, value in arguments.items() if key in known or key not in ENGINE_ARGUMENTS}
    return {key: value for key, value in arguments.items() if key in known}


def call_function(name: str, entry: "Entry", host: object, args: "Sequence[Any]", kwargs: "Mapping[str, Any]") -> "Any":
    try:
        return entry.call(host, *args, **kwargs)
    except TypeError as error:
        if error.__traceback__ is not None and error.__traceback__.tb_next is None:  # the call itself, not its body
            raise HostError(f"wrong arguments for {name}: {str(error).partition('() ')[2]}") from None
        raise


def retry_rules(retry: "Any") -> "tuple[bool, Iterable[float]]":
    """The result that a state's `retry` waits for, and the pause before each further attempt."""
    from random import uniform

    rules = {"attempts": 2 if retry else 1, "interval": 30, "splay": 0, "until": True}
    rules.update(retry if isinstance(retry, dict) else {})
    return bool(rules["until"]), (rules["interval"] + uniform(0, rules["splay"]) for _ in range(1, rules["attempts"]))


def suggestion(word: str, choices: "Iterable[str]") -> str:
    """The end of an error message that names the nearest choice, or nothing."""
    from difflib import get_close_matches

    close = get_close_matches(word, list(choices), n=10, cutoff=0.7)
    nearest = [choice for choice in close if sorted(choice) == sorted(word)] or close  # swapped letters first
    return f"; did you mean `{nearest[0]}`?" if nearest else ""


def as_list(value: "Any") -> "list[Any]":
    """Many arguments take one value or a list of them."""
    if value is None:
        return []
    return list(value) if isinstance(value, (list, tuple)) else [value]
