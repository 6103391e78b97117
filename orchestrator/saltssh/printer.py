"""Prints a run as salt-ssh does: each host when it is done or, with `--static`, all of them at the end."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from datetime import datetime
from typing import Any, TextIO

from orchestrator.events import Event, HostFinished, HostOutcome, RunFinished, RunStarted, StatesCompiled
from orchestrator.report.outlet import Outlet, Relay
from orchestrator.report.printable import one_line, printable
from orchestrator.report.text.style import Paint
from orchestrator.saltssh.answers import answer_of
from orchestrator.saltssh.config import Config
from orchestrator.saltssh.output.formats import Format

# How much of orch's log each of Salt's levels shows. Below 0, warnings are hidden too.
_VERBOSITY = {
    **dict.fromkeys(("all", "garbage", "trace", "debug"), 2),
    **dict.fromkeys(("profile", "info"), 1),
    "warning": 0,
    **dict.fromkeys(("error", "critical", "quiet"), -1),
}


def verbosity_of(config: Config) -> int:
    return _VERBOSITY[config.choice("log_level", "warning", _VERBOSITY)]


class Printer:
    """A sink for one run."""

    def __init__(self, config: Config, file: TextIO | None) -> None:
        self._relay: Relay | None = None  # its thread must not start before the run has forked its workers
        self._stdout, self._stderr = Outlet(sys.stdout), Outlet(sys.stderr)
        self.outlet = self._stdout if file is None else Outlet(file)
        self._format = Format.of(config, Paint.of(self.outlet).enabled)
        self._static, self._verbose, self._jid = config.flag("static"), config.flag("verbose"), config.text("jid")
        self._warns = verbosity_of(config) >= 0
        self._of_states = False
        self._started: dict[str, datetime] = {}
        self._held: dict[str, Any] = {}

    def __call__(self, event: Event) -> None:
        match event:
            case RunStarted():
                self._begin(event)
            case StatesCompiled():
                self._started[event.host] = datetime.now()
            case HostFinished():
                self._host(event.outcome)
            case RunFinished() if self._static:
                self.show(self._held)

    def show(self, answers: dict[str, Any]) -> None:
        self._write(self.outlet, self._format.text(answers, self._of_states))

    def warn(self, text: str) -> None:
        if self._warns:
            self._write(self._stderr, f"[WARNING ] {printable(text)}\n")

    def close(self) -> None:
        if self._relay:
            self._relay.close()

    def _write(self, outlet: Outlet, text: str) -> None:
        if self._relay:
            self._relay.write(outlet, text)
        else:
            outlet.write(text)

    def _begin(self, run: RunStarted) -> None:
        self._relay = Relay()
        self._of_states = run.command == "apply"
        self._held = dict.fromkeys(run.hosts if self._static else ())  # for the roster's order
        if self._verbose:
            line = f"Executing job with jid {one_line(self._jid or run.run)}"
            self._write(self._stdout, f"{line}\n{'-' * len(line)}\n\n\n")

    def _host(self, outcome: HostOutcome) -> None:
        for warning in outcome.warnings:
            self.warn(f"{outcome.host}: {warning}")
        answer = answer_of(outcome, self._started.pop(outcome.host, datetime.now()), self._of_states)
        if self._static:
            self._held[outcome.host] = answer
        else:
            self.show({outcome.host: answer})


@contextmanager
def printer_for(config: Config) -> Iterator[Printer]:
    """Raises UsageError, also at the end if the output file could not be written."""
    Format.of(config, False)  # a mistake in the settings must not cost the file its content
    opened = _opened(config) if config.text("output_file") else nullcontext()
    with opened as file, closing(Printer(config, file)) as printer:
        yield printer
    if file and printer.outlet.gone:
        raise config.error("output_file", "could not be written")


def _opened(config: Config) -> TextIO:
    path = os.path.expanduser(config.text("output_file"))
    try:
        return open(path, "a" if config.flag("output_file_append") else "w", encoding="utf-8")
    except OSError as error:
        raise config.error("output_file", f"names {path}: {error.strerror}") from None
