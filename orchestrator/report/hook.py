"""`--on-failure`: a command on the controller that hears of a run that ended badly."""

import os
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import suppress

from orchestrator.events import GOOD, HostOutcome, RunFinished, RunStarted
from orchestrator.report import exit_codes
from orchestrator.report.json_report import JsonReport
from orchestrator.report.outlet import warn
from orchestrator.report.printable import one_line
from orchestrator.report.text.summary import run_title, tally

_LONGEST_LIST = 100_000  # the kernel refuses a variable of 128 kB


class FailureHook(JsonReport):
    """Nothing that a host said reaches the command line: the report is on standard input."""

    def __init__(self, run: RunStarted, command: str, seconds: float) -> None:
        super().__init__(run)
        self._command = command
        self._seconds = seconds
        self._failed: set[str] = set()

    def add(self, outcome: HostOutcome) -> None:
        super().add(outcome)
        if outcome.status not in GOOD:
            self._failed.add(outcome.host)

    def fire(self, end: RunFinished) -> None:
        if end.exit_code in (exit_codes.OK, exit_codes.CHANGED):
            return
        try:
            code = self._run(self._variables(end), self.whole(end))
        except subprocess.TimeoutExpired:
            warn(f"the --on-failure command was stopped after {self._seconds:g} s")
        except OSError as error:
            warn(f"the --on-failure command did not start: {error.strerror}")
        else:
            if code:
                warn(f"the --on-failure command ended with code {code}")

    def _variables(self, end: RunFinished) -> dict[str, str]:
        hosts = "".join(f"{one_line(host)}," for host in self.run.hosts if host in self._failed)
        return {
            "ORCH_RUN": end.run,
            "ORCH_EXIT_CODE": str(end.exit_code),
            "ORCH_SUMMARY": f"{run_title(self.run)}: {tally(end.counts, self.run.dry)}",
            "ORCH_FAILED_HOSTS": hosts[:_LONGEST_LIST].rpartition(",")[0],
        }

    def _run(self, variables: dict[str, str], report: Iterator[str]) -> int:
        """Its output goes to standard error, so that it cannot spoil a JSON report."""
        environment = {**os.environ, **variables}
        process = subprocess.Popen(
            self._command, shell=True, env=environment, stdin=subprocess.PIPE, stdout=2, start_new_session=True
        )
        threading.Thread(target=_feed, args=(process, report), daemon=True).start()
        try:
            return process.wait(self._seconds or None)
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


def _feed(process: "subprocess.Popen[bytes]", report: Iterator[str]) -> None:
    """The command need not read it, and the spool may be closed by then."""
    assert process.stdin
    with suppress(OSError, ValueError), process.stdin:
        process.stdin.writelines(part.encode() for part in report)
