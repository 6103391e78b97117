"""What reports, the history and masking cost for each state: `python -m benchmarks.reports [HOSTS]`. In CPU time."""

import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial

from orchestrator.events import Event, HostFinished, HostOutcome, RunFinished, RunStarted, StateFinished, StateResult
from orchestrator.history.filing import Filing
from orchestrator.history.recorder import Recorder
from orchestrator.report.redaction import Secrets
from orchestrator.report.reporter import Choices, Reporter

STATES = 100


def state(number: int, host: str = "") -> StateResult:
    """Given a host, the first two states change, each host in its own way."""
    path = f"/etc/app/conf.d/{number}.conf"
    changes = {"diff": f"--- \n+++ \n@@ -1 +1 @@\n-name = old\n+name = {host}\n"} if host and number < 2 else {}
    return StateResult(path, "app", "file.managed", path, True, changes, f"{path} is in the wanted state", 0.3)


QUIET = tuple(map(state, range(2, STATES)))


def events(hosts: int) -> Iterator[Event]:
    names = tuple(f"web{number:05}" for number in range(hosts))
    yield RunStarted(os.urandom(8).hex(), "apply", "", names, False, time.time())
    for name in names:
        states = (state(0, name), state(1, name), *QUIET)
        yield from (StateFinished(name, each) for each in states)
        yield HostFinished(HostOutcome(name, "changed", states=states))
    yield RunFinished("", 0, {"changed": hosts}, 1000)


@contextmanager
def timed(what: str, count: int, unit: str) -> Iterator[None]:
    began = time.process_time()
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):
        yield
    took, peak = time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{what:34} {took * 1000:8.1f} ms {took / count * 1e6:9.1f} µs a {unit:6} peak so far {peak} MB")


def report(hosts: int, choices: Choices) -> None:
    with Reporter(choices) as emit:
        for event in events(hosts):
            emit(event)


def record(hosts: int, path: str) -> None:
    run = events(hosts)
    start = next(run)
    assert isinstance(start, RunStarted)
    recorder = Recorder(start, Filing(path))
    for event in run:
        recorder(event)
    recorder.close()


def formats(hosts: int, folder: str) -> None:
    file = f"{folder}/report"
    jobs: dict[str, Callable[[], object]] = {
        "making the events (in each below)": lambda: sum(1 for _ in events(hosts)),
        **{out: partial(report, hosts, Choices(out)) for out in ("text", "json", "jsonl")},
        "text and html": partial(report, hosts, Choices(html=file)),
        "text and junit": partial(report, hosts, Choices(junit=file)),
        "text and prometheus": partial(report, hosts, Choices(prometheus=file)),
        "history": partial(record, hosts, f"{folder}/large"),
    }
    for what, job in jobs.items():
        with timed(what, hosts * STATES, "state"):
            job()


def masking() -> None:
    states = [state(number) for number in range(5000)]
    for count in (0, 5, 5000):
        pillar = {
            f"app{number}": {"motd": "x" * 480, **({"password": os.urandom(12).hex()} if number < count else {})}
            for number in range(20_000)
        }
        secrets = Secrets(show=False)
        with timed(f"10 MB of pillar, {count} secrets", 1, "host"):
            secrets.add_named(pillar)
            secrets.text("builds the index")
        with timed("  masking 5,000 states", len(states), "state"):
            for each in states:
                secrets.state(each, {})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        formats(int(sys.argv[1]) if sys.argv[1:] else 1000, scratch)
    masking()
