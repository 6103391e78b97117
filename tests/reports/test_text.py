"""The report for people."""

import random
import re
import shlex
import shutil
import subprocess
import time
from dataclasses import replace

import pytest

from orchestrator.events import HostOutcome, Returned
from orchestrator.report.folding import folded
from tests.support.command import ORCH
from tests.support.runs import applied, hostile_outcomes, ran, state

EDIT = {"diff": "--- \n+++ \n@@ -1 +1 @@\n-old\n+new\n"}


@pytest.mark.parametrize(
    ("names", "wanted"),
    [
        ([f"web{n:02}" for n in range(1, 41)], "web[01-40]"),
        (["w9", "w10", "w11", "w13", "db"], "w[9-11,13],db"),
        (["w1", "w01", "w02"], "w[1,01-02]"),
        (["w1.dc1", "w2.dc1", "w3.dc1", "w1.dc2"], "w[1-3].dc1,w1.dc2"),
        (["10.0.0.1", "10.0.0.2"], "10.0.0.[1-2]"),
    ],
)
def test_names_fold(names, wanted):
    assert folded(names) == wanted


def test_folding_loses_and_invents_no_name():
    def unfolded(text):
        for before, ranges, after in re.findall(r"([^,\[]+)(?:\[(.*?)\]([^,]*))?", text):
            for first, _, last in (span.partition("-") for span in ranges.split(",")):
                numbers = [str(n).zfill(len(first)) for n in range(int(first), int(last) + 1)] if last else [first]
                yield from (before + number + after for number in numbers)

    pick = random.Random(1)
    for _ in range(200):
        names = {f"h{pick.randrange(15):0{pick.randint(1, 2)}}r{pick.randrange(3)}" for _ in range(30)}
        assert sorted(unfolded(folded(sorted(names)))) == sorted(names)


def test_equal_output_is_shown_once_and_the_odd_one_last(report):
    outcomes = [ran("web1", b"a\nodd\n"), *(ran(f"web{n}", b"a\nb\n") for n in (2, 3, 4))]
    assert report(outcomes, "run").out == "web[2-4] (3 hosts):\n  a\n  b\n\nweb1:\n  a\n  odd\n"
    assert (
        "web1: (against web[2-4])\n  @@ -1,2 +1,2 @@\n   a\n  -b\n  +odd\n"
        in report(outcomes, "run", diff_odd=True).out
    )


def test_output_that_only_looks_equal_is_not_grouped(report):
    assert report([ran("a", b"x\n"), ran("b", b"x\r\n")], "run").out == "a: x\nb: x\n"


def test_large_binary_output_is_counted_not_spelled_out(report):
    printed = report([ran("a", b"a\0"), ran("b", bytes(2_000_000))], "run").out
    assert printed == "a: a\\x00\nb: (2,000,000 bytes that are not text; --outdir keeps them)\n"


def test_an_apply_shows_changes_and_leads_its_summary_with_trouble(report):
    outcomes = [
        *(applied(f"web{n}", state("quiet"), state("conf", changes=EDIT, duration_ms=n)) for n in (1, 2, 3)),
        applied("db", state("quiet"), state("start", False, comment="no such unit")),
        HostOutcome("gone", "unreachable", "connection refused"),
    ]
    outcomes = [replace(outcome, warnings=("an old name",)) for outcome in outcomes]
    printed = report(outcomes)
    assert printed.out.count("+new") == 1 and "quiet" not in printed.out and "\x1b" not in printed.out
    assert printed.out.split("\n\n")[-1].splitlines()[:4] == [
        "failed       db: start (test.nop): no such unit",
        "unreachable  gone: connection refused",
        "changed      web[1-3]",
        "5 hosts: 1 failed, 1 unreachable, 3 changed. 8 states: 1 failed, 3 changed, 4 unchanged.",
    ]
    assert printed.err == "warning: an old name\n"
    assert "quiet" in report(outcomes, show_unchanged=True).out
    assert "\x1b[32m+new" in report(outcomes, color="always").out


def test_a_diff_that_unequal_hosts_share_is_shown_once(report):
    printed = report(
        [applied(host, state("conf", changes=EDIT), state("own", changes={"a": host})) for host in "ab"]
    ).out
    assert printed.count("+new") == 1 and "  changed  conf  test.nop  [web]  (as on a)\n  changed  own" in printed


