"""Each line of `command_lines.txt` gives what the real salt-ssh gave when record.py was run."""

import json
import re

import pytest

from tests.saltssh.estate import estate
from tests.saltssh.record import ANSWERS, command_lines
from tests.support import lab
from tests.support.command import ORCH

pytestmark = pytest.mark.lab
RECORDED = json.loads(ANSWERS.read_text())["answers"]

# Where only the words differ: orch's messages name the cause and the place. The shape and the exit code are compared.
OWN_WORDS = {
    "h1 no.such": "no.such",
    "h1 no.such --out=json": "no.such",
    "h1 test.echo --out=json": "text",
    "h1 file.read /nothing --out=json": "/nothing",
    "--roster-file troubled closed test.ping": "refused",
    "--roster-file troubled -L closed,h1 test.ping --out=json --static": "refused",
    "--roster-file troubled closed -r true --out=json": "refused",
    "--roster-file troubled closed state.apply": "refused",
    "h1 state.sls missing --out=json": "missing",
    "h1 state.show_sls missing": "missing",
    "h1 state.sls mixed test=True 'exclude=[{id: failing}]' --state-output=changes": "2 (unchanged=1, changed=1)",
}
# Where orch differs on purpose: why, its exit code, and a pattern for its whole output.
DELIBERATE = {
    "'nobody*' test.ping": ("a run on no host has failed", 64, ""),
    "h1 test.ping --out=quiet": ("Salt 3008 lost this outputter; earlier versions print nothing", 0, ""),
    "h1 pillar.item greeting nothing --out=json": (
        "orch masks only secrets",
        0,
        r'{\s*"h1": {\s*"greeting": "hello"\s*}\s*}\n',
    ),
    "h1 pillar.keys app --out=json": ("salt-ssh breaks on it", 0, r'.*\[\s*"port",\s*"names"\s*\].*'),
    "h1 cp.get_file_str salt://text": ("salt-ssh does not find a file that is there", 0, r"h1:\n    words\n"),
    "h1 state.apply broken": (
        "a tree that does not compile is shown as the `salt` command shows it",
        20,
        r"h1:\n    Data failed to compile:\n-+\n    FOLDER/states/broken.sls:1: .*nothing.*",
    ),
    "h1 state.highstate exclude=calm --state-output=terse": (
        "salt-ssh applies what it was told to exclude",
        0,
        r"h1:\n  Name: hello 80 [^\n]*\n\nSummary.*",
    ),
    "h1 state.sls_id changing mixed --state-output=terse": (
        "a state runs with its requisites, as under `salt`; salt-ssh does not find them",
        0,
        r"h1:\n  Name: quiet [^\n]*\n  Name: another name [^\n]*\n\nSummary.*",
    ),
}


@pytest.fixture(scope="module")
def orch(tmp_path_factory):
    if why := lab.why_unavailable():
        pytest.skip(why)
    with estate(tmp_path_factory.mktemp("estate"), [*ORCH, "salt-ssh"]) as made:
        yield made


def steady(text):
    """Without times, which vary, and the codes that end a colour, of which Salt prints some late."""
    text = text.replace("\x1b[0;0m", "")
    text = re.sub(r"'?\d\d:\d\d:\d\d\.\d{6}'?", "TIME", text)
    return re.sub(r"""(?i)((?:duration"?|run time):)\s+[\d.]+""", r"\1 0", text)


def comparable(text):
    """Salt's order of hosts and of keys in JSON is that of chance. The layout still counts."""
    text = steady(text)
    if text.startswith("{\n"):
        return json.loads(text), sorted(line.rstrip(",") for line in text.splitlines())
    return sorted(text.splitlines()) if re.match(r"h\d: ", text) else text.splitlines()


def shape(text):
    """Keys and types, without the values."""

    def of(value):
        if isinstance(value, dict):
            return {key: of(item) for key, item in value.items()}
        return [of(item) for item in value] if isinstance(value, list) else type(value)

    return of(json.loads(text)) if text.startswith("{") else re.findall(r"(?m)^ *(?:\w+:|-+)", text)


@pytest.mark.parametrize("line", command_lines())
def test_same_answer(orch, line):
    real, ran = RECORDED[line], orch.run(line)
    expected = "\n".join(real["stdout"])
    if line in DELIBERATE:
        why, code, pattern = DELIBERATE[line]
        assert ran.code == code and re.fullmatch(pattern, ran.stdout, re.DOTALL), why
        assert (ran.code, comparable(ran.stdout)) != (real["code"], comparable(expected))
    elif line in OWN_WORDS:
        assert (ran.code, shape(ran.stdout)) == (real["code"], shape(expected)), ran.stderr
        assert OWN_WORDS[line] in ran.stdout
    else:
        assert (ran.code, comparable(ran.stdout)) == (real["code"], comparable(expected)), ran.stderr
