"""States that answer Debian packages' questions before the packages ask."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Change, Done, Unchanged
from thin_runtime.common.registry import state
from thin_runtime.common.text import to_text
from thin_runtime.providers.debconf import Answer, parse_answers, store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Sequence

    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader, Writer


@state("debconf.set")
def set_answers(host: "Reader", name: str, data: "dict[str, dict[str, Any]]") -> "Plan":
    """Answer questions of the package `name`. `data` maps each question to its `type` and `value`."""
    items = data.values() if isinstance(data, dict) else [None]
    if not all(isinstance(item, dict) and "type" in item and "value" in item for item in items):
        raise HostError("`data` must map each question to its `type` and `value`")
    return _plan(host, [Answer(name, question, item["type"], item["value"]) for question, item in data.items()])


@state("debconf.set_file")
def set_file(
    host: "Reader",
    name: str,
    source: "str | list[str]",
    template: "str | None" = None,
    context: "dict[str, Any] | None" = None,
    defaults: "dict[str, Any] | None" = None,
) -> "Plan":
    """Load the answers in `source`, whose lines are `PACKAGE QUESTION TYPE VALUE`. It may be a `template`."""
    return _plan(host, parse_answers(to_text(host.sources.open(source, skip_verify=True).read())))


def _plan(host: "Reader", answers: "Sequence[Answer]") -> "Plan":
    last = {(answer.question, answer.type == "seen"): answer for answer in answers}
    differing = {answer.question for answer in last.values() if not answer.is_set(host)}
    if not differing:
        return Unchanged("the answers are set")
    # Setting an answer marks it as seen, so a line that says otherwise is given again too.
    needed = [answer for answer in answers if answer.question in differing]
    changes = {answer.question: answer.shown for answer in sorted(needed, key=lambda each: each.type != "seen")}

    def apply(writer: "Writer") -> Done:
        store(writer, needed)
        return Done(f"answered {', '.join(changes)}", changes)

    return Change(f"answer {', '.join(changes)}", changes, apply)
