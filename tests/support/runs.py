"""Made-up outcomes for the reports, and a fleet of local shells."""

import json
from collections import Counter

from orchestrator.events import CommandResult, HostFinished, HostOutcome, RunFinished, RunStarted, StateResult
from orchestrator.report.exit_codes import exit_code

HOSTILE = "<img src=x onerror=document.title='owned'></script>]]> \x1b]0;t\x07\x1b[2J\x9b\r\x00\u202e\udcff&\"\\"


def state(id_, result=True, changes=None, comment="fine", duration_ms=1.0, function="test.nop"):
    return StateResult(id_, "web", function, id_, result, changes or {}, comment, duration_ms)


def applied(host, *states):
    changed = any(each.changes for each in states)
    status = "failed" if any(each.result is False for each in states) else "changed" if changed else "ok"
    return HostOutcome(host, status, states=states)


def ran(host, stdout, retcode=0):
    return HostOutcome(host, "failed" if retcode else "ok", command=CommandResult(stdout, b"", retcode))


def hostile_outcomes():
    """Every field that can hold a host's text holds the worst of it."""
    bad = HOSTILE
    changes = {bad: {bad: [bad, b"\xff\x1b[2J", float("nan")], b"key": 1, 2: None, (1, 2): 3}, "diff": f"@@\n+{bad}\n"}
    states = tuple(
        StateResult(bad, bad, bad, f"{bad}!", result, changes, f"{bad}\n{bad}", 1.0) for result in (False, None)
    )
    return [
        HostOutcome(f"a{bad}", "failed", bad, (*states, state(bad, comment=bad)), warnings=(bad,)),
        HostOutcome("b", "invalid", f"{bad}\n{bad}"),
        ran("c", bad.encode(errors="surrogateescape"), 1),
    ]


def events_of(outcomes, command="apply", run="20270102T031500Z-5f3a", started_at=1.8e9):
    """The hosts end in reverse order."""
    counts = dict(Counter(outcome.status for outcome in outcomes))
    return [
        RunStarted(run, command, "", tuple(outcome.host for outcome in outcomes), False, started_at),
        *map(HostFinished, reversed(outcomes)),
        RunFinished(run, exit_code(counts), counts, 1234.0),
    ]


def strict_json(text):
    def refuse(constant):
        raise ValueError(constant)

    value = json.loads(text, parse_constant=refuse)
    json.dumps(value, ensure_ascii=False).encode()  # fails on a lone surrogate
    return value
