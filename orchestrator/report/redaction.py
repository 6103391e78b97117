"""Keeps one host's secrets out of everything that is reported of it. What is sent to the host is never touched."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from orchestrator.events import CommandResult, HostOutcome, Output, Returned, StateResult, Stream
from orchestrator.report.secrecy.forms import SHORTEST, forms_of
from orchestrator.report.secrecy.naming import judge, secrets_in
from orchestrator.report.secrecy.needles import Needles
from thin_runtime.common.text import to_bytes, to_text

MASK = "**********"
HIDDEN_DIFF = "the content changed; the diff is hidden because it holds a secret"

_CONTENT_ARGUMENTS = ("contents", "content", "text", "repl", "dataset")
_LONGEST_HELD = 1 << 16
_DEEPEST = 150


class Secrets:
    """With `show`, nothing is masked."""

    def __init__(self, show: bool) -> None:
        self._show = show
        self._values: set[str] = set()
        self._unindexed: list[str] = []
        self._needles = Needles()
        self._short: set[str] = set()
        self._held: dict[tuple[str, Stream], bytes] = {}

    def add(self, value: Any) -> None:
        """A value that was decrypted, or a login's password."""
        if self._show or value is None or isinstance(value, bool):
            return
        if isinstance(value, Mapping | list | tuple):
            for item in value.values() if isinstance(value, Mapping) else value:
                self.add(item)
            return
        text = (to_text(value) if isinstance(value, bytes) else str(value)).strip()
        if text and text not in self._values:
            self._values.add(text)
            self._unindexed.append(text)
            if len(text) < SHORTEST:
                self._short.add(text)

    def add_named(self, data: Mapping[Any, Any]) -> None:
        """The values under secret-looking keys, at any depth, of a pillar or of a state's arguments."""
        if not self._show:
            for value in secrets_in(data):
                self.add(value)

    def text(self, text: str) -> str:
        if not self._values:
            return text
        return MASK if text.strip() in self._values else self._index().replace(text, MASK)

    def error(self, error: str) -> str:
        """The text of a TreeError, which may quote source lines whose values are not known."""
        from orchestrator.report.secrecy.excerpts import ROW, guessed_secrets

        guesses = () if self._show else guessed_secrets(error)
        self.add([guess for guess in guesses if len(guess) >= SHORTEST])
        error = self.text(error)
        short = "|".join(re.escape(guess) for guess in guesses if len(guess) < SHORTEST)
        if not short:
            return error
        return ROW.sub(lambda row: row[1] + re.sub(rf"(?<!\w)(?:{short})(?!\w)", MASK, row[2]), error)

    def state(self, state: StateResult, arguments: Mapping[str, Any]) -> StateResult:
        """`arguments` are the state's own, such as `contents_pillar` and `no_log`."""
        if self._show:
            return state
        if arguments.get("no_log"):
            state = replace(state, name=MASK, comment=MASK, changes=_blanked(state.changes))
        if state.changes and (self._values or arguments.get("contents_pillar")):
            state = self._without_diffs(state, arguments)
        if not self._values:
            return state
        texts = {state.id, state.sls, str(state.name), state.comment}
        if not state.changes and self._short.isdisjoint(texts) and not self._index().spans("\0".join(texts)):
            return state
        fields = {key: self._value(getattr(state, key)) for key in ("id", "sls", "name", "comment", "changes")}
        return replace(state, **fields)

    def output(self, output: Output) -> Output:
        """An unfinished line is held back, since a secret may be split between two pieces. See `rest`."""
        key = output.host, output.stream
        if not self._values:
            return output
        data = self._held.pop(key, b"") + output.data
        end = data.rfind(b"\n") + 1
        if len(data) - end > _LONGEST_HELD + 4 * self._index().longest:
            end = self._safe_cut(data)
        self._held[key] = data[end:]
        return replace(output, data=self._lines(data[:end]))

    def rest(self) -> list[Output]:
        """What `output` still holds back, for when the host is done."""
        held, self._held = self._held, {}
        return [Output(host, stream, self._lines(data)) for (host, stream), data in held.items() if data]

    def outcome(self, outcome: HostOutcome) -> HostOutcome:
        """Its states have been through `state` already."""
        if outcome.status == "invalid" and outcome.error:
            outcome = replace(outcome, error=self.error(outcome.error))
        if not self._values:
            return outcome
        command, returned = outcome.command, outcome.returned
        return replace(
            outcome,
            error=outcome.error and self.text(outcome.error),
            warnings=tuple(map(self.text, outcome.warnings)),
            command=command
            and CommandResult(self._value(command.stdout), self._value(command.stderr), command.retcode),
            returned=returned and Returned(self._value(returned.value, keyed=True)),
        )

    def _index(self) -> Needles:
        while self._unindexed:
            self._needles.add(forms_of(self._unindexed.pop()))
        return self._needles

    def _value(self, value: Any, keyed: bool = False, depth: int = 0) -> Any:
        """A small number is masked only where it is `keyed` as a secret, lest every 0 or 1 be."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, bytes):
            return to_bytes(self.text(to_text(value)))
        if value is None or isinstance(value, bool):
            return value
        if depth > _DEEPEST:
            return MASK
        if isinstance(value, list | tuple | set | frozenset):
            return [self._value(item, keyed, depth + 1) for item in value]
        if isinstance(value, Mapping):
            return self._mapping(value, depth)
        text = str(value)
        masked = self.text(text) if keyed or len(text) > 3 else text
        return value if masked == text else masked

    def _mapping(self, mapping: Mapping[Any, Any], depth: int) -> dict[Any, Any]:
        masked: dict[Any, Any] = {}
        for key, item in mapping.items():
            shown = self._value(key, depth=depth + 1) if not isinstance(key, tuple) else self.text(str(key))
            if shown in masked:
                shown = f"{shown} ({len(masked) + 1})"
            is_diff = key == "diff" and isinstance(item, str) and "\n" in item
            keyed = not isinstance(item, str) and isinstance(key, str) and bool(judge(key))
            masked[shown] = HIDDEN_DIFF if is_diff and self._in_diff(item) else self._value(item, keyed, depth + 1)
        for old, new in (("old", "new"), ("before", "after")):  # the password that was replaced is a secret too
            if masked.get(old) and new in masked and masked[new] != mapping[new]:
                masked[old] = _blanked(masked[old])
        return masked

    def _in_diff(self, diff: str) -> bool:
        """A short secret counts where it stands as the value of a setting."""
        if self._index().spans(diff):
            return True
        values = r"""(?m)(?:^[ +-]|[ \t:=])(?=["']?([^\s"';,]{1,5})["';,]{0,2}$)"""
        return bool(self._short) and not self._short.isdisjoint(re.findall(values, diff))

    def _without_diffs(self, state: StateResult, arguments: Mapping[str, Any]) -> StateResult:
        """The file may hold a secret outside the lines that the diff shows."""
        diff = state.changes.get("diff")
        if not isinstance(diff, str) or "\n" not in diff:
            return state
        content = [arguments[key] for key in _CONTENT_ARGUMENTS if key in arguments]
        if not (arguments.get("contents_pillar") or self._in_diff(diff) or self._value(content) != content):
            return state
        comment = state.comment.replace(diff.strip(), HIDDEN_DIFF)
        return replace(state, comment=comment, changes={**state.changes, "diff": HIDDEN_DIFF})

    def _lines(self, data: bytes) -> bytes:
        text = self._index().replace(to_text(data), MASK)
        if self._short:
            text = "\n".join(MASK if line.strip() in self._short else line for line in text.split("\n"))
        return to_bytes(text)

    def _safe_cut(self, data: bytes) -> int:
        """A place in a very long line that is inside no secret, whatever comes next."""
        text, needles = to_text(data), self._index()
        cut = len(text) - needles.longest - 4
        cut = next((start or end for start, end in needles.spans(text) if start < cut < end), cut)
        return len(to_bytes(text[:cut]))


def _blanked(value: Any, depth: int = 0) -> Any:
    """The same shape, with nothing in it."""
    if isinstance(value, dict) and depth < _DEEPEST:
        return {key: _blanked(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list) and depth < _DEEPEST:
        return [_blanked(item, depth + 1) for item in value]
    return value if value is None or isinstance(value, bool) or value == "" else MASK
