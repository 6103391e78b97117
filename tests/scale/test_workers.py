import json
import os
import signal
import subprocess
import sys

import pytest

from orchestrator import api
from orchestrator.run import crew
from orchestrator.run.listing import ListingJob
from orchestrator.run.settings import Rollout, Settings, Share
from tests.support.spread import HELD, MINE, gone, started, statuses, timeless, worker_of, write_hosts

NAMES = ["n1", "n2", "n3", "n4"]


@pytest.fixture
def four(project, scratch):
    write_hosts(project, scratch, dict.fromkeys(NAMES))
    project.hosts += ["--workers", "2"]
    return project


def hold(project, *words):
    project.write({"states/case.sls": HELD})
    return project.start("apply", *project.hosts, "--out", "json", "case", *words, start_new_session=True)


def test_only_large_runs_get_workers(monkeypatch):
    monkeypatch.setattr(crew, "usable_cores", lambda: 4)
    apply, run = api.ApplyJob(api.TreeSpec()), api.CommandJob("true")
    assert [crew.workers_for(apply, hosts, Settings()) for hosts in (1, 20, 127, 128, 10_000)] == [0, 0, 0, 2, 4]
    assert [crew.workers_for(run, hosts, Settings()) for hosts in (100, 256)] == [0, 2]
    assert crew.workers_for(apply, 10_000, Settings(rollout=Rollout(parallel=10))) == 0
    assert crew.workers_for(ListingJob(), 10_000, Settings(workers=4)) == 0
    assert [crew.workers_for(apply, 3, Settings(workers=asked)) for asked in (1, 2, 9)] == [0, 2, 3]


def test_workers_widen_a_run_unless_it_is_to_stop_at_failures():
    rollouts = Rollout(), Rollout(parallel=7), Rollout(max_fail=Share(5))
    assert [crew.with_width(Settings(rollout=it), 9999, 4).rollout.parallel for it in rollouts] == [256, 7, 128]


@pytest.mark.parametrize(
    "words",
    [
        ["apply", "case", "--set", "password=hunter2hunter2"],
        ["apply", "case", "--set", "password=x", "--batch", "2"],
        ["show", "low", "case", "--set", "password=hunter2hunter2"],
        ["call", "grains.item", "id", "host"],
        ["run", "printf 'a\\377'; echo b >&2; exit 3"],
    ],
    ids=["apply", "batches", "show", "call", "run"],
)
def test_reports_are_as_without_workers(four, words):
    sls = """
        {{ 'nothing: {' if grains.id == 'n2' }}
        slow: {cmd.run: [name: sleep 0.1, parallel: true, stateful: true]}
        told: {test.configurable_test_state: [comment: "{{ pillar.password }}", result: {{ grains.id != 'n3' }}]}
        after: {test.succeed_without_changes: [listen: [test: told]]}
    """
    four.write({"states/case.sls": sls})
    verb, rest = (words[:2], words[2:]) if words[0] == "show" else (words[:1], words[1:])
    spread, alone = (four.orch(*verb, *four.hosts, "--out", "json", "--workers", n, *rest) for n in (2, 1))
    assert timeless(spread) == timeless(alone)
    assert "hunter2" not in spread.stdout and "a bug" not in spread.stdout and spread.stderr == alone.stderr


def test_events_come_once_and_in_order(four):
    four.write({"states/case.sls": "a: test.nop\nb: test.nop"})
    spread, alone = (four.orch("apply", *four.hosts, "--out", "jsonl", "--workers", n, "case") for n in (2, 1))

    def kinds(ran):
        return [line["event"] for line in map(json.loads, ran.stdout.splitlines()) if line.get("host") == "n3"]

    assert kinds(spread) == kinds(alone) and len(kinds(alone)) > 3


def test_the_mine_asks_each_host_once(four, scratch):
    ran = four.apply(MINE)
    assert {host["states"][0]["comment"] for host in ran.hosts.values()} == {"n1 n2 n3 n4"}
    assert sorted((scratch / "asked").read_text().split()) == NAMES
    assert "leaves out" in str(four.apply(MINE.replace("word", "undeclared")).hosts["n4"])
    four.write({"hosts.yml": (four.folder / "hosts.yml").read_text().replace("cmd.shell", "no.such")})
    failed = four.apply(MINE)
    assert failed.code == 1 and "the mine has no answer from n1" in failed.hosts["n4"]["error"]


def test_a_runaway_template_is_stopped_in_a_worker(four):
    loop = "{% for a in range(99999) if grains.id == 'n2' %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
    ran = four.apply(f"{loop}\na: test.nop", "--option", "render_timeout=0.5")
    assert list(statuses(ran).values()) == ["ok", "invalid", "ok", "ok"]


