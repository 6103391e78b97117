import json
import random
import signal
import sys

import pytest

from orchestrator.transport.supervisor import _Notes
from tests.support.terminal import Terminal

AWKWARD = "it's \\\\ \\n !bang Ёё $HOME `id` 100%\nsecond line"


def test_any_login_shell_and_noisy_login_scripts(site):
    site.unpack("tcsh", "fish", "fish-common", "libpcre2-32-0")
    site.host.sh("""for shell in tcsh fish dash bash; do useradd -m -s /usr/bin/$shell $shell; done
        useradd -m -s /bin/bash joined; echo 'exec 2>&1' > /home/joined/.bashrc; echo 'echo motd' > /home/tcsh/.cshrc
        echo 'printf motd; printf legal >&2' > /home/bash/.bashrc; echo 'ALL ALL=NOPASSWD: ALL' > /etc/sudoers.d/all""")
    shells = ("tcsh", "fish", "dash", "bash")
    site.roster(**{name: {"user": name} for name in (*shells, "joined")}, sudo={"user": "tcsh", "sudo": True})
    hosts = site.run("printf", "%s", AWKWARD).hosts
    assert {(host["stdout"], host["stderr"]) for host in hosts.values()} == {(AWKWARD, "")}
    said = site.said("echo ${BASH_VERSION:+bash}")
    assert [said[name] for name in shells] == ["", "", "", "bash"]
    assert site.project.on_hosts("call", "-t", "tcsh,fish,sudo", "test.ping").code == 0
    site.project.write({AWKWARD: "content"})
    assert site.project.on_hosts("copy", "-t", "tcsh,fish", AWKWARD, "~/").code == 0
    assert {(site.host.disk / "home" / name / AWKWARD).read_text() for name in shells[:2]} == {"content"}


RC_FILES = {
    "untouched": "SEEN=1; trap 'echo bye' EXIT",
    "function": "ls() { echo mine; }",
    "alias": "shopt -s expand_aliases; alias ls='echo mine'",
    "dotglob": "shopt -s dotglob",
    "globignore": "GLOBIGNORE=x",
    "options": "set -aeuf",
    "ifs": "IFS=:",
}


def test_only_an_untouched_login_bash_runs_a_command_itself(site):
    site.unpack("tcsh", "fish", "fish-common", "libpcre2-32-0")
    logins = {**dict.fromkeys(RC_FILES, "bash"), "tcsh": "tcsh", "fish": "fish", "dash": "dash"}
    for name, shell in logins.items():
        site.host.sh(f"useradd -m -s /usr/bin/{shell} {name}; cd /home/{name}; touch a; rm .bashrc")
        site.put(f"/home/{name}/.bashrc", RC_FILES.get(name, ""))
    site.put("/home/tcsh/.cshrc", "setenv SHELL /bin/bash")
    site.roster(**{name: {"user": name} for name in logins})
    for command, expected in {
        "ls -d *; false; printf '%s|' $((6 * 7)) 'two\nlines!' >&2; exit 3": ("a\n", "42|two\nlines!|", 3),
        'echo ${SEEN:-unseen}; exec sh -c "test $$ = \\$\\$"': ("unseen\n", "", 0),
    }.items():
        ends = {
            name: (it["error"] or it["stdout"], it.get("stderr"), it.get("retcode"))
            for name, it in site.run(command).hosts.items()
        }
        assert ends == dict.fromkeys(logins, expected)
    leaders = site.said("ps -o comm= -p $(cut -d' ' -f6 /proc/self/stat)")
    assert leaders == {**dict.fromkeys(logins, "sh"), "untouched": "bash"}


@pytest.mark.parametrize("how", ["signal", "killed controller", "unread input"])
def test_a_command_that_is_cut_off_ends_with_its_whole_group(site, how):
    site.project.write({"input": bytes(20 << 20)})
    command = "echo so far; (trap '' TERM; exec sleep 600) & sleep 600; true"
    with open(site.project.folder / "input") as given:
        words = ["--stdin"] * (how == "unread input")
        process = site.project.start("run", "-i", "roster", "--out", "jsonl", "--stream", *words, command, stdin=given)
    while b"so far" not in (line := process.stdout.readline()):
        assert line
    site.until("test $(pgrep -cfx 'sleep 600') = 2")
    process.send_signal(signal.SIGKILL if how == "killed controller" else signal.SIGINT)
    ran = site.project.finish(process)
    if how != "killed controller":
        assert ran.code == 130 and '"unknown"' in ran.stdout and "so far" in ran.stdout
    site.until("! pgrep -fx 'sleep 600'")


def test_a_daemon_neither_holds_the_run_nor_dies_with_it(site):
    ran = site.run("sleep 600 & sleep 1.2; seq 100000; exit 7")
    assert (ran.host["retcode"], len(ran.host["stdout"].split()), ran.host["stderr"]) == (7, 100_000, "")
    site.until("! pgrep -f 'orch_[l]|read -r [l]'")
    assert site.host.sh("pgrep -cfx 'sleep 600'") == "1\n"


