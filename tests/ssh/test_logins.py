import os
import subprocess

from tests.support.lab import PASSWORD
from tests.support.terminal import Terminal

SERVER_PORT = "echo ${SSH_CONNECTION##* }"


def test_an_ordinary_configuration(site):
    address = site.host.address
    site.sshd(2201, "ListenAddress ::1", "AcceptEnv COLOUR")
    (site.ssh / "id_ed25519").rename(site.ssh / "work")
    relay = "import socket,sys,os,threading as t;s=socket.create_connection(sys.argv[1:])\n"
    relay += "def up():\n while d:=os.read(0,9999):s.sendall(d)\n os._exit(0)\nt.Thread(target=up).start()\n"
    relay += "while d:=s.recv(9999):os.write(1,d)\nos._exit(0)"
    config = f"""
        UseKeychain yes
        Include conf.d/*
        Host six
            HostName ::1
            Port 2201
            HostKeyAlias {address}
            SetEnv COLOUR="dark red"
        Host proxied
            ProxyCommand python3 $HOME/../relay.py %h %p
        Host broken
            ProxyCommand sh -c 'echo no token >&2'
        Match version 1
            User nobody
        Match originalhost matched exec "test %n = matched"
            User ops
        Host *
            HostName {address}
            IdentityFile ~/.ssh/missing
            IdentityFile %d/.ssh/work
            ConnectTimeout none
            RequestTTY force
            RemoteCommand tmux
    """
    site.project.write(
        {"home/.ssh/config": config, "home/.ssh/conf.d/a": "Host included\nUser deploy", "relay.py": relay}
    )
    site.roster(**{name: {"host": name} for name in ("included", "six", "proxied", "matched", "broken")})
    said = site.said("echo $USER $COLOUR; ! test -t 0")
    assert "no token" in said.pop("broken")
    assert said == {"included": "deploy", "six": "root dark red", "proxied": "root", "matched": "ops"}


def test_hosts_share_each_bastion_of_a_chain(site):
    address = site.host.address
    site.sshd(2201)
    site.sshd(2202)
    chain = f"deploy@{address}:2201,ops@{address}:2202"
    refused = {f"r{number}": {"jump": f"nobody-here@{address}:2201"} for number in range(3)}
    site.roster(**{f"n{number}": {"jump": chain} for number in range(12)}, shut={"jump": chain, "port": 9}, **refused)
    said = site.said("echo in")
    assert "cannot reach" in said.pop("shut")
    assert all(said.pop(name).startswith(f"bastion {address}: permission denied") for name in refused)
    assert set(said.values()) == {"in"}
    logs = site.host.sh("cat /srv/220[12].log")
    assert (logs.count("Accepted publickey"), logs.count("Invalid user nobody-here")) == (2, 1)


def test_passwords_are_sent_once_and_drops_are_tried_again(site):
    no_keys = "PubkeyAuthentication no"
    site.sshd(2201, no_keys, "KbdInteractiveAuthentication no")
    site.sshd(2202, no_keys, "PasswordAuthentication no")
    site.sshd(2203, no_keys)
    site.sshd(2204, "MaxStartups 1")
    ops = {"user": "ops", "passwd": PASSWORD}
    site.roster(
        password={**ops, "port": 2201},
        interactive={**ops, "port": 2202},
        wrong={"user": "ops", "passwd": "not-the-one", "port": 2203},
        none={"user": "ops", "port": 2201},
        closed={"port": 9},
        **{f"crowd{number}": {"port": 2204} for number in range(3)},
    )
    ran = site.run("-vv", SERVER_PORT)
    said = {name: host["error"] or host["stdout"].strip() for name, host in ran.hosts.items()}
    assert [said[name] for name in ("password", "interactive", "crowd0", "crowd1", "crowd2")] == [
        "2201",
        "2202",
        *["2204"] * 3,
    ]
    assert "permission denied" in said["wrong"] and "--ask-pass" in said["none"] and "refused" in said["closed"]
    assert site.host.sh("grep -ci 'authentication failure\\|failed password' /srv/2203.log") == "1\n"
    assert "offering the password" in ran.stderr and "trying again" in ran.stderr
    assert PASSWORD not in ran.stderr + ran.stdout


def test_agents_certificates_and_encrypted_keys(site):
    authority, certified = site.keygen("ca"), site.keygen("certified")
    locked, held = site.keygen("locked", "-a", "1", passphrase="open sesame"), site.keygen("held")
    subprocess.run(["ssh-keygen", "-q", "-s", authority, "-I", "x", "-n", "root", f"{certified}.pub"], check=True)
    keys = f"cert-authority {authority.with_suffix('.pub').read_text()}{locked.with_suffix('.pub').read_text()}"
    site.host.sh("mkdir -p /root/.ssh /home/ops/.ssh")
    site.put("/root/.ssh/authorized_keys", keys)
    site.put("/home/ops/.ssh/authorized_keys", held.with_suffix(".pub").read_text())
    (site.ssh / "id_ed25519").unlink()
    socket = str(site.project.folder / "a")
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.PIPE) as agent:
        try:
            agent.stdout.readline()
            site.project.env["SSH_AUTH_SOCK"] = socket
            wrong = [site.keygen(f"wrong{number}") for number in range(7)]
            subprocess.run(["ssh-add", "-q", *wrong, held], env=site.project.env, check=True)
            held.unlink()
            only = ["IdentitiesOnly=yes"]
            site.roster(
                certified={"priv": str(certified)},
                locked={"priv": str(locked), "ssh_options": only},
                held={"user": "ops", "ssh_options": [f"IdentityFile={held}.pub"]},
                crowded={"user": "ops"},
            )
            said = site.said("echo in")
            assert said["certified"] == said["held"] == "in"
            assert "ORCH_PASSPHRASE" in said["locked"] and "Too many authentication failures" in said["crowded"]
            site.project.env["ORCH_PASSPHRASE"] = "open sesame"
            assert site.said("-t", "locked", "echo in") == {"locked": "in"}
        finally:
            agent.kill()


