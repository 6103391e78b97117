"""States that only give a result, for trying out trees and for steering requisites."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.lookups import traverse
from thin_runtime.common.plans import Change, Done, Failed, Unchanged
from thin_runtime.common.registry import state, watcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader

_PRETENDED = {"testing": {"old": "Unchanged", "new": "Something pretended to change"}}


def _pretend(succeed: bool, changes: "dict[str, Any]", comment: str) -> "Plan":
    if not changes:
        return Unchanged(comment) if succeed else Failed(comment)
    outcome = Done(comment, changes) if succeed else Failed(comment, changes)
    return Change("pretend to change something" + ("" if succeed else ", and fail"), changes, lambda _: outcome)


@state("test.nop", "test.succeed_without_changes")
def succeed_without_changes(host: "Reader", name: str, comment: str = "Success!", **unused: "Any") -> "Plan":
    """Succeed and change nothing."""
    return _pretend(True, {}, comment)


@state("test.fail_without_changes")
def fail_without_changes(host: "Reader", name: str, comment: str = "Failure!", **unused: "Any") -> "Plan":
    """Fail and change nothing."""
    return _pretend(False, {}, comment)


@state("test.succeed_with_changes")
def succeed_with_changes(host: "Reader", name: str, comment: str = "Success!", **unused: "Any") -> "Plan":
    """Succeed and report a change."""
    return _pretend(True, _PRETENDED, comment)


@state("test.fail_with_changes")
def fail_with_changes(host: "Reader", name: str, comment: str = "Failure!", **unused: "Any") -> "Plan":
    """Fail and report a change."""
    return _pretend(False, _PRETENDED, comment)


def _choice(argument: str, value: "bool | str") -> bool:
    if str(value).lower() == "random":
        import random

        return random.random() < 0.5
    if not isinstance(value, bool):
        raise HostError(f"`{argument}` must be true, false or random")
    return value


@state("test.configurable_test_state", ignores=("allow_test_mode_failure",))
def configurable_test_state(
    host: "Reader",
    name: str,
    changes: "bool | str" = True,
    result: "bool | str" = True,
    comment: str = "",
    warnings: "str | list[str] | None" = None,
) -> "Plan":
    """Give the `result` and `changes` asked for: true, false or `random`. `warnings` follow the comment."""
    words = "\n".join(filter(None, [comment, *(f"warning: {text}" for text in as_list(warnings))]))
    return _pretend(_choice("result", result), _PRETENDED if _choice("changes", changes) else {}, words)


@state("test.show_notification")
def show_notification(host: "Reader", name: str, text: str, **unused: "Any") -> "Plan":
    """Show `text` as the comment."""
    return Unchanged(str(text)) if text else Failed("`text` is empty")


@state("test.check_pillar")
def check_pillar(
    host: "Reader",
    name: str,
    present: "str | list[str] | None" = None,
    boolean: "str | list[str] | None" = None,
    integer: "str | list[str] | None" = None,
    string: "str | list[str] | None" = None,
    listing: "str | list[str] | None" = None,
    dictionary: "str | list[str] | None" = None,
    verbose: bool = False,
) -> "Plan":
    """Fail unless the pillar has each named key, with a value of the type that it is named under."""
    wanted = {object: present, bool: boolean, int: integer, str: string, list: listing, dict: dictionary}
    problems, fine = [], []
    for kind, keys in wanted.items():
        for key in as_list(keys):
            value = traverse(host.pillar, key, wanted)
            if value is wanted:
                problems.append(f"the pillar has no {key}")
            elif not isinstance(value, kind):
                problems.append(f"{key} is {type(value).__name__}, not {kind.__name__}")
            else:
                fine.append(key)
    if problems:
        return Failed("\n".join(problems))
    return Unchanged("the pillar is as expected" + (f": {', '.join(fine)}" if verbose else ""))


@watcher(
    "test.nop",
    "test.succeed_without_changes",
    "test.succeed_with_changes",
    "test.fail_without_changes",
    "test.fail_with_changes",
    "test.configurable_test_state",
    "test.show_notification",
    "test.check_pillar",
)
def react(host: "Reader", name: str) -> "Plan":
    """Report a change that names the watched states."""
    chunks, links = host.context.chunks, host.chunk.links if host.chunk else {}
    watched = [chunks[at].id for kind in ("watch", "watch_any", "listen") for at in links.get(kind, ())]
    return _pretend(True, {"watched": watched}, "Watch statement fired.")