def test_cron_is_silent_or_short_with_failures_first(report):
    quiet = replace(applied("a", state("quiet")), warnings=("an old name",))
    assert report([quiet], cron=True) == ("", "")
    noisy = [applied(f"h{n}", state("conf", changes={"stdout": f"{n}\n" * 5000})) for n in range(300)]
    printed = report([quiet, *noisy, applied("z", state("broken", False))], cron=True, color="always")
    assert printed.out.startswith("failed   z: broken") and printed.out.index("z: failed") < printed.out.index("h0: ")
    assert printed.out.count("\n") < 600 and "281 more hosts" in printed.out and "\x1b" not in printed.out


@pytest.mark.parametrize("choices", [{}, {"cron": True}, {"show_unchanged": True, "diff_odd": True}])
def test_no_field_carries_a_control_character(report, choices):
    outcomes = hostile_outcomes()
    printed = "".join(
        report([*outcomes, HostOutcome("d", "ok", returned=Returned(outcomes[0].states[0].changes))], **choices)
    )
    assert "\\x1b[2J" in printed and printed.replace("\n", "").isprintable()


def test_values_read_well_and_one_hosts_text_is_bare(report):
    def shown(*values):
        return report(
            [HostOutcome(f"h{n}", "ok", returned=Returned(value)) for n, value in enumerate(values)], "call"
        ).out

    assert shown("digraph {\n}\n") == "digraph {\n}\n"
    assert shown(True, True, None) == "h[0-1]: true\nh2:     null\n"
    assert (
        shown({"a": [{"b": "1", "c": ""}, "x\ny"]})
        == 'h0:\n  a:\n    - b: "1"\n      c: ""\n    - |\n      x\n      y\n'
    )


def test_a_closed_pipe_does_not_stop_an_apply(project, scratch):
    project.write(
        {"states/case.sls": f"a: {{cmd.run: [name: seq 50000]}}\nb: {{cmd.run: [name: touch {scratch}/done]}}"}
    )
    for words in ([], ["--stream"], ["--out", "jsonl"]):
        process = project.start("apply", *project.hosts, "case", "--no-history", *words)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
        (scratch / "done").unlink()


def test_a_signal_ends_a_report_that_nobody_reads(project):
    process = project.start("run", "--local", "seq 500000")
    assert process.stdout.readline() == b"local:\n"
    process.terminate()
    assert (process.wait(60), process.stderr.read()) == (143, b"")


def test_streamed_lines_are_whole_and_an_endless_command_ends_with_its_reader(project):
    streamed = project.orch("run", "--local", "--stream", "printf a; sleep .1; printf 'b\\n\\033[2Jc'; echo e >&2")
    assert (streamed.stdout, streamed.stderr) == ("local: ab\nlocal: \\x1b[2Jc\n", "local: e\n")
    process = project.start("run", "--local", "--stream", "while echo y; do sleep .05; done")
    assert process.stdout.readline() == b"local: y\n"
    process.stdout.close()
    assert process.wait(60) == 143


def test_rich_is_not_loaded_in_a_pipe(project):
    project.env["PYTHONPROFILEIMPORTTIME"] = "1"
    loaded = project.orch("run", "--local", "sleep 1").stderr
    assert "orchestrator.report.text" in loaded and not re.search(r"\| +rich", loaded)


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_progress_names_the_running_host_and_leaves_only_the_report(project, scratch):
    def tmux(*words):
        command = ["tmux", "-S", project.folder / "tmux", "-f", "/dev/null", *words]
        return subprocess.run(command, env=project.env, cwd=project.folder, capture_output=True, text=True).stdout

    def screen_with(text):
        deadline = time.monotonic() + 60
        while text not in (screen := tmux("capture-pane", "-p")):
            assert time.monotonic() < deadline, screen
            time.sleep(0.1)
        return screen

    project.env["SHELL"] = "/bin/sh"  # tmux starts the command with it, and the user's own may be nologin
    wait = f"until test -e {scratch}/go; do sleep .1; done"
    project.write({"states/case.sls": f"first: test.nop\nwait: {{cmd.run: [name: '{wait}']}}"})
    tmux("new", "-d", "-x", "200", shlex.join([*ORCH, "apply", *project.hosts, "case"]) + "; cat")
    try:
        assert re.search(r"0/1 hosts done.*\n +local ", screen_with("1/2 after first"))
        (scratch / "go").touch()
        assert screen_with("exit 0").startswith("local: changed")
    finally:
        tmux("kill-server")
