"""The reports for programs, and the files."""

import os
import re
import tracemalloc
from xml.etree import ElementTree

import pytest

from orchestrator.events import HostFinished, HostOutcome, Output, Returned, RunFinished, RunStarted
from orchestrator.report import spool
from orchestrator.report.reporter import Choices, Reporter
from tests.support.runs import applied, events_of, hostile_outcomes, ran, state, strict_json


def test_json_is_valid_and_in_inventory_order_whatever_hosts_send(report, monkeypatch):
    monkeypatch.setattr(spool, "_IN_MEMORY", 100)
    deep = []
    for _ in range(5000):
        deep = [deep]
    values = [float("inf"), b"\xff", "\udcff \U0001f600", {None: 1, 2: {3}}, deep]
    outcomes = [HostOutcome(f"h{n}", "ok", returned=Returned(value)) for n, value in enumerate(values)]
    printed = report(outcomes + hostile_outcomes(), out="json").out
    hosts = strict_json(printed)["hosts"]
    assert list(hosts)[:5] == ["h0", "h1", "h2", "h3", "h4"] and printed.replace("\n", "").isprintable()
    assert [hosts[f"h{n}"]["return"] for n in range(4)] == ["inf", "\ufffd", "\ufffd \U0001f600", {"null": 1, "2": [3]}]
    lines = map(strict_json, report(outcomes + hostile_outcomes(), out="jsonl").out.splitlines())
    finished = {line.pop("host"): line for line in lines if line["event"] == "host_finished"}
    assert all(hosts[name].items() <= finished[name].items() for name in hosts)


def test_jsonl_tells_events_as_they_happen(project, scratch):
    wait = f"until test -e {scratch}/go; do sleep .1; done"
    project.write({"states/case.sls": f"first: test.nop\nwait: {{cmd.run: [name: '{wait}']}}"})
    process = project.start("apply", *project.hosts, "case", "--out", "jsonl")
    early = [strict_json(process.stdout.readline())["event"] for _ in range(4)]
    (scratch / "go").touch()
    assert early == ["run_started", "host_started", "states_compiled", "state_finished"]
    assert [strict_json(line)["event"] for line in process.stdout] == [
        "state_finished",
        "host_finished",
        "run_finished",
    ]
    assert process.wait() == 0


def test_jsonl_joins_a_character_that_was_split(capfd):
    start, *rest = events_of([ran("a", b"")])
    with Reporter(Choices(out="jsonl")) as emit:
        for event in [start, Output("a", "stdout", b"\xc3"), Output("a", "stdout", b"\xa9"), *rest]:
            emit(event)
    assert strict_json(capfd.readouterr().out.splitlines()[1])["text"] == "é"


def test_junit_counts_states_and_hosts_that_ran_none(report, tmp_path):
    outcomes = [
        applied("ok", state("a"), state("b")),
        HostOutcome("late", "skipped", "not started"),
        *hostile_outcomes(),
    ]
    report(outcomes, junit=str(tmp_path / "new/junit.xml"))
    root = ElementTree.parse(tmp_path / "new/junit.xml").getroot()
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for element in (root, *root):
        assert all(int(element.get(count)) == len(element.findall(f".//{tag}")) for count, tag in tags.items())
    assert [root.get(count) for count in tags] == ["9", "3", "1", "2"]


def test_prometheus_file_is_replaced_whole_and_its_labels_escaped(report, tmp_path):
    path = tmp_path / "orch.prom"
    report([applied("a", state("x"))], prometheus=str(path))
    with path.open() as old:
        report(hostile_outcomes(), prometheus=str(path))
        assert 'orch_host_success{command="apply",subject="",dry="false",host="a"} 1\n' in old.read()
    for line in path.read_text().splitlines():
        assert re.fullmatch(r'# .*|orch_\w+\{(\w+="([^"\\]|\\["\\n])*",?)+\} [\d.]+', line)
    assert os.listdir(tmp_path) == ["orch.prom"] and path.stat().st_mode & 0o777 == 0o644


def test_outdir_keeps_bytes_under_safe_names(report, tmp_path):
    folder, data = tmp_path / "out", bytes(range(256))
    report([ran("web1", b"", 1)], "run", outdir=str(folder))
    (folder / "a%2Fb.out").symlink_to(tmp_path / "outside")
    report([ran(name, data) for name in ("web1", "../up", "a/b", "a%2Fb", "-rf", "x" * 400)], "run", outdir=str(folder))
    assert os.listdir(tmp_path) == ["out"]
    assert [path.read_bytes() for path in folder.iterdir()] == [data] * 6
    assert (folder / "web1.out").stat().st_mode & 0o777 == 0o600


def test_a_file_that_cannot_be_written_hides_nothing(report, tmp_path):
    (tmp_path / "file").touch()
    os.mkfifo(tmp_path / "unread")
    paths = {"html": "file/a", "junit": ".", "prometheus": "unread", "outdir": "file", "report": "good.json"}
    printed = report([applied("a", state("x"))], **{key: str(tmp_path / path) for key, path in paths.items()})
    assert "1 host: 1 ok" in printed.out and printed.err.count("could not be written") == 4
    assert strict_json((tmp_path / "good.json").read_text())["exit_code"] == 0


def test_the_hook_hears_only_of_failure_and_cannot_spoil_or_hold_the_run(report, tmp_path):
    hook = f'cat > {tmp_path}/heard; echo "$ORCH_EXIT_CODE $ORCH_FAILED_HOSTS $ORCH_SUMMARY"; exit 9'
    assert report([ran("a", b"")], on_failure=hook).err == ""
    outcomes = [ran("a", b"x" * 200_000), ran("$(b)", b"", 1)]
    printed = report(outcomes, "run", out="json", on_failure=hook)
    assert printed.out == (tmp_path / "heard").read_text()
    assert printed.err == "2 $(b) orch run: 1 failed, 1 ok\norch: the --on-failure command ended with code 9\n"
    assert "stopped after 0.2 s" in report(outcomes, on_failure="sleep 600", on_failure_timeout=0.2).err


@pytest.mark.parametrize("out", ["text", "json"])
def test_results_are_not_held_in_memory(out, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(spool, "_IN_MEMORY", 10_000)
    names = tuple(f"h{n}" for n in range(100))
    files = {kind: str(tmp_path / kind) for kind in ("html", "junit", "prometheus")}
    with Reporter(Choices(out=out, **files)) as emit:
        emit(RunStarted("id", "apply", "", names, False, 0))
        tracemalloc.start()
        for name in names:
            emit(HostFinished(applied(name, state("a", changes={"stdout": name * 30_000}))))
        emit(RunFinished("id", 0, {"changed": 100}, 0))
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert peak < 2_000_000 < len(capfd.readouterr().out) / 4
