"""What is done without a shell must come out as it would with one."""

import itertools
import os
import shutil
import subprocess

import pytest

from thin_runtime.host.processes import Launch, Processes
from thin_runtime.providers.plain_commands import path_test, without_shell

FORMS = ["test {} {}", "test ! {} {}", "[ {} {} ]", "[  ! {} '{}' ]\n", ' test {} "{}"']


@pytest.fixture
def paths(scratch):
    (scratch / "empty").touch()
    (scratch / "program").write_text("#!/bin/sh\n")
    (scratch / "program").chmod(0o755)
    (scratch / "folder").mkdir()
    os.mkfifo(scratch / "pipe")
    for name, target in {"to-file": "program", "to-folder": "folder", "dangling": "nowhere", "loop": "loop"}.items():
        (scratch / name).symlink_to(target)
    names = [*os.listdir(scratch), "missing", "empty/below", "empty/", "to-folder/", "x" * 300]
    return [f"{scratch}/{name}" for name in names]


@pytest.mark.parametrize("shell", list(filter(shutil.which, ["sh", "bash", "dash"])))
def test_the_answers_are_the_shells(shell, paths):
    questions = ["-e", "-f", "-d", "-s", "-L", "-h", "-x"]
    commands = [form.format(*words) for form, *words in itertools.product(FORMS, questions, paths)]
    script = "".join(f"{command}\necho $?\n" for command in commands)
    theirs = subprocess.run([shell], input=script, capture_output=True, text=True, check=True).stdout.split()
    ours = {command: str(path_test(Launch([shell, "-c", command], {}))) for command in commands}
    assert ours == dict(zip(commands, theirs, strict=True))


@pytest.mark.parametrize(
    "command",
    [
        *(f"test -e {path}" for path in ("etc", "~", "/et*", "/$X", "/a;b", "'/a b'", "'/a\"", "'", "/dev/stdin")),
        *("test -e /etc && false", "test -e\n/etc", "test -w /etc", "test -e", "test", "[ -e /etc", "[", "! test -e /"),
    ],
)
def test_anything_else_is_left_to_the_shell(command):
    assert path_test(Launch(["/bin/sh", "-c", command], {})) is None


@pytest.mark.parametrize(
    "launch",
    [
        Launch(["/bin/zsh", "-c", "test -e /"], {}),
        Launch(["/bin/bash", "-c", "test -e /"], {"BASH_ENV": "/etc/functions"}),
        Launch(["/bin/bash", "-c", "test -e /"], {"BASH_FUNC_test%%": "() { false; }"}),
        Launch(["/bin/sh", "-c", "test -e /"], {}, identity=(1, 1, [])),
    ],
)
def test_so_is_a_question_that_the_surroundings_could_change(launch):
    assert path_test(launch) is None


def test_a_guard_sees_what_the_state_before_it_did(project, scratch):
    ran = project.apply(f"""
        first: {{cmd.run: [name: touch {scratch}/made, unless: test -e {scratch}/made]}}
        second: {{cmd.run: [name: 'false', unless: test -f {scratch}/made]}}
        third: {{cmd.run: [name: 'true', onlyif: test -d {scratch}/made, success_retcodes: [1]]}}
    """)
    assert ran.outcomes == {"first": "changed", "second": "ok", "third": "changed"}


@pytest.mark.parametrize("cwd", [None, "/usr/../etc"])
@pytest.mark.parametrize("command", ["env", "  ls -d '/etc' \"/nowhere\" '' a=b,c:%d\n", "/bin/cat /proc/self/cmdline"])
def test_a_program_with_plain_words_sees_what_the_shell_would_show_it(command, cwd):
    def seen(launch):
        done = Processes().run(launch)
        return done.retcode, sorted(done.stdout.splitlines()), done.stderr

    launch = Launch(["/bin/bash", "-c", command], {"PATH": "/usr/bin:/bin", "SHLVL": "1"}, cwd)
    assert without_shell(launch).argv[0] != "/bin/bash"
    assert seen(without_shell(launch)) == seen(launch)


@pytest.mark.parametrize(
    "command",
    [
        "echo a",
        "time ls",
        "kill 1",
        "[ -w / ]",
        "! ls",
        "A=b ls",
        "ls *",
        "ls ~",
        "ls\nls",
        "nonesuch",
        "./ls",
        "script",
        "",
    ],
)
def test_what_only_a_shell_can_run_gets_one(command, scratch):
    (scratch / "script").write_text("ls\n")
    (scratch / "script").chmod(0o755)
    shutil.copy("/bin/ls", scratch)
    launch = Launch(["/bin/sh", "-c", command], {"PATH": f"{scratch}:/usr/bin:/bin"}, str(scratch))
    assert without_shell(launch) is launch