def test_a_link_that_dies_is_noticed_and_the_output_kept(site):
    stop_server = "kill -STOP $(pgrep -f '^sshd: root@notty')"
    ran = site.run(
        "-o", "ServerAliveInterval=1", "-o", "ServerAliveCountMax=1", f"echo so far; sleep 0.5; {stop_server}"
    )
    assert (ran.code, ran.host["status"], ran.host["stdout"], ran.host["retcode"]) == (4, "unknown", "so far\n", None)


def test_scripts_variables_folders_and_input(project, scratch):
    script = f"#!{sys.executable} -S\nimport os, sys\nprint([sys.argv[1:], os.environ['A'], os.getcwd(), input()])"
    project.write({"script": script, "plain": 'echo "$1"; cat /proc/$$/cmdline /proc/$PPID/cmdline; exit 5'})
    project.env["PASSED"] = "hush-hush"
    words = ["--script", "script", "--env", f"A={AWKWARD}", "--cwd", scratch, "--stdin", "--", "-x", "a b"]
    ran = project.orch("run", "--local", "--out", "json", *words, input=b"typed\n")
    assert ran.host["stdout"] == f"{[['-x', 'a b'], AWKWARD, str(scratch), 'typed']}\n"
    host = project.on_hosts("run", "--env", "PASSED", "--script", "plain", "one").host
    assert host["retcode"] == 5 and host["stdout"].startswith("one\n") and "hush" not in host["stdout"]
    host = project.on_hosts("run", "--cwd", scratch / "absent", "touch", scratch / "ran").host
    assert host["status"] == "failed" and "absent" in host["stderr"] and not (scratch / "ran").exists()


def test_endless_output_is_stopped(project):
    ran = project.on_hosts("run", "--max-output", "1M", "yes")
    assert (ran.code, len(ran.host["stdout"]), ran.host["retcode"]) == (2, 1 << 20, None)
    assert "--max-output" in ran.host["error"]


def test_a_command_that_a_signal_ends_has_the_usual_code(project):
    for command, code in [("kill -9 $$", 137), ("kill 0", 143)]:
        host = project.on_hosts("run", command).host
        assert (host["status"], host["retcode"], host["stderr"]) == ("failed", code, "")


def test_notes_are_found_wherever_the_stream_is_cut():
    dice, stream = random.Random(0), b"a\x1eto\x1etokenbeat\x1e\x1etoken0007b\x1e!"
    for _ in range(300):
        notes, cuts = _Notes(b"\x1etoken"), sorted(dice.sample(range(len(stream)), 5))
        output = b"".join(notes.feed(stream[start:end]) for start, end in zip([0, *cuts], [*cuts, None], strict=True))
        assert (output, notes.retcodes) == (b"a\x1eto\x1eb\x1e!", [7])


def test_run_imports_no_heavy_library(site):
    site.project.env["PYTHONPROFILEIMPORTTIME"] = "1"
    ran = site.project.orch("run", "-i", f"{site.host.address},", "--out", "json", "true")
    imported = {line.split("|")[-1].strip() for line in ran.stderr.splitlines()}
    assert ran.code == 0 and "asyncssh.connection" in imported and not imported & {"jinja2", "yaml", "rich"}


def test_the_shell_keeps_its_connections_and_its_history(site):
    terminal = Terminal(site.project, "shell", "-i", "roster")
    terminal.answer("h1> ", "echo $SSH_CLIENT >> /srv/logins")
    terminal.answer("h1> ", "cd /absent")
    terminal.answer("h1> ", "cd /srv")
    terminal.answer("h1 /srv> ", " sleep 600")
    site.until("pgrep -fx 'sleep 600'")
    terminal.type("\x03")
    terminal.answer("h1 /srv> ", "echo $SSH_CLIENT >> logins")
    site.until("! pgrep -fx 'sleep 600'")
    terminal.answer("h1 /srv> ", "pkill -f '^sshd: root@notty'")
    terminal.answer("h1 /srv> ", "echo $SSH_CLIENT >> logins")
    terminal.answer("h1 /srv> ", "exit")
    assert terminal.finish() == 0
    first, second, third = site.host.sh("cat /srv/logins").splitlines()
    assert first == second != third
    history = site.project.home / ".local/state/orch/shell-history"
    assert "cd /srv" in history.read_text() and "sleep" not in history.read_text()
    assert history.stat().st_mode & 0o077 == 0


def test_the_shell_reads_a_pipe_and_keeps_the_first_failure(project):
    ran = project.orch("shell", "--local", "--out", "json", input=b"false\n# note\n\necho done\n")
    decoder, rest, outputs = json.JSONDecoder(), ran.stdout, []
    while rest := rest.lstrip():
        report, end = decoder.raw_decode(rest)
        outputs, rest = [*outputs, *(host["stdout"] for host in report["hosts"].values())], rest[end:]
    assert (ran.code, outputs) == (2, ["", "done\n"])
