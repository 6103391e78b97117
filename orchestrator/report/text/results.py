"""One host's results as text. Nothing here names the host or a time, so that equal results give equal text."""

from collections.abc import Iterator
from typing import Any

from orchestrator.events import CommandResult, HostOutcome, StateResult
from orchestrator.report.printable import headline, one_line, printable, program_output
from orchestrator.report.shapes import verdict
from orchestrator.report.text.style import Paint, indented
from orchestrator.report.text.values import diff_text, laid_out

WORDS = {"failed": "failed", "pending": "would change", "changed": "changed", "unchanged": "unchanged"}


def state_title(state: StateResult) -> str:
    return f"{one_line(state.id)} ({one_line(state.function)})"


def state_text(state: StateResult, paint: Paint, most_lines: int | None = None) -> str:
    kind = verdict(state)
    word = "noop" if state.noop and kind == "pending" else WORDS[kind]
    about = [one_line(state.function)]
    if state.name != state.id:
        about.append(headline(str(state.name), 100))
    place = paint("aside", f"[{one_line(state.sls)}]")
    title = f"{paint(kind, word)}  {paint('name', one_line(state.id))}  {' '.join(about)}  {place}"
    details = state_details(state, paint)
    return f"{title}\n{indented(shortened(details, most_lines), '    ')}" if details else title


def state_details(state: StateResult, paint: Paint) -> str:
    """The comment and the changes."""
    return "\n".join(filter(None, [program_output(state.comment.strip()), *_changes(state.changes, paint)]))


def _changes(changes: dict[str, Any], paint: Paint) -> Iterator[str]:
    rest = {key: _transition(value) for key, value in changes.items()}
    if "pid" in rest and "retcode" in rest:  # a command's: leave out what says nothing
        rest = {key: value for key, value in rest.items() if key != "pid" and value not in ("", 0, None)}
    diff = rest.pop("diff") if isinstance(rest.get("diff"), str) and "\n" in rest["diff"] else None
    if rest:
        yield laid_out(rest, paint)
    if diff:
        yield diff_text(diff, paint)


def _transition(value: Any) -> Any:
    """`{old: 1, new: 2}` on one line."""
    if not isinstance(value, dict) or value.keys() != {"old", "new"}:
        return value
    if not all(isinstance(side, str | int) and "\n" not in str(side) for side in value.values()):
        return value
    return " -> ".join(str(value[side]) or "(none)" for side in ("old", "new"))


def command_text(command: CommandResult, paint: Paint) -> str:
    parts = [program_output(command.stdout)] if command.stdout else []
    if command.stderr:
        parts.append(indented(program_output(command.stderr), paint("-", "stderr: ")))
    return "\n".join(parts)


def shortened(text: str, most_lines: int | None) -> str:
    """Keeps both ends: a failed command's last lines usually say why."""
    if most_lines is None:
        return text
    lines = text.split("\n")
    if len(lines) > most_lines + 1:
        half = most_lines // 2
        lines[half:-half] = [f"... {len(lines) - 2 * half} more lines ..."]
    return "\n".join(line if len(line) <= 500 else f"{line[:500]}..." for line in lines)


def cause(outcome: HostOutcome) -> str:
    """Why a host ended badly, in one line."""
    failed = [state for state in outcome.states or () if state.result is False]
    if outcome.error and (outcome.status != "failed" or not failed):
        return headline(outcome.error, 400)
    if failed:
        more = f" (and {len(failed) - 1} more)" * (len(failed) > 1)
        return f"{headline(state_title(failed[0]))}: {_first_and_last(failed[0].comment)}{more}"
    return f"exit code {outcome.command.retcode}" if outcome.command and outcome.command.retcode else ""


def _first_and_last(comment: str) -> str:
    """The first line says what failed, and a tool's last words most often say why."""
    first, *rest = [line for line in comment.splitlines() if line.strip()] or [""]
    return f"{headline(first)} {'... ' * (len(rest) > 1)}{headline(rest[-1].strip())}" if rest else headline(first)


def error_text(outcome: HostOutcome) -> str:
    """The error, unless `cause` says all of it."""
    error = printable((outcome.error or "").strip())
    return "" if error == cause(outcome) else error
