"""Live progress at a terminal. It is drawn from the event loop, and rich is loaded only if the run takes a while."""

import asyncio
import os
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from orchestrator import events
from orchestrator.events import GOOD, Event, RunStarted, StateResult, Status
from orchestrator.report.folding import folded
from orchestrator.report.printable import headline, one_line
from orchestrator.report.text.results import cause
from orchestrator.report.text.summary import run_title, tally

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live

_FIRST_SECONDS = 0.7
_EVERY_SECONDS = 0.25
_HOST_ROWS = 8
_TROUBLE_ROWS = 3


@dataclass(slots=True)
class _Running:
    since: float
    total: int = 0
    done: int = 0
    latest: StateResult | None = None


class Progress:
    current: ClassVar["Progress | None"] = None

    def __init__(self, run: RunStarted, colour: bool) -> None:
        self._run = run
        self._colour = colour
        self._began = time.monotonic()
        self._running: dict[str, _Running] = {}
        self._counts: Counter[Status] = Counter()
        self._trouble: list[str] = []
        self._notice = ""
        self._live: Live | None = None
        self._hushed = 0
        self._drawing = threading.Lock()
        self._loop = asyncio.get_running_loop()
        self._timer = self._loop.call_later(_FIRST_SECONDS, self._tick)
        Progress.current = self

    def __call__(self, event: Event) -> None:
        match event:
            case events.StateFinished() if event.host in self._running:
                self._running[event.host].done += 1
                self._running[event.host].latest = event.state
            case events.HostStarted():
                self._running[event.host] = _Running(time.monotonic())
                self._notice = ""
            case events.StatesCompiled() if event.host in self._running:
                self._running[event.host].total = event.count
            case events.HostFinished(outcome):
                self._running.pop(outcome.host, None)
                self._counts[outcome.status] += 1
                if outcome.status not in GOOD and len(self._trouble) < _TROUBLE_ROWS:
                    self._trouble.append(f"{one_line(outcome.host)}: {outcome.status}: {cause(outcome)}")
            case events.Notice():
                self._notice = one_line(event.text)

    def close(self) -> None:
        self._timer.cancel()
        self._hush(1)
        Progress.current = None

    def _hush(self, by: int) -> None:
        with self._drawing, suppress(OSError):
            self._hushed += by
            live, self._live = self._live, None
            if live:
                live.stop()

    def _tick(self) -> None:
        with self._drawing, suppress(OSError):  # the terminal may be gone
            if not self._hushed and not _in_background():
                self._draw()
        self._timer = self._loop.call_later(_EVERY_SECONDS, self._tick)

    def _draw(self) -> None:
        from rich.console import Console
        from rich.live import Live

        if self._live:
            self._live.update(self._picture(), refresh=True)
            return
        console = Console(file=sys.stderr, no_color=not self._colour, markup=False, emoji=False, highlight=False)
        self._live = Live(
            self._picture(),
            console=console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._live.start(refresh=True)
        console.show_cursor()  # or a kill or Ctrl-Z would leave the shell without one

    def _picture(self) -> "RenderableType":
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        def line(text: str, style: str = "") -> Text:
            return Text(text, style, no_wrap=True, overflow="ellipsis")

        now, hosts = time.monotonic(), list(self._running)
        done = f"{self._counts.total()}/{len(self._run.hosts)} hosts done, {now - self._began:.0f} s"
        rows = [line(": ".join(filter(None, [run_title(self._run), done, tally(self._counts, self._run.dry)])), "bold")]
        rows += [line(text, "red") for text in self._trouble]
        table = Table.grid(padding=(0, 2))
        for host in hosts[:_HOST_ROWS]:
            each = self._running[host]
            cells: list[RenderableType] = [line(f"  {headline(host, 30)}"), line(f"{now - each.since:.0f} s", "dim")]
            if each.total:
                after = f" after {headline(each.latest.id, 24)}" if each.latest else ""
                cells += [ProgressBar(each.total, each.done, 16), line(f"{each.done}/{each.total}{after}")]
            table.add_row(*cells)
        rest = hosts[_HOST_ROWS:]
        notes = [f"  and {len(rest)} more: {folded(rest, 200)}" * bool(rest), self._notice]
        return Group(*rows, table, *(line(note) for note in notes if note))

    @classmethod
    @contextmanager
    def hushed(cls) -> Iterator[None]:
        """Clears the terminal for a question to the user, from any thread."""
        progress = cls.current
        if progress:
            progress._hush(1)
        try:
            yield
        finally:
            if progress:
                progress._hush(-1)


def _in_background() -> bool:
    try:
        return os.tcgetpgrp(2) != os.getpgrp()
    except OSError:  # not our controlling terminal
        return False
