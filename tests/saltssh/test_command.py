"""What `orch salt-ssh` adds to salt-ssh, and what no recording shows."""

import json
import signal
import subprocess
import sys

import yaml

from tests.support.lab import PASSWORD
from tests.support.waiting import eventually


def test_it_reads_no_orch_yml_and_works_through_a_link(salt_ssh, project):
    project.write({"orch.yml": "nonsense: [", "bin/orch": "from orchestrator.cli.main import run\nrun()"})
    (project.folder / "salt-ssh").symlink_to("bin/orch")
    command = [sys.executable, "salt-ssh", "a", "test.ping"]
    done = subprocess.run(command, cwd=project.folder, env=project.env, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "a:\n    True\n")


def test_secrets_are_masked_unless_asked_for_and_runs_are_stored(salt_ssh, project):
    words = ["a", "state.single", "test.nop", "name=swordfish-9", "pillar={password: swordfish-9}"]
    assert "swordfish" not in salt_ssh(*words).stdout
    assert "swordfish-9" in salt_ssh(*words, "--show-secrets", "--no-history").stdout
    (run,) = json.loads(project.orch("runs", "list", "--out", "json").stdout)["runs"]
    assert (run["command"], run["exit_code"]) == ("apply", 0)


def test_escape_codes_never_reach_the_terminal_and_data_stays_whole(salt_ssh):
    text, command = "\x1b]0;x\x07\x9b\u202e", r"printf '\033]0;x\007\302\233\342\200\256'"
    for out in ("nested", "txt", "json", "yaml", "raw"):
        printed = salt_ssh("a", "-r", command, "--out", out).stdout
        assert printed.isascii() and printed.replace("\n", "").isprintable()
        assert out not in ("json", "yaml") or yaml.safe_load(printed)["a"]["stdout"] == text
    printed = salt_ssh("a", "state.single", "cmd.run", f"name={command}").stdout
    assert r"\x1b" in printed and "\x1b" not in printed


def test_output_files_are_replaced_or_added_to_and_a_full_disk_is_a_failure(salt_ssh, project):
    project.write({"out": "old\n"})
    assert salt_ssh("a", "test.ping", "--out=txt", "--out-file=out").stdout == ""
    salt_ssh("b", "test.ping", "--out=txt", "--out-file=out", "--out-file-append")
    assert salt_ssh("a", "test.ping", "--out=jsno", "--out-file=out").code == 64
    assert (project.folder / "out").read_text() == "a: True\nb: True\n"
    assert salt_ssh("a", "test.ping", "--out-file=/dev/full").code == 64


def test_a_host_whose_options_say_test_is_left_alone_unless_told(salt_ssh, project, scratch):
    project.write({"etc/master.d/dry.conf": "roster_defaults: {minion_opts: {test: True}}"})
    words = ["a", "state.single", "file.directory", scratch / "made"]
    assert "Result: None" in salt_ssh(*words).stdout and not (scratch / "made").exists()
    assert salt_ssh(*words, "test=False").code == 0 and (scratch / "made").is_dir()


def test_an_interrupted_run_shows_a_failed_state_and_others_queue_behind_it(salt_ssh, project, scratch):
    project.write({"states/slow.sls": f"first: test.nop\n'touch {scratch}/began; sleep 60': cmd.run"})
    slow = project.start("salt-ssh", "a", "state.apply", "slow", "--out=json")
    eventually((scratch / "began").exists)
    queued = project.start("salt-ssh", "a", "state.apply", "calm", "queue=True")
    locked = salt_ssh("a", "state.apply", "calm", "--out=json")
    assert locked.code == 20 and isinstance(locked.report["a"], list)
    slow.send_signal(signal.SIGINT)
    ran = project.finish(slow)
    results = list(ran.report["a"].values())
    assert (ran.code, results[0]["result"], results[-1]["result"]) == (130, True, False)
    assert project.finish(queued).code == 0


def test_an_unknown_host_key_is_refused_until_accepted_and_a_refused_login_asks_nothing(project, host):
    (project.home / ".ssh/known_hosts").unlink()
    words = ["salt-ssh", "-c", ".", "h1", "test.ping", "--out=txt"]
    refused = project.orch(*words)
    assert refused.code == 20 and "--accept-new-host-keys" in refused.stdout
    assert project.orch(*words, "--accept-new-host-keys").stdout == "h1: True\n"
    (project.home / ".ssh/id_ed25519").unlink()
    refused = project.orch(*words, "--user=ops", "--passwd=wrong-one")
    assert refused.code == 20 and refused.stdout.startswith("h1: ssh: ")
    as_root = project.orch(*words[:4], "cmd.run", "whoami", "--user=ops", f"--passwd={PASSWORD}", "--sudo")
    assert as_root.stdout == "h1:\n    root\n"


def test_questions_about_states_and_a_host_with_none(salt_ssh, project):
    project.write({"states/top.sls": "base: {a: [calm]}"})
    assert salt_ssh("a", "state.show_states", "--out=json").report == {"a": ["calm"]}
    assert salt_ssh("a", "state.id_exists", "calm,other", "calm", "--out=json").report == {"a": False}
    ran = salt_ssh("-L", "a,b,c", "state.apply", "test=True", "-s", "--out=json")
    assert (ran.code, ran.report["b"]) == (20, ["the top file assigns nothing to b"])
    assert ran.stderr == "[WARNING ] not in the roster: c\n"
