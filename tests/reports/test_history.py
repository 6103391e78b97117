"""Past runs."""

import shlex
import sqlite3
import time
from contextlib import closing

import pytest

from orchestrator.history import recorder, schema
from orchestrator.history.filing import Filing
from orchestrator.history.reader import opened
from orchestrator.history.retry import failed_last_time
from orchestrator.report.shapes import host_json
from tests.support.command import ORCH, Project
from tests.support.runs import applied, events_of, hostile_outcomes, state


@pytest.fixture
def path(project):
    return project.home / ".local/state/orch/history.sqlite3"


def record(path, outcomes, run="id", age_days=0, **filing):
    start, *rest = events_of(outcomes, run=run, started_at=time.time() - age_days * 86400)
    sink = recorder.Recorder(start, Filing(str(path), **filing))
    for event in rest:
        sink(event)
    return sink.close()


def stored(path):
    with opened(str(path)) as history:
        return [run.id for run in reversed(history.runs())]


def test_a_stored_run_and_a_report_file_replay_as_the_original(project, path):
    first = project.apply("a: test.succeed_with_changes\nb: test.fail_without_changes", "--report", "first.json")
    project.on_hosts("show", "hosts")
    for name in (first.report["run"], first.report["run"][-4:], "last", "first.json"):
        assert project.orch("runs", "show", name, "--out", "json").report == first.report
    assert "b (test.fail_without_changes)" in project.orch("runs", "show", "--junit", "j.xml").stdout
    assert 'failures="1"' in (project.folder / "j.xml").read_text()
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)

    second = project.apply("a: test.succeed_with_changes\nc: test.nop")
    listed = project.orch("runs", "list", "--out", "json").report["runs"]
    assert [(run["run"], run["exit_code"]) for run in listed] == [(second.report["run"], 0), (first.report["run"], 2)]
    assert project.orch("runs", "--failed", "--host", "local").stdout.count("apply case") == 1
    difference = project.orch("runs", "diff", "--out", "json").host
    assert difference["status"] == {"before": "failed", "after": "changed"}
    assert [(s["id"], s["before"], s["after"]) for s in difference["states"]] == [
        ("c", None, "unchanged"),
        ("b", "failed", None),
    ]
    assert "failed -> changed" in project.orch("runs", "diff", "first.json", "last").stdout


def test_a_replay_leaves_the_configured_report_files_alone(project):
    project.write({"orch.yml": "prometheus: orch.prom"})
    project.on_hosts("run", "true")
    (project.folder / "orch.prom").unlink()
    assert project.orch("runs", "show").code == 0 and not (project.folder / "orch.prom").exists()


def test_the_hook_finds_its_run_in_the_history(project):
    failed = project.on_hosts("run", "--on-failure", f'{shlex.join(ORCH)} runs show "$ORCH_RUN" --cron', "exit 7")
    assert "failed  local: exit code 7" in failed.stderr


def test_what_is_no_run_is_refused_in_words(project):
    files = {
        "a.json": "[",
        "b.json": '{"format": 9}',
        "c.json": '{"format": 1, "hosts": {"h": {"status": "ok", "states": [3]}}}',
    }
    project.write(files)
    for name in (*files, "missing.json", "last"):
        refused = project.orch("runs", "show", name)
        assert refused.code == 64 and name in refused.stderr and refused.stderr.count("\n") == 1


def test_hosts_odd_values_survive_storage(path):
    outcomes = hostile_outcomes()
    record(path, outcomes, keep_output=True)
    with opened(str(path)) as history:
        replayed = list(history.past(history.find("id")).outcomes())
    assert [outcome.host for outcome in replayed] == [outcome.host for outcome in outcomes]
    assert list(map(host_json, replayed)) == list(map(host_json, outcomes))


def test_output_and_command_line_are_kept_only_if_asked_for(project, path):
    def last():
        return project.orch("runs", "show", "--out", "json")

    project.on_hosts("run", "echo hunter$((1 + 1))")
    assert (last().host["stdout"], last().host["retcode"]) == (None, 0) and b"hunter" not in path.read_bytes()
    project.on_hosts("call", "test.echo", "hunter2")
    assert "return" not in last().host
    project.apply("hunter2: test.nop", "--show-secrets")
    assert "states" not in last().host
    project.on_hosts("run", "--keep-output", "echo hunter2")
    assert last().host["stdout"] == "hunter2\n" and "echo hunter2" in last().report["command_line"]


