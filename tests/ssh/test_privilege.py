import hashlib
import random

from tests.support.lab import PASSWORD

OPS = {"user": "ops", "sudo": True, "sudo_password": PASSWORD}
DEPLOY = {"user": "deploy", "sudo": True}


def carries_bytes_unchanged(site, users):
    """Input holds nothing but ours and can end, the streams stay apart, and the runtime's protocol survives."""
    data = random.Random(1).randbytes(300_000)
    command = "id -un; sha256sum; echo Password: >&2; exit 3"
    ran = site.project.orch("run", "-i", "roster", "--out", "json", "--stdin", command, input=data)
    for name, user in users.items():
        host = ran.hosts.pop(name)
        wanted = f"{user}\n{hashlib.sha256(data).hexdigest()}  -\n", "Password:\n", 3
        assert (host.get("stdout"), host.get("stderr"), host.get("retcode")) == wanted, (name, host["error"])
    assert site.project.on_hosts("call", "-t", ",".join(users), "test.ping").code == 0
    assert {host["status"] for host in ran.hosts.values()} <= {"unreachable"}
    return {name: host["error"] for name, host in ran.hosts.items()}


def test_sudo(site):
    site.host.sh("useradd -m guest; echo 'set -x; echo Password: >&2' > /home/ops/.bashrc")
    site.roster(
        free=DEPLOY,
        unasked={**DEPLOY, "sudo_password": "never-sent"},
        asked=OPS,
        other={**OPS, "sudo_user": "deploy"},
        login={"user": "ops", "sudo": True, "passwd": PASSWORD},
        wrong={**OPS, "sudo_password": "not-the-one"},
        none={"user": "ops", "sudo": True},
        nobody={**DEPLOY, "sudo_user": "absent"},
    )
    errors = carries_bytes_unchanged(
        site, {**dict.fromkeys(["free", "unasked", "asked", "login"], "root"), "other": "deploy"}
    )
    assert errors["wrong"] == "sudo refused the password"
    assert "--ask-sudo-pass" in errors["none"] and "unknown user absent" in errors["nobody"]


def test_sudo_under_requiretty(site):
    site.put("/etc/sudoers.d/tty", "Defaults requiretty\nDefaults:deploy !use_pty")
    site.roster(free=DEPLOY, asked=OPS, told={**OPS, "tty": True}, none={"user": "ops", "sudo": True})
    errors = carries_bytes_unchanged(site, dict.fromkeys(["free", "asked", "told"], "root"))
    assert "needs a password" in errors["none"]
    assert site.run("-t", "free,asked", "sleep 601 &").code == 0
    assert site.run("-t", "free,asked", "--timeout", "3", "sleep 602; true").code == 4
    site.until("! pgrep -fx 'sleep 602'")
    assert site.host.sh("pgrep -cfx 'sleep 601'") == "2\n"


def test_doas_and_su(site):
    site.unpack("opendoas")
    site.put("/etc/doas.conf", "permit nopass deploy\npermit ops")
    site.host.sh("echo root:root-password | chpasswd; echo 'printf Password: >&2' > /home/ops/.bashrc")
    doas, su = {"become_method": "doas"}, {"become_method": "su"}
    site.roster(
        doas_free={**DEPLOY, **doas, "sudo_password": "never-sent"},
        doas_asked={**OPS, **doas},
        doas_wrong={**OPS, **doas, "sudo_password": "not-the-one"},
        doas_none={"user": "ops", "sudo": True, **doas},
        su_asked={**OPS, **su, "sudo_password": "root-password"},
        su_down={"sudo": True, "sudo_user": "nobody", "sudo_password": "never-sent", **su},
        su_wrong={**OPS, **su},
        su_none={**DEPLOY, **su},
    )
    users = {**dict.fromkeys(["doas_free", "doas_asked", "su_asked"], "root"), "su_down": "nobody"}
    errors = carries_bytes_unchanged(site, users)
    assert "Authentication fail" in errors["doas_wrong"] and "Authentication fail" in errors["su_wrong"]
    assert "needs a password" in errors["doas_none"] and "needs a password" in errors["su_none"]


def test_passwords_from_a_file_or_a_variable(site):
    (site.ssh / "id_ed25519").unlink()
    site.project.write({"secret": f"{PASSWORD}\n"})
    site.project.env["ORCH_PASSWORD"] = PASSWORD
    site.roster(remote={"user": "ops"})
    assert site.said("--sudo-user", "deploy", "--sudo-pass-file", "secret", "id -un") == {"remote": "deploy"}
    assert PASSWORD not in site.project.orch("run", "--local", "--show-secrets", "env").stdout
