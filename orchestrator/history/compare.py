"""What differs between two runs."""

from collections.abc import Iterator
from typing import Any

from orchestrator.events import HostOutcome, StateResult
from orchestrator.history.past import PastRun
from orchestrator.report.folding import counted, folded
from orchestrator.report.printable import headline, one_line
from orchestrator.report.shapes import host_shape, verdict
from orchestrator.report.text.results import WORDS
from orchestrator.report.text.style import Paint, indented
from orchestrator.report.text.values import laid_out, lines_diff

_FIELDS = ("status", "error", "retcode", "stdout", "stderr", "return")


def differences(before: PastRun, after: PastRun) -> Iterator[tuple[str, dict[str, Any]]]:
    """For each host that differs, in the shape of `runs diff --out json`. What a run lacks is None."""
    had, has = set(before.start.hosts), set(after.start.hosts)
    for host in dict.fromkeys(after.start.hosts + before.start.hosts):
        if host not in had or host not in has:
            sides = (("before", before, had), ("after", after, has))
            yield (
                host,
                {"status": {key: run.outcome(host).status if host in hosts else None for key, run, hosts in sides}},
            )
        elif difference := _difference(before.outcome(host), after.outcome(host)):
            yield host, difference


def _difference(before: HostOutcome, after: HostOutcome) -> dict[str, Any]:
    old, new = host_shape(before), host_shape(after)
    found: dict[str, Any] = {
        key: {"before": old.get(key), "after": new.get(key)} for key in _FIELDS if old.get(key) != new.get(key)
    }
    if before.states and after.states and (states := list(_states(before.states, after.states))):
        found["states"] = states
    return found


def _states(before: tuple[StateResult, ...], after: tuple[StateResult, ...]) -> Iterator[dict[str, Any]]:
    old, new = ({(state.id, state.function, str(state.name)): state for state in states} for states in (before, after))
    for key, state in {**new, **old, **new}.items():
        was, now = (verdict(side[key]) if key in side else None for side in (old, new))
        if was != now or (now == "failed" and old[key].comment != state.comment):
            about = {"id": state.id, "function": state.function, "name": state.name}
            yield {**about, "before": was, "after": now, "comment": state.comment}


def as_text(before: PastRun, after: PastRun, paint: Paint) -> Iterator[str]:
    """Hosts that differ in the same way are shown once."""
    groups: dict[str, list[str]] = {}
    for host, difference in differences(before, after):
        groups.setdefault("\n".join(_lines(difference, paint)), []).append(host)
    for text, hosts in groups.items():
        yield f"{paint('name', folded(hosts))}:\n{indented(text)}\n\n"
    count, runs = sum(map(len, groups.values())), f"{one_line(before.start.run)} to {one_line(after.start.run)}"
    yield f"From {runs}: {counted(count, 'host')} with differences.\n"


def _lines(difference: dict[str, Any], paint: Paint) -> Iterator[str]:
    def move(sides: dict[str, Any], absent: str) -> str:
        kinds = sides["before"], sides["after"]
        return " -> ".join(paint(kind, WORDS.get(kind, kind)) if kind else absent for kind in kinds)

    for key, sides in difference.items():
        if key == "status":
            yield move(sides, "not in the run")
        elif key == "states":
            for state in sides:
                why = f": {headline(state['comment'])}" if state["after"] == "failed" else ""
                yield f"{one_line(state['id'])} ({one_line(state['function'])}): {move(state, 'absent')}{why}"
        else:
            old, new = ("" if side in (None, "") else laid_out(side, Paint()) for side in sides.values())
            yield f"{key}:\n{indented(paint.diff(lines_diff(old, new)) or '(too long to compare)')}"
