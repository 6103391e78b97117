import shutil
import subprocess
import sys

import pytest

from tests.support.command import ROOT


def test_options_stand_anywhere_but_end_at_the_command_of_run(project):
    assert project.orch("--out", "json", "call", "test.echo", *project.hosts, "007").host["return"] == "007"
    assert project.on_hosts("run", "printf", "%s,", "-u", "a b").host["stdout"] == "-u,a b,"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["aply"], "did you mean `apply`?"),
        (["apply", "--local", "--tset"], "did you mean `--test`?"),
        (["apply", "--local", "test=True"], "a dry run is --test"),
        (["apply", "--local", "--pillar", "nowhere"], "no folder nowhere"),
        (["apply", "--local", "--batch", "0"], "cannot be empty"),
        (["apply", "--local", "--option", "nodegroups=3"], "`nodegroups` must be a mapping"),
        (["apply", "--local", "--option", "ext_pilar=[]"], "did you mean `ext_pillar`?"),
        (["apply"], "either -i or --local"),
        (["run", "-i", "nowhere", "true"], "no inventory nowhere"),
        (["hold", "--local"], "either a reason"),
    ],
)
def test_bad_command_lines_exit_64(project, words, said):
    project.write({"states/top.sls": ""})
    ran = project.orch(*words)
    assert (ran.code, ran.stdout) == (64, "") and said in ran.stderr


def test_orch_yml_gives_defaults(project):
    config = """
        inventory: hosts
        user: fallback
        out: json
        set: {a: {b: '1'}, c: 2}
        detailed_exit_codes: true
        keep-output: false
        show: {target: 'h*'}
    """
    project.write({"orch.yml": config, "hosts": "h1\nown@h2\nother"})

    def users(*words):
        return {name: host["return"]["user"] for name, host in project.orch("show", "hosts", *words).hosts.items()}

    assert users() == {"h1": "fallback", "h2": "own"}
    assert users("-u", "typed", "-t", "h2") == {"h2": "typed"}
    assert project.orch("call", *project.hosts, "pillar.items", "--set", "c=3").host["return"] == {
        "a": {"b": "1"},
        "c": 3,
    }
    assert project.orch("show", "hosts", "--no-config").code == 64


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("\nbatsh: 2", "orch.yml:2: there is no option `batsh`; did you mean `batch`?"),
        ("batch: x", "orch.yml:1: `batch`"),
    ],
)
def test_mistakes_in_orch_yml_name_their_line(project, text, said):
    project.write({"orch.yml": text})
    ran = project.orch("run", "--local", "true")
    assert ran.code == 64 and said in ran.stderr


def test_help_imports_no_library():
    code = "import sys; from orchestrator.cli.main import main; main(['--help']); print(sorted(sys.modules))"
    said = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert "orch run -i hosts uptime" in said
    assert not any(f"'{name}'" in said for name in ("asyncio", "asyncssh", "jinja2", "rich", "yaml"))


BASH_COMPLETES = 'COMP_WORDS=(orch apply --det); COMP_CWORD=2; _orch; echo "${COMPREPLY[@]}"'


@pytest.mark.parametrize(
    ("shell", "script", "expected"),
    [
        ("bash", f"source completion; {BASH_COMPLETES}", "--detailed-exit-codes"),
        ("fish", "source completion; complete -C 'orch apply --det'", "--detailed-exit-codes"),
        ("zsh", "autoload -U compinit; compinit -uD; source ./completion; echo $_comps[orch]", "_orch"),
    ],
)
def test_completion(project, shell, script, expected):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    project.write({"completion": project.orch("completion", shell).stdout.encode()})
    done = subprocess.run([shell, "-c", script], cwd=project.folder, env=project.env, capture_output=True, text=True)
    assert expected in done.stdout and not done.stderr


def test_the_summary_gives_a_tools_last_words(project):
    project.write({"states/a.sls": 'a: {test.fail_without_changes: [comment: "tool failed:\\nnoise\\nE: the cause"]}'})
    assert "tool failed: ... E: the cause" in project.orch("apply", *project.hosts, "a").stdout
