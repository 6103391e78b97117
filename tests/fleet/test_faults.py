"""Runs that collide or are cut short."""

import os
import signal

import pytest

from tests.support.waiting import eventually


class Stall:
    """A state that hangs in a grandchild until `go` is called."""

    def __init__(self, project, scratch):
        self._project, self._pid, self._go = project, scratch / "pid", scratch / "go"
        command = f"test -e {self._go} || sh -c 'echo $$ > {self._pid}; exec sleep 600'; true"
        self.sls = f'stall: {{cmd.run: [name: "{command}"]}}\n'

    def start(self, sls, *words):
        self._pid.unlink(missing_ok=True)
        self._project.write({"states/slow.sls": sls})
        process = self._project.start("apply", *self._project.hosts, "slow", "--out", "json", *words)
        self.pid = int(eventually(lambda: self._pid.exists() and self._pid.read_text().strip()))
        return process

    def gone(self):
        try:
            with open(f"/proc/{self.pid}/stat") as status:
                return status.read().rpartition(") ")[2].startswith("Z")
        except (FileNotFoundError, ProcessLookupError):
            return True

    def cut(self, process):
        process.kill()
        process.communicate()
        eventually(self.gone)
        self._go.touch()

    def go(self):
        self._go.touch()
        os.kill(self.pid, signal.SIGTERM)


@pytest.fixture
def stall(project, scratch):
    return Stall(project, scratch)


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_ends_the_command_and_keeps_the_results_so_far(project, scratch, stall, number, code):
    process = stall.start(f"first: test.nop\n{stall.sls}later: {{cmd.run: [name: touch {scratch}/later]}}")
    process.send_signal(number)
    ran = project.finish(process)
    assert (ran.code, ran.host["status"], [state["id"] for state in ran.host["states"]]) == (code, "unknown", ["first"])
    assert eventually(stall.gone) and not (scratch / "later").exists()


def test_a_second_apply_is_locked_out_or_waits(project, stall):
    first = stall.start(stall.sls)
    locked = project.apply("a: test.nop")
    assert (locked.code, locked.host["status"]) == (75, "locked") and " by " in locked.host["error"]
    assert project.apply(None, "--test").code == 0
    waiting = project.start("apply", *project.hosts, "case", "--wait-lock", "200")
    stall.go()
    assert [project.finish(process).code for process in (first, waiting)] == [0, 0]


def test_a_hold_keeps_applies_off_until_it_is_released(project):
    assert project.on_hosts("hold", "mended", "by", "hand").code == 0
    held = project.apply("a: test.nop")
    assert held.code == 75 and "mended by hand" in held.host["error"]
    assert "mended by hand" in project.apply(None, "--test").host["warnings"][0]
    assert project.on_hosts("hold", "--release").host["status"] == "changed"
    assert project.apply().code == 0


def reacting(scratch, middle, kind="watch", command="true"):
    function = "cmd.run" if kind == "onchanges" else "cmd.wait"
    return f"""config: {{file.managed: [name: {scratch}/config, contents: new]}}
{middle}
react: {{{function}: [name: "echo x >> {scratch}/reacted; {command}", {kind}: [config], require: [stall]]}}
"""


@pytest.mark.parametrize("kind", ["watch", "onchanges", "listen"])
def test_a_trigger_survives_a_cut_and_fires_once(project, scratch, stall, kind):
    sls = reacting(scratch, stall.sls, kind)
    stall.cut(stall.start(sls))
    (debt,) = project.on_hosts("debts").host["return"]
    assert (debt["trigger"], debt["cause"]) == (kind, "file.managed `config`")
    assert "owed since" in str(project.apply(sls, "--test").host["states"]) and not (scratch / "reacted").exists()
    for _ in range(2):
        assert project.apply(None, "--wait-lock", "30").code == 0
        assert (scratch / "reacted").read_text() == "x\n"
    assert project.on_hosts("debts").host["return"] == []


def test_a_trigger_survives_a_failure_and_can_be_cleared(project, scratch):
    failed = project.apply(reacting(scratch, "stall: test.fail_without_changes"))
    assert failed.host["warnings"] == ["cmd.wait `react` is owed a trigger from file.managed `config`"]
    assert len(project.on_hosts("debts", "--clear").host["return"]) == 1
    assert project.apply(reacting(scratch, "stall: test.nop")).host["status"] == "ok"


