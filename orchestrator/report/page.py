"""One HTML page that needs nothing else. The results are in it as JSON, and its script shows them only as text."""

from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from html import escape
from pathlib import Path
from typing import Any

from orchestrator.events import GOOD, HostOutcome, RunFinished, RunStarted, StateResult
from orchestrator.report.document import Document
from orchestrator.report.printable import one_line, printable
from orchestrator.report.shapes import run_shape, to_json, verdict
from orchestrator.report.text.results import cause, command_text, state_details
from orchestrator.report.text.style import Paint
from orchestrator.report.text.summary import run_title
from orchestrator.report.text.values import laid_out

_DATA = Path(__file__).parent / "data"
_LONGEST_TEXT = 200_000
_MOST_SHARED = 20_000


def _embedded(value: Any) -> str:
    """No `<` is left that could end the script element."""
    return to_json(value).replace("<", "\\u003c")


def _cut(text: str) -> str:
    if len(text) <= _LONGEST_TEXT:
        return text
    half = _LONGEST_TEXT // 2
    return f"{text[:half]}\n... {len(text) - 2 * half:,} characters are left out ...\n{text[-half:]}"


class HtmlReport(Document):
    """A host's `cells` are four values for each state: its column, verdict, milliseconds and details.

    Hosts mostly have the same states and comments, so those are numbers in lists that all hosts share.
    """

    def __init__(self, run: RunStarted) -> None:
        super().__init__(run)
        self._columns: dict[tuple[str, str, str], int] = {}
        self._comments: dict[str, int] = {}

    def part(self, outcome: HostOutcome) -> str:
        columns, cells = self._columns, list[Any]()
        for state in outcome.states or ():
            column = columns.setdefault((state.id, state.function, state.sls), len(columns))
            cells += column, verdict(state)[0], state.duration_ms, self._details(state)
        texts = [printable(outcome.error or ""), *(f"warning: {printable(text)}" for text in outcome.warnings)]
        if outcome.command:
            texts += [command_text(outcome.command, Paint()), f"exit code {outcome.command.retcode}"]
        if outcome.returned:
            texts.append(laid_out(outcome.returned.value, Paint()))
        host = {
            "name": one_line(outcome.host),
            "status": outcome.status,
            "ms": outcome.duration_ms,
            "cause": "" if outcome.status in GOOD else cause(outcome),
            "text": _cut("\n".join(filter(None, texts))),
            "cells": cells,
        }
        return _embedded(host)

    def _details(self, state: StateResult) -> str | int:
        name = "" if state.name == state.id else f"name: {state.name}\n"
        if state.changes or not state.result:
            return _cut(printable(name) + state_details(state, Paint()))
        comment = name + state.comment
        if comment in self._comments or (len(self._comments) < _MOST_SHARED and len(comment) < 500):
            return self._comments.setdefault(comment, len(self._comments))
        return _cut(printable(comment))

    def whole(self, end: RunFinished) -> Iterator[str]:
        style, script, body = ((_DATA / f"page.{kind}").read_text("utf-8") for kind in ("css", "js", "html"))
        style_hash, script_hash = (b64encode(sha256(text.encode()).digest()).decode() for text in (style, script))
        policy = f"default-src 'none'; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'"
        head = {
            **run_shape(self.run),
            "title": run_title(self.run),
            "exit_code": end.exit_code,
            "duration_ms": end.duration_ms,
            "columns": [list(map(one_line, column)) for column in self._columns],
            "comments": list(map(printable, self._comments)),
        }
        yield (
            f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
            f'<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"<title>{escape(run_title(self.run))}</title>\n<style>{style}</style></head>\n<body>{body}"
            f'<script id="data" type="application/json">{_embedded(head)[:-1]}, "hosts": [\n'
        )
        yield from self.parts(",\n")
        yield f"]}}</script>\n<script>{script}</script></body></html>\n"