def test_a_person_is_asked_once_for_a_passphrase_and_once_for_new_keys(site):
    subprocess.run(["ssh-keygen", "-qp", "-a", "1", "-N", "open sesame", "-f", site.ssh / "id_ed25519"], check=True)
    (site.ssh / "known_hosts").unlink()
    site.sshd(2201)
    site.roster(one={}, two={"port": 2201, "user": "ops", "sudo": True})
    refusing = Terminal(site.project, "run", "-i", "roster", "true")
    refusing.answer("(yes/no) ", "no")
    refusing.answer("Passphrase for", "")
    assert refusing.finish() == 4 and not (site.ssh / "known_hosts").exists()

    terminal = Terminal(site.project, "run", "-i", "roster", "--ask-sudo-pass", "echo I am $USER")
    terminal.answer("or su: ", PASSWORD)
    assert terminal.answer("these 2 keys? (yes/no) ", "yes").count("SHA256:") == 2
    terminal.answer("Passphrase for", "mistyped")
    terminal.answer("Wrong. Passphrase for", "open sesame")
    assert terminal.finish() == 0, terminal.shown
    assert "I am root" in terminal.shown and "sesame" not in terminal.shown and PASSWORD not in terminal.shown
    assert len((site.ssh / "known_hosts").read_text().splitlines()) == 2


def test_programs_that_give_a_shell(site):
    ssh = ["ssh", "-F", "none", "-i", str(site.ssh / "id_ed25519"), f"-oUserKnownHostsFile={site.ssh}/known_hosts"]
    site.roster(
        bare={"via": ssh},
        sudo={"via": [*ssh, "ops@%h"], "sudo": True, "sudo_password": PASSWORD},
        missing={"via": ["no-such-program"]},
        failing={"via": ["sh", "-c", "echo no such container >&2; exit 1", "x"]},
    )
    said = site.said("echo $(hostname) $USER")
    assert said["bare"] == said["sudo"] == "h1 root"
    assert "cannot run no-such-program" in said["missing"] and "no such container" in said["failing"]
    assert site.project.on_hosts("call", "-t", "sudo", "test.ping").host["return"] is True


def test_the_time_limit_covers_a_login_script_that_hangs(site):
    site.host.sh("echo 'echo mounting homes; exec sleep 600' > /root/.bashrc")
    ran = site.run("--connect-timeout", "3", "true")
    assert (ran.code, ran.host["status"]) == (4, "unreachable")
    assert "timed out after 3 s" in ran.host["error"]


def test_a_low_open_file_limit_is_respected(site):
    site.roster(**{f"n{number}": {"via": ["env"]} for number in range(40)})
    site.project.prefix = ["prlimit", "--nofile=70:70"]
    assert set(site.said("echo in").values()) == {"in"}


def test_bad_options_touch_no_host(project):
    for words, wanted in [
        (["-o", "StrictHostKeyCheking=no"], "did you mean StrictHostKeyChecking?"),
        (["--key", "absent"], "absent: no such file"),
        (["--env", "A B=1"], "not a variable's name"),
        (["--script", os.devnull + "/x"], "Not a directory"),
    ]:
        ran = project.on_hosts("run", *words, "true")
        assert ran.code == 64 and wanted in ran.stderr


def test_rsa_keys_and_a_server_with_only_old_algorithms(site):
    key = site.keygen("rsa", "-t", "rsa", "-b", "2048")
    site.put("/etc/ssh/controller.pub", key.with_suffix(".pub").read_text())
    site.host.sh("ssh-keygen -qN '' -t rsa -b 2048 -f /srv/rsa")
    old = {
        "HostKeyAlgorithms": "ssh-rsa",
        "PubkeyAcceptedAlgorithms": "ssh-rsa",
        "KexAlgorithms": "diffie-hellman-group14-sha1",
        "Ciphers": "aes128-cbc",
    }
    site.sshd(2201, "HostKey /srv/rsa", *map(" ".join, old.items()))
    site.roster(
        modern={"ssh_options": ["IdentitiesOnly=yes", "Compression=yes"]},
        allowed={"port": 2201, "ssh_options": [f"{name}=^{value}" for name, value in old.items()]},
        default={"port": 2201},
    )
    said = site.said("--key", key, "--accept-new-host-keys", "echo in")
    assert said["modern"] == said["allowed"] == "in" and "No matching" in said["default"]


def test_a_key_in_a_file_signs_without_asking_first_and_a_wrong_one_leads_on_to_the_next(site):
    site.sshd(2201, "LogLevel VERBOSE")
    site.roster(first={"port": 2201}, second={"port": 2201, "priv": str(site.keygen("wrong"))})
    assert site.said("echo in") == {"first": "in", "second": "in"}
    log = site.host.sh("cat /srv/2201.log")
    assert (log.count("Accepted publickey"), log.count("Failed publickey"), log.count("Postponed")) == (2, 1, 0)


def test_a_list_of_key_algorithms_that_leaves_none_is_refused(site):
    site.roster(web={})
    assert "must be a list with an algorithm" in site.said("-o", "PubkeyAcceptedAlgorithms=nonesuch", "true")["web"]