def test_a_dead_worker_makes_its_hosts_unknown_and_the_rest_go_on(four, scratch):
    run = hold(four, "-j", "2")
    commands = started(scratch, 2)
    worker_of(commands["n1"]).kill()
    gone([commands["n1"]])
    (scratch / "go").touch()
    ran = four.finish(run)
    assert (ran.code, list(statuses(ran).values())) == (4, ["unknown", "changed", "changed", "changed"])
    assert "worker process" in ran.hosts["n1"]["error"]
    assert sorted(line.split()[0] for line in (scratch / "log").read_text().splitlines()) == NAMES


def test_with_no_worker_left_the_controller_goes_on(four, scratch):
    run = hold(four, "-j", "2")
    commands = started(scratch, 2).values()
    run.send_signal(signal.SIGSTOP)  # so that it gives no host to one whose end it has yet to see
    os.killpg(os.getpgid(worker_of(next(iter(commands))).pid), signal.SIGKILL)
    gone(commands)
    run.send_signal(signal.SIGCONT)
    (scratch / "go").touch()
    assert list(statuses(four.finish(run)).values()) == ["unknown", "unknown", "changed", "changed"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_every_process_stops_the_fleet_and_keeps_results(four, scratch, number):
    run = hold(four, "-j", "3")
    commands = list(started(scratch, 3).values())
    workers = set(map(worker_of, commands))
    for pid in (run.pid, *(worker.pid for worker in workers)):
        os.kill(pid, number)
    ran = four.finish(run)
    assert (ran.code, list(statuses(ran).values())) == (128 + number, ["unknown"] * 3 + ["skipped"])
    assert ran.hosts["n2"]["states"][0]["id"] == "first" and number.name in ran.hosts["n2"]["error"]
    assert len(workers) == 2 and gone([*commands, *workers]) and "Traceback" not in ran.stderr


def test_workers_die_with_the_controller(four, scratch):
    run = hold(four)
    commands = list(started(scratch, 4).values())
    workers = set(map(worker_of, commands))
    run.kill()
    assert gone([*commands, *workers]) and four.finish(run).stderr == ""


def test_a_later_batch_gets_the_files_that_the_first_tried(four, scratch):
    four.write({"states/case.sls": HELD})
    run = hold(four, "--batch", "1,3")
    started(scratch, 1)
    four.write({"states/case.sls": "edited: test.fail_without_changes"})
    (scratch / "go").touch()
    assert set(statuses(four.finish(run)).values()) == {"changed"}


def test_a_script_with_threads_and_no_main_guard_runs_once(four):
    script = """
        import threading
        from orchestrator import api
        print("started")
        hosts = api.load_inventory("hosts.yml")
        job = lambda: print(api.run(hosts, "true", settings=api.Settings(workers=2)).exit_code)
        threading.Thread(target=job).start()
    """
    four.write({"script.py": script})
    command = [sys.executable, "-W", "error::ResourceWarning", "script.py"]
    done = subprocess.run(command, cwd=four.folder, env=four.env, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("started\n0\n", "")


def test_workers_add_keys_to_one_file_and_respect_a_low_file_limit(project, fleet):
    hosts = fleet(3)
    known = project.home / ".ssh/known_hosts"
    known.unlink()
    project.write({"roster": "".join(f"n{n}: {{host: {hosts[n % 3].address}}}\n" for n in range(30))})
    project.prefix = [*project.prefix, "prlimit", "--nofile=64:64"]
    ran = project.on_hosts("run", "--workers", "3", "--accept-new-host-keys", "-o", "HashKnownHosts=no", "hostname")
    assert [host["stdout"] for host in ran.hosts.values()] == ["h1\n", "h2\n", "h3\n"] * 10
    assert set(known.read_text().splitlines()) == {host.known_hosts_line.strip() for host in hosts}


@pytest.mark.parametrize("words", [["apply", "deep", "--workers", "2"], ["orchestrate", "steps"]])
def test_one_hosts_deeply_nested_result_harms_no_other(four, scratch, words):
    (scratch / "deep").write_text('{"changed": true, "a": ' + "[" * 700 + "]" * 700 + "}")
    command = f"{{{{ 'cat {scratch}/deep' if grains.id == 'n1' else 'true' }}}}"
    four.write({"states/deep.sls": f"a: {{cmd.run: [name: '{command}', stateful: true]}}"})
    four.write({"states/steps.sls": "a: {salt.state: [tgt: '*', sls: [deep]]}"})
    ran = four.on_hosts(*words)
    assert [host["status"] for host in ran.hosts.values()] == ["changed", "ok", "ok", "ok"]