def test_a_command_that_started_is_not_run_again_and_a_guard_settles(project, scratch):
    assert project.apply(reacting(scratch, "stall: test.nop", command="false")).code == 2
    assert project.apply().code == 0 and (scratch / "reacted").read_text() == "x\n"
    (scratch / "config").unlink()
    project.apply(reacting(scratch, "stall: test.nop").replace("require:", "onlyif: false, require:"))
    assert project.on_hosts("debts").host["return"] == []


def test_the_record_of_format_1_is_read_and_a_torn_line_is_passed_over(project):
    (project.folder / "state_dir").mkdir(0o700)
    debt = '"state": "k", "kind": "watch", "source": "s", "title": "t", "cause": "c", "since": "then", "boot": "b"'
    lines = ['{"format": 1}', f'{{{debt}, "service": false}}', '{"settled": true, "sta']
    (project.folder / "state_dir/debts").write_text("\n".join(lines))
    assert project.on_hosts("debts").host["return"] == [
        {"state": "t", "trigger": "watch", "cause": "c", "since": "then"}
    ]


SERVICE = """
    /srv/app.conf: {file.managed: [contents: {{ pillar.text }}]}
    app: {service.running: [watch: [file: /srv/app.conf]]}
"""


def test_a_failed_restart_is_owed_until_it_works_or_the_host_reboots(project, systemd_host):
    host = systemd_host
    host.sh("""printf '[Service]\\nExecStart=/bin/sleep 600\\nExecReload=/bin/cp /srv/app.conf /srv/loaded/\\n' \\
        > /etc/systemd/system/app.service; systemctl start app""")
    sls = SERVICE.replace("[watch", "[reload: true, watch")
    assert project.apply(sls, "--set", "text=one").outcomes["app"] == "failed"
    host.sh("mkdir /srv/loaded")
    assert project.apply(None, "--set", "text=one").outcomes == {"/srv/app.conf": "ok", "app": "changed"}
    assert host.sh("cat /srv/loaded/app.conf; rm -r /srv/loaded") == "one\n"
    assert project.apply(None, "--set", "text=two").code == 2 and project.on_hosts("debts").host["return"]
    host.halt()
    host.boot()
    host.wait_until_up()
    assert project.on_hosts("debts").host["return"] == []


def test_a_state_reboots_the_host_and_the_run_goes_on(project, systemd_host):
    host = systemd_host
    sls = """
        before: {cmd.run: [name: touch /run/before]}
        restart: {system.reboot: [onchanges: [before], timeout: 120]}
        after: {cmd.run: [name: test ! -e /run/before, onchanges: [before], require: [restart]]}
    """
    project.write({"states/case.sls": sls})
    process = project.start("apply", *project.hosts, "case", "--out", "json")
    eventually(lambda: not host.is_up() or process.poll() is not None, 120)
    host.halt()
    host.boot()
    assert project.finish(process).outcomes == {"before": "changed", "restart": "changed", "after": "changed"}
    refused = project.apply("restart: {system.reboot: [command: 'echo no >&2; false']}")
    assert refused.code == 2 and "did not reboot" in refused.host["error"]


def test_a_package_transaction_is_left_to_finish(project, host):
    host.sh("""echo 'DPkg::Pre-Invoke {"touch /srv/began; until test -e /srv/go; do sleep 0.1; done";};' \\
        > /etc/apt/apt.conf.d/slow""")
    project.write({"states/case.sls": "hello: pkg.installed\nlater: {cmd.run: [name: touch /srv/later]}"})
    process = project.start("apply", *project.hosts, "case", "--out", "json")
    eventually((host.disk / "srv/began").exists)
    process.send_signal(signal.SIGINT)
    assert project.finish(process).code == 130
    host.sh("touch /srv/go")
    assert project.apply("hello: pkg.installed", "--wait-lock", "100").outcomes == {"hello": "ok"}
    assert not (host.disk / "srv/later").exists()
