"""Times each command through the command line, on an input and on one ten times as large.

    python -m benchmarks.wide [PATTERN...]        as root, after `make lab`; without, only what needs no host

Nothing may grow faster than its job: the last column, the ratio of CPU times, must stay near 10 or below.
`CPU s` is the controller's, and `host` the host's. formulas.py has public formulas, and bundle.py `orch bundle`.
"""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks import inputs, reports
from benchmarks.measuring import measured
from tests.support import lab
from tests.support.command import ORCH, Project

Command = list[str]
STEPS = "site: {salt.state: [tgt: '*', sls: [site]]}\nping: {salt.function: [tgt: '*', name: test.ping]}"


class Case(NamedTuple):
    """`prepare` writes an input of a size. Of several `runs`, the last is timed: the earlier ones converge."""

    name: str
    size: int
    prepare: Callable[[Project, int], Command]
    needs_host: bool = True
    runs: int = 1


def on_inventory(form: str, words: Command, project: Project, lines: int) -> Command:
    project.write({"inventory": inputs.INVENTORIES[form](lines)})
    return [*ORCH, "show", "hosts", "-i", "inventory", *words]


def on_tree(files: Callable[[int], dict[str, str]], words: Command, project: Project, size: int) -> Command:
    for folder in ("states", "pillar"):
        shutil.rmtree(project.folder / folder, ignore_errors=True)
    project.write({"states/top.sls": "base: {'*': [site]}", **files(size)})
    return [*ORCH, *words, *([] if words == ["check"] else ["-i", "roster"])]


def on_hosts(words: Command, project: Project, count: int) -> Command:
    """The names are spread over the one real host, each with a state folder of its own."""
    on_tree(inputs.formula, words, project, 10)
    names = {f"web{n}": {"host": "127.0.1.1", "state_dir": f"/var/lib/wide/{n}"} for n in range(count)}
    project.write({"many": json.dumps(names)})
    project.write(
        {"states/steps.sls": STEPS, "salt/master": "file_roots: {base: [states]}\npillar_roots: {base: [pillar]}"}
    )
    if words[0] == "salt-ssh":
        return [*ORCH, *words, "-c", "salt", "--roster-file", "many", "--priv", str(project.home / ".ssh/id_ed25519")]
    typed = ["sh", "-c", 'seq -f "echo %g" 10 | "$@"', "typed"] if words == ["shell"] else []
    return [*typed, *ORCH, words[0], "-i", "many", *words[1:]]


def on_history(runs: int, hosts: int, words: Command, project: Project) -> Command:
    """Each host of each run has 100 states."""
    path = project.folder / f"history-{runs}-{hosts}"
    for _ in range(0 if path.exists() else runs):
        reports.record(hosts, str(path))
    return [*ORCH, "runs", *words, "--history", str(path)]


def on_runs(words: Command, project: Project, runs: int) -> Command:
    return on_history(runs, 20, words, project)


def reporting(words: Command, project: Project, hosts: int) -> Command:
    return on_history(1, hosts, ["show", *words], project)


def copying(tool: str, files: int, project: Project, size: int) -> Command:
    """One file of `size` MB, or `size` small files; always to a new place."""
    shutil.rmtree(project.folder / "source", ignore_errors=True)
    if files:
        project.write({f"source/{n % 50}/{n}": os.urandom(1000) for n in range(size)})
    else:
        measured(project, ["sh", "-c", f"mkdir source && head -c {size}M /dev/urandom > source/large"])
    place, home = f"/srv/{os.urandom(4).hex()}", project.home / ".ssh"
    ssh = ["-F", "none", "-i", f"{home}/id_ed25519", "-o", f"UserKnownHostsFile={home}/known_hosts"]
    return {
        "orch": [*ORCH, "copy", "-i", "roster", "source", place],
        "scp": ["scp", "-qr", *ssh, "source", f"127.0.1.1:{place}"],
        "rsync": ["rsync", "-a", "-e", " ".join(["ssh", *ssh]), "source/", f"127.0.1.1:{place}"],
    }[tool]


def fetching(files: int, project: Project, size: int) -> Command:
    copy = copying("orch", files, project, size)
    measured(project, copy)
    return [*ORCH, "fetch", "-i", "roster", copy[-1], f"fetched{copy[-1]}"]


def printing(project: Project, megabytes: int) -> Command:
    return [*ORCH, "run", "-i", "roster", f"yes a line of some output | head -c {megabytes}M"]


