from tests.support import lab
from tests.support.repositories import install, put, record_calls

UNIT = """\
[Service]
ExecStartPre=/bin/sh -c "echo start >> /srv/%N"
ExecStart=/bin/sleep infinity
ExecReload=/bin/sh -c "echo reload >> /srv/%N"
[Install]
WantedBy=multi-user.target
"""
SYSV_SCRIPT = """#!/bin/sh
### BEGIN INIT INFO
# Provides: NAME
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
[ $1 = status ] || echo $1 >> /srv/NAME
case $1 in start | restart) [ NAME = dies ] || touch /run/NAME;; stop) rm /run/NAME;; status) test -e /run/NAME;; esac
"""
OPENRC_SCRIPT = """#!/sbin/openrc-run
extra_started_commands=reload
start() { echo start >> /srv/NAME; [ NAME != dies ]; }
stop() { echo stop >> /srv/NAME; }
reload() { echo reload >> /srv/NAME; }
"""


def logs(host, *names):
    return [host.sh(f"cat /srv/{name}", check=False).split() for name in names]


def test_systemd(project, systemd_host):
    host = systemd_host
    units = {f"{name}.service": UNIT for name in ("a", "b", "c", "d", "worker@", "job")}
    units["job.timer"] = "[Timer]\nOnActiveSec=1d\n[Install]\nWantedBy=timers.target\n"
    units["job.socket"] = "[Socket]\nListenStream=/run/job\n"
    units["masked.service"] = units["aliased.service"] = UNIT + "Alias=nickname.service\n"
    put(host, "/lib/systemd/system", units)
    put(host, "/etc/init.d", {"old": SYSV_SCRIPT.replace("NAME", "old")})
    host.sh("systemctl start a b c d; systemctl -q enable d aliased; systemctl -q mask masked")
    systemctl = record_calls(host, "systemctl")
    project.converge("""
        drop-in:
          file.managed:
            - name: /etc/systemd/system/a.service.d/more.conf
            - contents: "[Service]\\nEnvironment=MORE=1"
            - makedirs: true
        a: {service.running: [enable: true, watch: [file: drop-in]]}
        b: {service.running: [reload: true, watch: [file: drop-in]]}
        c: {service.running: [listen: [file: drop-in]]}
        d: {service.dead: [enable: false]}
        nickname: service.disabled
        worker@one: {service.running: [enable: true]}
        job.timer: {service.running: [enable: true]}
        job.socket: {service.running: [enable: true]}
        masked: {service.running: [unmask: true]}
        old: {service.running: [enable: true]}
        """)
    assert logs(host, "a", "b", "c", "old") == [["start", "start"], ["start", "reload"], ["start", "start"], ["start"]]
    assert "MORE=1" in host.sh("cat /proc/$(systemctl show -P MainPID a)/environ")
    enabled = host.sh("systemctl is-enabled old a d aliased worker@one worker@two job.timer", check=False).split()
    assert enabled == ["enabled", "enabled", "disabled", "disabled", "enabled", "disabled", "enabled"]
    systemctl()
    assert set(project.apply().outcomes.values()) == {"ok"}
    assert len(systemctl()) == 1
    assert project.call("service.status", "job.*") == {"job.socket": True, "job.timer": True}
    assert project.call("service.stop", "a") is True
    assert "a" not in (running := project.call("service.get_running")) and "b" in running


def test_systemd_failures(project, systemd_host):
    dies = "[Service]\nExecStart=/bin/sh -c 'echo bad setting in line 3; exit 1'\n"
    loops = "[Unit]\nStartLimitIntervalSec=0\n" + dies + "Restart=always\nRestartSec=50ms\n"
    put(systemd_host, "/etc/systemd/system", {"dies.service": dies, "loops.service": loops})
    ran = project.apply("""
        dies: {service.running: [init_delay: 1]}
        loops: {service.running: [init_delay: 1]}
        stop-the-loop: {service.dead: [name: loops]}
        absent: service.running
        option: {service.dead: [name: --all]}
        pattern: {service.dead: [name: 'ss*']}
        template: {service.running: [name: getty@]}
        misspelt: {service.running: [name: cron, enabled: true]}
        cron: service.running
        gone: service.dead
        change: test.succeed_with_changes
        has-work: {service.masked: [name: cron, watch: [change]]}
        cannot-react: {service.masked: [name: cron, watch: [change]]}
        """)
    fine = [id_ for id_, outcome in ran.outcomes.items() if outcome != "failed"]
    assert fine == ["stop-the-loop", "cron", "gone", "change", "has-work"]
    assert "bad setting in line 3" in ran.states["dies"]["comment"]
    assert systemd_host.sh("systemctl is-active loops", check=False).strip() in ("inactive", "failed")


def exercise_scripts(project, host, script, start):
    put(host, "/etc/init.d", {name: script.replace("NAME", name) for name in ("a", "b", "c", "dies")})
    host.sh(start)
    project.converge("""
        /etc/app.conf: file.managed
        a: {service.running: [enable: true]}
        b: {service.running: [reload: true, enable: true, watch: [file: /etc/app.conf]]}
        c: {service.running: [full_restart: true, watch: [file: /etc/app.conf]]}
        """)
    assert logs(host, "a", "b", "c") == [["start"], ["start", "reload"], ["start", "stop", "start"]]
    project.converge("a: {service.dead: [enable: false]}")
    assert {"a", "b", "c"} & set(project.call("service.get_enabled")) == {"b"}
    assert set(project.apply("dies: service.running\nb: service.masked").outcomes.values()) == {"failed"}


def test_sysv(project, host):
    assert "not running on this host" in project.apply("cron: service.running").states["cron"]["comment"]
    host.sh("rm /usr/bin/systemctl")
    exercise_scripts(project, host, SYSV_SCRIPT, "service b start; service c start")


def test_openrc(project, host):
    lab.offer("openrc")
    install(host, "openrc")
    start = "mkdir -p /run/openrc; echo default > /run/openrc/softlevel; rc-service b start; rc-service c start"
    exercise_scripts(project, host, OPENRC_SCRIPT, start)
