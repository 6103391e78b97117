"""Small steps and checks that the states for the host's settings share."""

import os

from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Change, Done, Failed
from thin_runtime.common.text import to_bytes
from thin_runtime.providers.rewrite import rewrite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterable, Sequence, TypeVar

    from thin_runtime.common.plans import Changes, Effects, Outcome, Plan
    from thin_runtime.host.access import Reader, Writer

    T = TypeVar("T")


_IRREGULAR = {
    "run": "ran",
    "set": "set",
    "keep": "kept",
    "swap": "swapped",
    "stop": "stopped",
    "drop": "dropped",
    "format": "formatted",
    "make": "made",
}


def acting(
    action: str, changes: "Changes", act: "Callable[[Writer], object]", effects: "Effects | None" = None
) -> Change:
    """A change that is known beforehand: `act` makes it, or raises. `action` starts with a verb."""

    def apply(writer: "Writer") -> Done:
        act(writer)
        verb, _, rest = action.partition(" ")
        return Done(f"{_IRREGULAR.get(verb) or verb.rstrip('e') + 'ed'} {rest}", changes)

    return Change(action, changes, apply, effects)


def running(
    action: str,
    changes: "Changes",
    command: "Sequence[str]",
    effects: "Effects | None" = None,
    input: str = "",
    user: "str | None" = None,
) -> Change:
    """The change that one command makes."""
    return acting(action, changes, lambda writer: writer.change(command, to_bytes(input), user=user).check(), effects)


def carry_out(writer: "Writer", plan: "Plan") -> bool:
    """Apply a state's plan for an execution function, and tell whether it changed anything."""
    outcome = plan.apply(writer) if isinstance(plan, Change) else plan
    if isinstance(outcome, Failed):
        raise HostError(outcome.comment)
    return isinstance(outcome, Done)


def rewrite_in_folder(host: "Reader", path: str, text: str, changes: "Changes") -> "Change | None":
    """`rewrite`, for a file whose folder may not exist yet."""
    step, folder = rewrite(host, path, text, changes), os.path.dirname(path)
    if step is None or host.files.kind(folder, follow=True):
        return step
    write = step.apply

    def apply(writer: "Writer") -> "Outcome":
        writer.files.make_directory(folder, parents=True)
        return write(writer)

    return Change(step.action, changes, apply, {("path", folder): "directory", **step.effects})


def _nothing_yet(host: "Reader") -> "dict[tuple[str, str], Any]":
    return {}


def remembered(host: "Reader", key: "tuple[str, str]", load: "Callable[[], T]") -> "T":
    """What a dry run's effects say of `key`, or else `load()`, which is kept until the next change or command."""
    known = host.pending if key in host.pending else host.fact(_nothing_yet)
    if key not in known:
        known[key] = load()
    value: "T" = known[key]
    return value


def option_of(host: "Reader", key: str) -> "Any":
    """A setting such as `hosts.file`, from the options, the grains or the pillar."""
    return host.call("config.option", [key]) or None


def lines_of(text: "str | None") -> "list[str]":
    """Lines without their line feeds. Unlike `splitlines`, this keeps carriage returns and form feeds."""
    lines = (text or "").split("\n")
    return lines if lines[-1] else lines[:-1]


def text_of(lines: "Iterable[str]") -> str:
    return "".join(line + "\n" for line in lines)


def one_line(value: object, what: str) -> str:
    text = str(value)
    if "\n" in text or "\r" in text or "\0" in text:
        raise HostError(f"`{what}` must be one line")
    return text


def word(value: object, what: str) -> str:
    """Text that stays one field of a line, and that no program takes for an option."""
    text = str(value)
    if text.split() != [text] or text[0] in "-#":
        raise HostError(f"`{what}` must be one word that starts with neither - nor #, not {text!r}")
    return text
