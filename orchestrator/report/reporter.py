"""Feeds a run's events to every report that was asked for. No report's trouble stops the run or hides another."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

from orchestrator.events import Event, HostFinished, Notice, RunFinished, RunStarted, Sink
from orchestrator.report.document import Document
from orchestrator.report.outlet import Outlet, Relay, warn

_GRACE_SECONDS = 2


@dataclass(frozen=True, slots=True)
class Choices:
    """Named as the options are. `out` is "none" for a command that prints its own report."""

    out: str = "text"
    color: str = "auto"
    show_unchanged: bool = False
    diff_odd: bool = False
    stream: bool = False
    no_progress: bool = False
    verbose: int = 0
    cron: bool = False
    outdir: str | None = None
    report: str | None = None
    html: str | None = None
    junit: str | None = None
    prometheus: str | None = None
    on_failure: str | None = None
    on_failure_timeout: float = 60

    @classmethod
    def among(cls, options: Mapping[str, Any]) -> "Choices":
        return cls(**{each.name: options[each.name] for each in fields(cls) if options.get(each.name) is not None})


class Reporter:
    """A sink for one run after another.

    `extra` holds further fields for the JSON report. `settle` is called after the reports and before the hook.
    """

    def __init__(
        self, choices: Choices, extra: Mapping[str, Any] | None = None, settle: Callable[[], None] = lambda: None
    ) -> None:
        self._settle = settle
        self._choices = choices
        self._extra = extra
        self._stdout, self._stderr = Outlet(sys.stdout), Outlet(sys.stderr)
        self._sinks: list[Sink] = []
        self._documents: list[Document] = []
        self._endings: list[Callable[[RunFinished], None]] = []
        self._live = ExitStack()
        self._bug: Exception | None = None

    def __call__(self, event: Event) -> None:
        if isinstance(event, RunStarted):
            self._begin(event)
        for sink in self._sinks:
            self.guarded(sink, event)
        if isinstance(event, HostFinished):
            for document in self._documents:
                self.guarded(document.add, event.outcome)
        elif isinstance(event, RunFinished):
            with _ended_by_signals():
                self.guarded(self._live.close)
                for ending in self._endings:
                    self.guarded(ending, event)
            self._forget()

    def __enter__(self) -> "Reporter":
        return self

    def __exit__(self, *error: object) -> None:
        """A bug in a report is raised only here, when the hosts are done."""
        self._live.close()
        self._forget()
        if self._bug:
            raise self._bug

    def guarded(self, step: Callable[..., None], *arguments: Any) -> None:
        try:
            step(*arguments)
        except Exception as error:
            self._bug = self._bug or error

    def _forget(self) -> None:
        for document in self._documents:
            document.spool.close()
        self._sinks, self._documents, self._endings = [], [], []

    def _begin(self, run: RunStarted) -> None:
        choices = self._choices
        if choices.out == "text":
            self._begin_text(run)
        elif choices.out == "json":
            from orchestrator.report.json_report import JsonReport

            report = JsonReport(run, self._extra)
            self._keep(report, lambda end: self._stdout.write_all(report.whole(end)))
        elif choices.out == "jsonl":
            from orchestrator.report.json_report import JsonLines

            self._sinks.append(JsonLines(self._stdout, self._relay(run)))
        if choices.out != "jsonl" and not choices.cron:
            self._begin_live(run)
        if choices.outdir:
            from orchestrator.report.files import HostFiles

            files = HostFiles(choices.outdir)
            self._sinks.append(files)
            self._endings.append(files.finish)
        self._begin_files(run)
        self._endings.append(lambda end: self._settle())
        if choices.on_failure:
            from orchestrator.report.hook import FailureHook

            hook = FailureHook(run, choices.on_failure, choices.on_failure_timeout)
            self._keep(hook, hook.fire)

    def _begin_files(self, run: RunStarted) -> None:
        choices = self._choices
        if choices.report:
            from orchestrator.report.json_report import JsonReport

            self._save(JsonReport(run, self._extra), choices.report)
        if choices.html:
            from orchestrator.report.page import HtmlReport

            self._save(HtmlReport(run), choices.html)
        if choices.junit:
            from orchestrator.report.junit import JunitReport

            self._save(JunitReport(run), choices.junit)
        if choices.prometheus:
            from orchestrator.report.prometheus import PrometheusReport

            self._save(PrometheusReport(run), choices.prometheus, public=True)

    def _save(self, document: Document, path: str, public: bool = False) -> None:
        from orchestrator.report.files import save

        self._keep(document, lambda end: save(path, document.whole(end), public))

    def _keep(self, document: Document, ending: Callable[[RunFinished], None]) -> None:
        self._documents.append(document)
        self._endings.append(ending)

    def _relay(self, run: RunStarted) -> Relay:
        """As with ssh, a streaming command ends with its reader; it may have no end of its own. An apply goes on."""
        stop = partial(os.kill, os.getpid(), signal.SIGTERM) if run.command == "run" and self._choices.stream else None
        relay = Relay(stop)
        self._live.callback(relay.close)
        return relay

    def _begin_text(self, run: RunStarted) -> None:
        from orchestrator.report.text.report import TextOptions, TextReport
        from orchestrator.report.text.style import Paint

        choices = self._choices
        paint = Paint.of(self._stdout, "never" if choices.cron else choices.color)
        streamed = choices.stream and not choices.cron
        report = TextReport(run, TextOptions(paint, choices.cron, choices.show_unchanged, choices.diff_odd, streamed))

        def ending(end: RunFinished) -> None:
            if not choices.cron:
                self._stderr.write_all(report.summary.warnings(Paint.of(self._stderr, choices.color)))
            self._stdout.write_all(report.whole(end))

        self._keep(report, ending)

    def _begin_live(self, run: RunStarted) -> None:
        """What is shown while the hosts work."""
        from orchestrator.report.text.style import Paint

        choices = self._choices
        stderr = self._stderr, Paint.of(self._stderr, choices.color)
        if choices.stream:
            from orchestrator.report.text.stream import LineStream

            stdout = (self._stdout, Paint.of(self._stdout, choices.color)) if choices.out == "text" else stderr
            self._sinks.append(LineStream(run, self._relay(run), {"stdout": stdout, "stderr": stderr}))
        if self._stderr.is_terminal and not (choices.stream or choices.no_progress or choices.verbose):
            from orchestrator.report.text.progress import Progress

            progress = Progress(run, stderr[1].enabled)
            self._live.callback(progress.close)
            self._sinks.append(progress)
        elif not choices.no_progress:
            self._sinks.append(_print_notice)


@contextmanager
def _ended_by_signals() -> Iterator[None]:
    """The event loop cannot act on a signal while a report waits for its reader, or a hook runs.

    A report that is merely being written gets a moment to finish, so that a second Ctrl-C does not tear it.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before: dict[int, Any] = {}

    def heard(number: int, frame: object) -> None:
        if signal.SIGALRM not in before:
            before[signal.SIGALRM] = signal.signal(signal.SIGALRM, lambda *_: sys.exit(128 + number))
            signal.alarm(_GRACE_SECONDS)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            before[number] = signal.signal(number, heard)
    try:
        yield
    finally:
        if signal.SIGALRM in before:
            signal.alarm(0)
        for each, handler in list(before.items()):
            signal.signal(each, handler)


def _print_notice(event: Event) -> None:
    if isinstance(event, Notice):
        warn(event.text)