def cases() -> Iterator[Case]:
    for form in inputs.INVENTORIES:
        yield Case(f"show hosts: lines of {form}", 5000, partial(on_inventory, form, []), needs_host=False)
        one = ["-t", "web0001* and not web00011"]
        yield Case(f"show hosts -t: lines of {form}", 5000, partial(on_inventory, form, one), needs_host=False)
    for words in (["list", "-n", "0"], ["show"], ["diff"]):
        yield Case(f"runs {words[0]}: stored runs", 100, partial(on_runs, words), needs_host=False)
    files = [[option, "report"] for option in ("--html", "--junit", "--prometheus")]
    for words in (*(["--out", form] for form in ("text", "json", "jsonl")), *files):
        yield Case(f"report {' '.join(words)}: hosts", 100, partial(reporting, words), needs_host=False)
    for words in (["show", "pillar"], ["call", "pillar.get", "app1"], ["apply"]):
        yield Case(f"{' '.join(words[:2])}: MB of pillar", 1, partial(on_tree, inputs.pillar, words))
    for words in (["check"], ["show", "high"], ["show", "low"], ["show", "graph"], ["apply", "--test"], ["apply"]):
        yield Case(f"{' '.join(words)}: states", 500, partial(on_tree, inputs.chain, words), words != ["check"])
    for family in inputs.FAMILIES:
        files = partial(inputs.family, family)
        yield Case(f"converged: {family}", inputs.FAMILIES[family][0], partial(on_tree, files, ["apply"]), runs=2)
    yield Case("converged: formulas", 5, partial(on_tree, inputs.formula, ["apply"]), runs=2)
    for words in (["apply"], ["orchestrate", "steps"], ["salt-ssh", "*", "state.apply"]):
        yield Case(f"{words[0]}: hosts", 5, partial(on_hosts, words), runs=2)
    for words in (
        ["call", "test.ping"],
        ["show", "grains"],
        ["run", "true"],
        ["shell"],
        ["debts"],
        ["hold", "--release"],
    ):
        yield Case(f"{' '.join(words)}: hosts", 5, partial(on_hosts, words))
    for files, what, size in ((0, "MB in one file", 20), (1, "small files", 500)):
        for tool in ("orch", *filter(shutil.which, ("scp", "rsync"))):
            yield Case(f"copy by {tool}: {what}", size, partial(copying, tool, files))
        yield Case(f"fetch: {what}", size, partial(fetching, files))
    yield Case("run: MB of output", 5, printing)


def host_seconds(host: lab.Host | None) -> float:
    """The processor time of the host's ended logins."""
    if host is None:
        return 0
    fields = host.sh("while pgrep -P 1 >/dev/null; do sleep 0.02; done; cat /proc/1/stat").split()
    return (int(fields[15]) + int(fields[16])) / os.sysconf("SC_CLK_TCK")


def report(case: Case, project: Project, host: lab.Host | None) -> None:
    columns, totals = "", []
    for size in (case.size, case.size * 10):
        command = case.prepare(project, size)
        for _ in range(case.runs):
            before, cost = host_seconds(host), measured(project, command)
        on_host = host_seconds(host) - before
        columns += f" {cost.wall:7.2f} {cost.cpu:6.2f} {on_host:6.2f} {cost.resident:5.0f} "
        totals.append(cost.cpu + on_host)
    print(f"{case.name:38} {case.size:5} {columns} {totals[1] / totals[0]:5.1f}", flush=True)


def main(patterns: list[str]) -> None:
    chosen = [case for case in cases() if any(fnmatch(case.name, f"*{pattern}*") for pattern in patterns or ["*"])]
    if why := lab.why_unavailable():
        print(f"leaving out what needs a host: {why}")
        chosen = [case for case in chosen if not case.needs_host]
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        project, host = Project(Path(scratch)), None
        if any(case.needs_host for case in chosen):
            lab.offer("rsync")
            fleet = stack.enter_context(closing(lab.Fleet()))
            fleet.equip(project)
            (host,) = fleet.hosts
            host.sh("apt-get -qq update && apt-get -qqy install rsync")
        print(f"{'':38} {'size':>5}   wall s  CPU s   host    MB  x10 wall  CPU s   host    MB  ratio")
        for case in chosen:
            report(case, project, host)


if __name__ == "__main__":
    main(sys.argv[1:])
