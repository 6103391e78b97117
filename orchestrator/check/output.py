"""A check's verdict as text, JSON and GitHub's annotations."""

import os
from collections.abc import Iterator
from typing import Any

from orchestrator.check.findings import SEVERITIES, Finding, Verdict
from orchestrator.report.folding import counted, folded
from orchestrator.report.printable import one_line, printable
from orchestrator.report.shapes import FORMAT, to_json
from orchestrator.report.text.style import Paint

_ROLES = {"error": "failed", "warning": "warning", "note": "aside"}


def _said(finding: Finding) -> str:
    first, newline, rest = finding.problem.message.partition("\n")
    doubt = f" ({finding.doubt})" if finding.doubt else ""
    where = f" [only on {folded(finding.only_on, 200)}]" if finding.only_on else ""
    return f"{first}{doubt}{where}{newline}{rest}"


def _summary(verdict: Verdict) -> str:
    hosts = f" for {counted(len(verdict.hosts), 'host')}" if verdict.hosts else ""
    platforms = f" on {', '.join(verdict.platforms)}" if verdict.platforms else ""
    counts = ", ".join(counted(verdict.count(severity), severity) for severity in SEVERITIES)
    return f"{counts}: {counted(verdict.states, 'state')} and {counted(verdict.files, 'file')}{hosts}{platforms}\n"


def text(verdict: Verdict, paint: Paint) -> Iterator[str]:
    """Each finding starts with `FILE:LINE:`, which editors can follow."""
    for finding in verdict.findings:
        problem = finding.problem
        label = "not judged" if finding.severity == "note" else finding.severity
        place = f"{paint('name', one_line(problem.place))}: " if problem.file else ""
        said = printable(_said(finding)).replace("\n", "\n  ")
        yield f"{place}{paint(_ROLES[finding.severity], label)}: {said}\n"
        if finding.severity != "note" and problem.excerpt:
            yield printable(problem.excerpt.replace("\r", "")) + "\n"
            yield from (paint("aside", f"  reached from {one_line(place)}") + "\n" for place in problem.chain[:3])
    yield "\n" * bool(verdict.findings) + _summary(verdict)


def _shape(finding: Finding) -> dict[str, Any]:
    problem = finding.problem
    return {
        "severity": finding.severity,
        "file": problem.file,
        "line": problem.line,
        "message": problem.message,
        "doubt": finding.doubt or None,
        "excerpt": problem.excerpt,
        "reached_from": problem.chain,
        "only_on": finding.only_on,
    }


def _totals(verdict: Verdict, exit_code: int) -> dict[str, Any]:
    counts = {f"{severity}s": verdict.count(severity) for severity in SEVERITIES}
    seen = {"states": verdict.states, "files": verdict.files, "hosts": verdict.hosts, "platforms": verdict.platforms}
    return {"format": FORMAT, "command": "check", "exit_code": exit_code, **counts, "checked": seen}


def json(verdict: Verdict, exit_code: int) -> Iterator[str]:
    yield to_json({**_totals(verdict, exit_code), "findings": list(map(_shape, verdict.findings))}) + "\n"


def json_lines(verdict: Verdict, exit_code: int) -> Iterator[str]:
    yield from (to_json({"event": "finding", **_shape(finding)}) + "\n" for finding in verdict.findings)
    yield to_json({"event": "check_finished", **_totals(verdict, exit_code)}) + "\n"


def _escaped(text: str, more: str = "") -> str:
    return printable(text).translate({ord(each): f"%{ord(each):02X}" for each in f"%\n{more}"})


def github(verdict: Verdict) -> Iterator[str]:
    """GitHub wants paths from the top of the repository."""
    top = os.environ.get("GITHUB_WORKSPACE") or "."
    for finding in verdict.findings:
        file, line = finding.place
        place = f"file={_escaped(os.path.relpath(file, top), ':,')}," if file else ""
        command = "notice" if finding.severity == "note" else finding.severity
        yield f"::{command} {place}{f'line={line},' * bool(line)}title=orch check::{_escaped(_said(finding))}\n"
    yield _summary(verdict)
