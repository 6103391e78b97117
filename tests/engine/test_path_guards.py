"""A guard that is answered without a shell must get the shell's answer."""

import itertools
import os
import shutil
import subprocess

import pytest

from thin_runtime.engine.path_tests import retcode_of
from thin_runtime.host.processes import Launch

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
    ours = {command: str(retcode_of(Launch([shell, "-c", command], {}))) for command in commands}
    assert ours == dict(zip(commands, theirs, strict=True))


@pytest.mark.parametrize(
    "command",
    [
        *(f"test -e {path}" for path in ("etc", "~", "/et*", "/$X", "/a;b", "'/a b'", "'/a\"", "'", "/dev/stdin")),
        *("test -e /etc && false", "test -e\n/etc", "test -w /etc", "test -e", "test", "[ -e /etc", "[", "! test -e /"),
    ],
)
def test_anything_else_is_left_to_the_shell(command):
    assert retcode_of(Launch(["/bin/sh", "-c", command], {})) is None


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
    assert retcode_of(launch) is None


def test_a_guard_sees_what_the_state_before_it_did(project, scratch):
    ran = project.apply(f"""
        first: {{cmd.run: [name: touch {scratch}/made, unless: test -e {scratch}/made]}}
        second: {{cmd.run: [name: 'false', unless: test -f {scratch}/made]}}
        third: {{cmd.run: [name: 'true', onlyif: test -d {scratch}/made, success_retcodes: [1]]}}
    """)
    assert ran.outcomes == {"first": "changed", "second": "ok", "third": "changed"}
