"""Hosts with equal results are shown once: the majority first, the odd ones out last, and then the summary."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import blake2b

from orchestrator.events import GOOD, HostOutcome, RunFinished, RunStarted, Status
from orchestrator.report.document import Document
from orchestrator.report.folding import counted
from orchestrator.report.printable import one_line
from orchestrator.report.shapes import WORST_FIRST, kept_command, notable
from orchestrator.report.spool import Ticket
from orchestrator.report.text.results import command_text, error_text, shortened, state_text
from orchestrator.report.text.style import Paint, indented, unpainted
from orchestrator.report.text.summary import Summary, states_tally, status_word, verdicts
from orchestrator.report.text.values import is_nested, laid_out, lines_diff

# What fits in a mail.
_CRON_GROUPS = 20
_CRON_STATES = 30
_CRON_LINES = 20

_BETWEEN = "\0"  # the parts of a host's text, none of which can hold a control character
_MOST_REMEMBERED = 50_000


@dataclass(frozen=True, slots=True)
class TextOptions:
    """`streamed` says that commands' output has been printed already."""

    paint: Paint = field(default_factory=Paint)
    cron: bool = False
    unchanged: bool = False
    diff_odd: bool = False
    streamed: bool = False


@dataclass(slots=True)
class _Group:
    status: Status
    note: str
    body: Ticket
    inline: bool
    hosts: list[str] = field(default_factory=list)


class TextReport(Document):
    def __init__(self, run: RunStarted, options: TextOptions) -> None:
        super().__init__(run)
        self._options = options
        self._paint = options.paint
        self._groups: dict[tuple[Status, str, bytes], _Group] = {}
        self._has_states = False
        self._bare: str | None = None
        self._shown_for: dict[int, str] = {}
        self.summary = Summary(run, options.paint)

    def add(self, outcome: HostOutcome) -> None:
        counts = verdicts(outcome)
        self.summary.add(outcome, counts)
        self._has_states |= outcome.states is not None
        body = self.part(outcome)
        if not body:
            return
        value, command = outcome.returned and outcome.returned.value, outcome.command
        if len(self.run.hosts) == 1 and outcome.status == "ok" and isinstance(value, str) and _BETWEEN not in body:
            self._bare = body
        note = f"exit code {command.retcode}" if command and command.retcode else states_tally(counts)
        digest = blake2b(body.encode())
        if command:  # output that differs only in what is not shown is still not equal
            digest.update(command.stdout)
            digest.update(command.stderr)
        key = outcome.status, note, digest.digest()
        if key not in self._groups:
            inline = (
                outcome.status in GOOD
                and not note
                and "\n" not in body
                and _BETWEEN not in body
                and not is_nested(value)
            )
            self._groups[key] = _Group(outcome.status, note, self.spool.put(body), inline)
        self._groups[key].hosts.append(outcome.host)

    def part(self, outcome: HostOutcome) -> str:
        options, paint = self._options, self._paint
        most_lines = _CRON_LINES if options.cron else None
        parts = [error_text(outcome)]
        if (command := kept_command(outcome)) and not options.streamed:
            parts.append(command_text(command, paint) or paint("aside", "(no output)") * (not outcome.error))
        if outcome.returned:
            parts.append(laid_out(outcome.returned.value, paint))
        parts = [shortened(part, most_lines) for part in parts if part]
        states = list(outcome.states or ()) if options.unchanged else notable(outcome)
        if options.cron:
            states.sort(key=lambda state: state.result is not False)
        shown = states[:_CRON_STATES] if options.cron else states
        parts += [state_text(state, paint, most_lines) for state in shown]
        if len(shown) < len(states):
            parts.append(f"... and {counted(len(states) - len(shown), 'more state')}")
        return _BETWEEN.join(parts)

    def is_silent(self, end: RunFinished) -> bool:
        return self._options.cron and end.exit_code == 0 and set(end.counts) <= {"ok"}

    def whole(self, end: RunFinished) -> Iterator[str]:
        if self.is_silent(end):
            return
        if self._options.cron:
            yield from self._mail(end)
        elif self._bare is not None:
            yield f"{self._bare}\n"
        else:
            yield from self._blocks(self._ordered())
            if self._has_states or not set(end.counts) <= {"ok"} or not (self._groups or self._options.streamed):
                yield "\n" * bool(self._groups)
                yield from self.summary.rows()
                yield self.summary.totals(end)

    def _mail(self, end: RunFinished) -> Iterator[str]:
        yield from self.summary.rows(_CRON_GROUPS)
        yield self.summary.totals(end)
        groups = [group for group in self._ordered() if group.status != "ok"]
        groups.sort(key=lambda group: WORST_FIRST.index(group.status))
        yield "\n" * bool(groups)
        yield from self._blocks(groups[:_CRON_GROUPS])
        if rest := sum(len(group.hosts) for group in groups[_CRON_GROUPS:]):
            yield f"\n... and {counted(rest, 'more host')}: see `orch runs show {self.run.run}`\n"
        yield from self.summary.warnings(self._paint)

    def _ordered(self) -> list[_Group]:
        place = self.summary.place
        return sorted(
            self._groups.values(),
            key=lambda group: (group.status not in GOOD, -len(group.hosts), min(map(place, group.hosts))),
        )

    def _blocks(self, groups: list[_Group]) -> Iterator[str]:
        majority = max(groups, key=lambda group: len(group.hosts)) if groups and self._options.diff_odd else None
        if majority:
            groups = [majority, *(group for group in groups if group is not majority)]
        names = [self._names(group) for group in groups]
        width = max((len(name) for name, group in zip(names, groups, strict=True) if group.inline), default=0)
        was_inline = True
        for number, (name, group) in enumerate(zip(names, groups, strict=True)):
            body, remark = self.spool.get(group.body), self._remark(group)
            diff = majority and group is not majority and self._diff(self.spool.get(majority.body), body)
            if majority and diff:
                body, remark = diff, f"{remark} (against {self.summary.names(majority.hosts, 60)})"
            else:
                body = "\n".join(self._once(part, group) for part in body.split(_BETWEEN))
            inline = group.inline and not diff
            yield "\n" * (number > 0 and not (inline and was_inline))
            yield f"{self._paint('name', name)}:{remark}"
            yield f"{' ' * (min(width, 30) - len(name))} {body}\n" if inline else f"\n{indented(body)}\n"
            was_inline = inline

    def _once(self, part: str, group: _Group) -> str:
        """Hosts that differ in one state share the rest, whose long details need not be read again."""
        if not self._has_states or part.count("\n") < 3:
            return part
        host = min(group.hosts, key=self.summary.place)
        if len(self._shown_for) < _MOST_REMEMBERED:
            self._shown_for.setdefault(hash(part), host)
        first, title = self._shown_for.get(hash(part), host), part.partition("\n")[0]
        return part if first == host else f"{title}  {self._paint('aside', f'(as on {one_line(first)})')}"

    def _names(self, group: _Group) -> str:
        return self.summary.names(group.hosts) + f" ({len(group.hosts)} hosts)" * (len(group.hosts) > 2)

    def _remark(self, group: _Group) -> str:
        if group.status == "ok" and not group.note:
            return ""
        word = self._paint(group.status, status_word(group.status, self.run.dry))
        return f" {word}" + f" ({group.note})" * bool(group.note)

    def _diff(self, usual: str, odd: str) -> str:
        return self._paint.diff(lines_diff(*(unpainted(text).replace(_BETWEEN, "\n") for text in (usual, odd))))
