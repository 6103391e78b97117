import os
import shutil
import signal
import subprocess
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from orchestrator.scratch import memory_folder
from tests.support.cluster import Cluster
from tests.support.spread import HELD, MINE, gone, started, statuses, worker_of, write_hosts
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with closing(Cluster(tmp_path_factory.mktemp("cluster"))) as running:
        running.worker("east", threads=2), running.worker("west", threads=2)
        running.wait_for_workers()
        yield running


def use(cluster, project, scratch, **sites):
    write_hosts(project, scratch, sites)
    project.hosts += ["--scheduler", cluster.address]


def hold(project, *words):
    project.write({"states/case.sls": HELD})
    return project.start("apply", *project.hosts, "--out", "json", "case", *words)


def test_hosts_run_at_their_sites_and_a_site_without_workers_times_out(cluster, project, scratch):
    use(cluster, project, scratch, a="east", b="west", c="east", d="moon", e=None)
    project.write({"input": "given"})
    with open(project.folder / "input") as given:
        words = ["--out", "json", "--connect-timeout", "3", "--stdin", "--stream", "echo $WHERE $(cat)"]
        ran = project.finish(project.start("run", *project.hosts, *words, stdin=given))
    assert [ran.hosts[name]["stdout"] for name in "abc"] == ["east given\n", "west given\n", "east given\n"]
    assert (ran.code, statuses(ran)["d"], statuses(ran)["e"]) == (4, "unreachable", "ok")
    assert "site:moon" in ran.hosts["d"]["error"] and "west given" in ran.stderr


def test_the_tree_is_shipped_and_the_mine_crosses_sites(cluster, project, scratch):
    use(cluster, project, scratch, a="east", b="east", c="east", d="west")
    files = """
    {{ pillar.scratch }}/{{ grains.id }}: {file.recurse: [source: salt://files, template: jinja]}
    {{ 'nothing: {' if grains.id == 'c' }}
    """
    project.write({"outside": "{{ pillar.word }}", "pillar/top.sls": "base: {'*': [p]}", "pillar/p.sls": "word: hi"})
    (project.folder / "states/files").mkdir(parents=True)
    (project.folder / "states/files/linked").symlink_to("../../outside")
    ran = project.apply(MINE + files)
    assert statuses(ran) == {"a": "changed", "b": "changed", "c": "invalid", "d": "changed"}, ran.hosts
    assert ran.hosts["c"]["error"].startswith("states/case.sls:")
    assert ran.hosts["d"]["states"][0]["comment"] == "a b c d" and (scratch / "d/linked").read_text() == "hi"
    assert sorted((scratch / "asked").read_text().split()) == list("abcd")
    project.write({"pillar/large": (large := os.urandom(3_000_000))})
    copied = project.on_hosts("copy", "-t", "d", "pillar", f"{scratch}/")
    assert copied.code == 0 and (scratch / "pillar/large").read_bytes() == large


def test_hosts_that_wait_in_dask_do_not_start_after_max_fail(cluster, project, scratch):
    use(cluster, project, scratch, **dict.fromkeys("abcdef", "east"))
    ran = project.on_hosts("run", "--max-fail", "0", f"echo >> {scratch}/log; false")
    assert sorted(statuses(ran).values()) == ["failed"] * 2 + ["skipped"] * 4
    assert (scratch / "log").read_text() == "\n\n"


def test_a_signal_stops_the_hosts_and_leaves_nothing_behind(cluster, project, scratch):
    use(cluster, project, scratch, a="east", b="east", c="east")
    run = hold(project)
    commands = list(started(scratch, 2).values())
    worker = worker_of(commands[0])
    shipped = list(Path(memory_folder()).glob("*orch*/*/states/case.sls"))
    run.send_signal(signal.SIGINT)
    ran = project.finish(run)
    assert (ran.code, sorted(statuses(ran).values())) == (130, ["skipped", "unknown", "unknown"]) and not ran.stderr
    assert gone([*commands, worker]) and shipped and not all(map(os.path.exists, shipped))