def test_a_killed_controller_leaves_its_results_and_overlaps_lose_nothing(project, scratch, path):
    wait = f"for i in $(seq 600); do test -e {scratch}/go || sleep .1; done"
    project.write({"states/case.sls": f"first: test.nop\nwait: {{cmd.run: [name: '{wait}']}}"})
    others = [project.start("run", "--local", "true") for _ in range(3)]
    assert [project.finish(process).stderr for process in others] == [""] * 3
    process = project.start("apply", *project.hosts, "case")
    deadline = time.monotonic() + 60
    while not (shown := project.orch("runs", "show", "--out", "json")).host.get("states"):
        assert time.monotonic() < deadline
    assert shown.report["state"] == "running"
    process.kill()
    process.wait()
    (scratch / "go").touch()
    shown = project.orch("runs", "show", "--out", "json")
    assert (shown.report["state"], shown.report["exit_code"], shown.host["status"]) == ("cut off", 4, "unknown")
    assert [each["id"] for each in shown.host["states"]] == ["first"] and len(stored(path)) == 4


def test_a_locked_history_is_waited_for_beside_the_run_but_not_for_ever(path, monkeypatch, capfd):
    record(path, [applied("a")], "first")
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        start, *rest = events_of([applied("a")], run="patient", started_at=time.time())
        patient = recorder.Recorder(start, Filing(str(path)))
        patient(rest[0])
        monkeypatch.setattr(recorder, "_PATIENCE_SECONDS", 0.1)
        record(path, [applied("a")], "lost")
        assert "database is locked" in capfd.readouterr().err
    patient(rest[1])
    patient.close()
    assert stored(path) == ["first", "patient"]


@pytest.mark.parametrize("kind", ["newer", "foreign", "garbage", "no folder"])
def test_an_unusable_history_is_left_alone_and_the_run_goes_on(project, kind):
    path = project.folder / "history"
    if kind == "newer":
        record(path, [applied("a")])
    if kind in ("newer", "foreign"):
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA user_version = 99" if kind == "newer" else "CREATE TABLE theirs (a)")
    else:
        path.write_text("not a database" * 20)
    before = path.read_bytes()
    done = project.on_hosts("run", "--history", path / "below" if kind == "no folder" else path, "true")
    assert done.code == 0 and done.host["status"] == "ok" and "not stored" in done.stderr
    assert project.orch("runs", "--history", path).code == 64 and path.read_bytes() == before


def test_an_older_file_is_migrated_with_its_runs(path, monkeypatch):
    record(path, [applied("a")], "old")
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, ("ALTER TABLE runs ADD later TEXT",)])
    record(path, [applied("a")], "new")
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT id, later FROM runs").fetchall() == [("old", None), ("new", None)]


def test_retention_goes_by_each_projects_setting(path):
    record(path, [applied("a")], "for ever", 500, project="kept", days=0)
    record(path, [applied("a")], "abandoned", 100, project="gone")
    record(path, [applied("a")], "other's", 10, project="other")
    record(path, [applied("a")], "own", 10)
    record(path, [applied("a")], "now", days=7)
    assert stored(path) == ["for ever", "other's", "now"]
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT count(*) FROM hosts").fetchone() == (3,)


def test_states_that_change_in_every_run_are_pointed_out(path):
    def night(*ids):
        return [applied(host, *(state(id_, changes={"a": 1}) for id_ in ids)) for host in ("web1", "web2")]

    assert record(path, night("always", "once")) == record(path, night("always")) == []
    record(path, [applied("db")])
    assert record(path, night("always", "once")) == ["always (test.nop) changed in each of the last 3 runs on web[1-2]"]


def test_retry_means_this_projects_last_run_of_the_same_words(path):
    def broken(host):
        return [applied(host, state("x", False)), applied("fine")]

    record(path, broken("a"), project="p", task="web")
    record(path, broken("b"), project="p", task="db")
    record(path, broken("c"), project="other", task="web")
    failed = [failed_last_time(Filing(str(path), "p", task), "apply", False)[1] for task in ("web", "db", "new")]
    assert failed == [{"a"}, {"b"}, {"b"}]


def test_retry_skips_dry_runs_works_from_any_folder_and_may_find_nothing(project, tmp_path):
    assert project.apply("a: test.fail_without_changes", "--retry-failed").code == 64
    assert project.apply().code == 2
    assert project.apply("a: test.nop", "--test", "--retry-failed").host["status"] == "ok"
    (tmp_path / "elsewhere").mkdir()
    elsewhere = Project(tmp_path / "elsewhere", project.hosts)
    elsewhere.env = project.env
    assert elsewhere.apply(None, "--states", tmp_path / "states", "--retry-failed").host["status"] == "ok"
    nothing = project.apply(None, "--retry-failed")
    assert (nothing.code, nothing.hosts) == (0, {}) and "nothing to retry" in nothing.stderr
