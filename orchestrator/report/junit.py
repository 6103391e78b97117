"""JUnit XML: a suite for each host, and a case for each state."""

import time
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from html import escape

from orchestrator.events import GOOD, HostOutcome, RunFinished, RunStarted, StateResult
from orchestrator.report.document import Document
from orchestrator.report.printable import headline, one_line, printable, program_output
from orchestrator.report.text.results import cause, state_details
from orchestrator.report.text.style import Paint
from orchestrator.report.text.summary import run_title
from orchestrator.report.text.values import laid_out


@lru_cache(maxsize=16384)
def _attribute(text: str) -> str:
    """What is printable is also allowed in XML."""
    return escape(one_line(text))


def _element(tag: str, text: str, message: str | None = None) -> str:
    said = "" if message is None else f' message="{escape(headline(message))}"'
    return f"<{tag}{said}>{escape(text, quote=False)}</{tag}>" if text or said else ""


def _counts(counts: Counter[str], milliseconds: float) -> str:
    names = {"failures": "failure", "errors": "error", "skipped": "skipped"}
    trouble = " ".join(f'{name}="{counts[kind]}"' for name, kind in names.items())
    return f'tests="{counts.total()}" {trouble} time="{milliseconds / 1000:.3f}"'


class JunitReport(Document):
    def __init__(self, run: RunStarted) -> None:
        super().__init__(run)
        self._totals: Counter[str] = Counter()
        self._timestamp = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(run.started_at))

    def part(self, outcome: HostOutcome) -> str:
        host, states = escape(one_line(outcome.host)), outcome.states or ()
        cases = [_state_case(host, state) for state in states]
        states_tell_all = outcome.status in GOOD or (outcome.status == "failed" and not outcome.error)
        if not states or not states_tell_all:
            cases.append(self._host_case(host, outcome))
        counts = Counter(kind for kind, _ in cases)
        self._totals.update(counts)
        return (
            f'<testsuite name="{host}" {_counts(counts, outcome.duration_ms)} timestamp="{self._timestamp}">\n'
            f"{''.join([case for _, case in cases])}</testsuite>\n"
        )

    def _host_case(self, host: str, outcome: HostOutcome) -> tuple[str, str]:
        kinds = {"ok": "passed", "changed": "passed", "failed": "failure", "skipped": "skipped"}
        kind = kinds.get(outcome.status, "error")
        said = f"{outcome.status}: {cause(outcome)}"
        inner = "" if kind == "passed" else _element(kind, printable(outcome.error or ""), said)
        if outcome.command:
            inner += _element("system-out", program_output(outcome.command.stdout))
            inner += _element("system-err", program_output(outcome.command.stderr))
        elif outcome.returned:
            inner += _element("system-out", laid_out(outcome.returned.value, Paint()))
        return kind, _case(host, _attribute(run_title(self.run)), outcome.duration_ms, inner)

    def whole(self, end: RunFinished) -> Iterator[str]:
        yield '<?xml version="1.0" encoding="UTF-8"?>\n'
        yield f'<testsuites name="{_attribute(run_title(self.run))}" {_counts(self._totals, end.duration_ms)}>\n'
        yield from self.parts()
        yield "</testsuites>\n"


def _state_case(host: str, state: StateResult) -> tuple[str, str]:
    kind, inner = "passed", ""
    if not state.result:
        kind = "skipped" if state.result is None else "failure"
        said = f"would change: {state.comment}" if state.result is None else state.comment
        inner = _element(kind, state_details(state, Paint()), said)
    elif state.changes:
        inner = _element("system-out", state_details(state, Paint()))
    name = f"{state.function} {state.id}" if state.name == state.id else f"{state.function} {state.id}: {state.name}"
    return kind, _case(f"{host}.{_attribute(state.sls)}", _attribute(name[:300]), state.duration_ms, inner)


def _case(classname: str, name: str, milliseconds: float, inner: str) -> str:
    return f'<testcase classname="{classname}" name="{name}" time="{milliseconds / 1000:.3f}">{inner}</testcase>\n'