def test_a_killed_worker_makes_its_hosts_unknown_and_none_runs_twice(project, scratch, tmp_path):
    with closing(Cluster(tmp_path / "cluster")) as cluster:
        doomed = psutil.Process(cluster.worker("east", threads=2).pid)
        cluster.wait_for_workers()
        use(cluster, project, scratch, **dict.fromkeys("abcd", "east"))
        run = hold(project, "-v", "-j", "2")
        commands = started(scratch, 2)
        survivor = psutil.Process(cluster.worker("east", threads=2).pid)
        cluster.wait_for_workers()
        run.send_signal(signal.SIGSTOP)  # so that Dask runs the tasks again before the controller drops them
        doomed.kill()
        gone(commands.values())
        eventually(survivor.children)
        run.send_signal(signal.SIGCONT)
        eventually(lambda: (scratch / "log").read_text().count("\n") == 4)
        (scratch / "go").touch()
        ran = project.finish(run)
        assert (ran.code, statuses(ran)) == (4, {"a": "unknown", "b": "unknown", "c": "changed", "d": "changed"})
        assert "ran a task again, which was refused" in ran.stderr and "was lost" in ran.hosts["a"]["error"]
        assert sorted(line[0] for line in (scratch / "log").read_text().splitlines()) == list("abcd")

        for name in ("go", "log"):
            (scratch / name).unlink()
        run = hold(project, "-t", "a,b,c", "--wait-lock", "60")
        started(scratch, 2)
        cluster.scheduler.kill()
        assert sorted(statuses(project.finish(run)).values()) == ["unknown", "unknown", "unreachable"]
        (scratch / "go").touch()


def test_over_tls_and_with_keys_that_only_the_worker_has(project, fleet, tmp_path):
    fleet(1)
    for name in ("cluster", "stranger"):
        subject = ["-subj", f"/CN={name}", "-out", f"{name}.pem", "-keyout", f"{name}.key", "-nodes", "-days", "1"]
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", *subject], cwd=tmp_path, capture_output=True)
    own = ["--tls-cert", tmp_path / "cluster.pem", "--tls-key", tmp_path / "cluster.key"]
    with closing(Cluster(tmp_path / "far", project.prefix, ["--tls-ca-file", own[1], *own])) as cluster:
        shutil.move(project.home / ".ssh", cluster.folder)
        cluster.worker("east")
        cluster.wait_for_workers()
        project.hosts += ["--scheduler", cluster.address, "--tls-ca", "cluster.pem"]
        assert project.on_hosts("run", *own, "hostname").host["stdout"] == "h1\n"
        stranger = ["--tls-cert", "stranger.pem", "--tls-key", "stranger.key", "--connect-timeout", "1"]
        refused = project.on_hosts("run", *stranger, "hostname")
        assert refused.code == 4 and "cannot reach the scheduler" in refused.host["error"]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["run", "--scheduler", "scheduler.invalid:8786", "true"], "needs TLS"),
        (["run", "--scheduler", "ws://127.0.0.1:1", "true"], "not a scheduler's address"),
        (["run", "--scheduler", "tls://127.0.0.1:1", "true"], "needs --tls-ca"),
        (["run", "--scheduler", "tls://127.0.0.1:1", "--tls-ca", "no", "--tls-cert", "no", "true"], "cannot be used"),
        (["fetch", "--scheduler", "127.0.0.1:1", "a", "b"], "cannot run on a cluster"),
    ],
)
def test_what_is_refused(project, scratch, words, complaint):
    write_hosts(project, scratch, {"a": None})
    ran = project.orch(words[0], *project.hosts, *words[1:])
    assert ran.code == 64 and complaint in ran.stderr


def test_a_worker_with_no_room_for_the_tree_is_granted_nothing(project, scratch, tmp_path):
    with closing(Cluster(tmp_path / "cluster", ["prlimit", "--fsize=1000000"])) as cluster:
        cluster.worker("east")
        cluster.wait_for_workers()
        use(cluster, project, scratch, a="east")
        project.write({"states/large": bytes(2_000_000)})
        host = project.apply("a: test.nop").host
        assert host["status"] == "unreachable" and "cannot keep the run's files" in host["error"]
