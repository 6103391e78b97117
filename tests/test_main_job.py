"""The main job from end to end, on real hosts."""

import pytest

STATES = """
    /srv/motd:
      file.managed:
        - contents: hello {{ grains['id'] }}
    announce:
      cmd.wait:
        - name: cat /srv/motd >> /srv/log
        - watch: [file: /srv/motd]
"""


@pytest.mark.parametrize("systemd", [False, True])
def test_an_apply_converges_over_ssh(project, fleet, systemd):
    (host,) = fleet(systemd=systemd)
    assert project.converge(STATES).outcomes == {"/srv/motd": "changed", "announce": "changed"}
    assert host.sh("cat /srv/log") == "hello h1\n"


def test_a_command_runs_on_every_host(project, fleet):
    fleet(3)
    ran = project.on_hosts("run", "hostname")
    assert {name: host["stdout"] for name, host in ran.hosts.items()} == {"h1": "h1\n", "h2": "h2\n", "h3": "h3\n"}


def test_a_noisy_rc_file_stays_out_of_commands_output(project, host):
    host.sh("echo 'echo noise' > /root/.bashrc")
    assert project.call("cmd.run", "echo quiet") == "quiet"
    assert project.apply("echo quiet: cmd.run").states["echo quiet"]["changes"]["stdout"] == "quiet"
