"""What a state returns: a description of what it would do, which only the engine may carry out."""

from thin_runtime.common.errors import HostError, describe
from thin_runtime.common.scheduler import Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, Iterable, Tuple, Union

    from thin_runtime.host.access import Writer

    Changes = Dict[str, Any]
    Effects = Dict[Tuple[str, str], Any]
    Outcome = Union["Done", "Failed"]
    Plan = Union["Unchanged", "Change", "Failed"]


class Unchanged:
    """The host is as the state wants it."""

    def __init__(self, comment: str) -> None:
        self.comment = comment


class Done:
    """What applying a change really did."""

    def __init__(self, comment: str, changes: "Changes") -> None:
        self.comment = comment
        self.changes = changes


class Failed:
    """The state failed. `changes` holds the part that was done before that."""

    def __init__(self, comment: str, changes: "Changes | None" = None) -> None:
        self.comment = comment
        self.changes = changes or {}


class NoReaction(Failed):
    """The state cannot react to `watch` or `listen`. No later run could either, so nothing stays owed."""

    def __init__(self) -> None:
        super().__init__("this state has no reaction to `watch` or `listen`: use `onchanges` or `require`")


class Batch:
    """Lets the engine apply the changes of neighbouring states, if their `key` is equal, in one transaction.

    `apply` takes each state's `item` and gives each one's outcome, in the same order. If the transaction
    fails it gives None, or raises HostError, and the engine goes through the states one at a time.
    """

    def __init__(self, key: object, item: "Any", apply: "Callable[[Writer, list[Any]], list[Outcome] | None]") -> None:
        self.key = key
        self.item = item
        self.apply = apply


class Change:
    """The host differs from what the state wants.

    `action` completes the sentence "would ...". `predicted` is shown only when nothing is applied. `effects`
    then tells later states of a dry run what would exist, such as {("user", "app"): True}; None stands for
    something that would be gone. `answers_watch` is false for a change, such as enabling a service, that
    does not make the state's reaction to `watch` needless. `triggers` is false for one that no other state
    is to react to.
    """

    def __init__(
        self,
        action: str,
        predicted: "Changes",
        apply: "Callable[[Writer], Outcome]",
        effects: "Effects | None" = None,
        batch: "Batch | None" = None,
        answers_watch: bool = True,
        triggers: bool = True,
    ) -> None:
        self.action = action
        self.predicted = predicted
        self.apply = apply
        self.effects = effects or {}
        self.batch = batch
        self.answers_watch = answers_watch
        self.triggers = triggers


def result_of(outcome: "Outcome | Unchanged") -> Result:
    if isinstance(outcome, Unchanged):
        return Result(True, outcome.comment)
    return Result(isinstance(outcome, Done), outcome.comment, outcome.changes)


def combine(steps: "Iterable[Change | None]", otherwise: str) -> "Unchanged | Change":
    """One plan from small steps, which are applied in order until one fails. None is a step with nothing to do."""
    needed = [step for step in steps if step is not None]
    if len(needed) < 2:
        return needed[0] if needed else Unchanged(otherwise)
    predicted: "Changes" = {}
    effects: "Effects" = {}
    for step in needed:
        predicted.update(step.predicted)
        effects.update(step.effects)
    return Change(
        ", ".join(step.action for step in needed),
        predicted,
        lambda writer: _apply_in_order(writer, needed),
        effects,
        answers_watch=any(step.answers_watch for step in needed),
        triggers=any(step.triggers for step in needed),
    )


def _apply_in_order(writer: "Writer", steps: "list[Change]") -> "Outcome":
    comments = []
    changes: "Changes" = {}
    for step in steps:
        try:
            outcome = step.apply(writer)
        except (HostError, OSError) as error:
            outcome = Failed(describe(error))
        changes.update(outcome.changes)
        if isinstance(outcome, Failed):
            return Failed(outcome.comment, changes)
        comments.append(outcome.comment)
    return Done(", ".join(filter(None, comments)), changes)
