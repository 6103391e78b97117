import base64
import json
import random
import shutil
import subprocess
import tempfile
from functools import reduce
from textwrap import indent

import pyrage
import pytest

from orchestrator.pillar.external import _with_name
from orchestrator.pillar.layers import STRATEGIES, Merger
from thin_runtime.common.merging import copied, merge


@pytest.fixture
def show(project):
    project.write({"states/top.sls": "", "pillar/top.sls": "base: {'*': [main]}", "pillar/main.sls": "a: {file: 1}"})
    return lambda *words: project.on_hosts("show", "pillar", *words).host


def option(name, value):
    return "--option", f"{name}={json.dumps(value)}"


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_merging_all_at_once_equals_merging_one_by_one(strategy):
    chance = random.Random(2)

    def mapping(depth):
        values = [lambda: chance.sample(range(4), 2), lambda: None, *[lambda: mapping(depth - 1)] * depth * 2]
        return {key: chance.choice(values)() for key in chance.sample("abc", chance.randrange(4))}

    for lists in [False, True] * 100:
        layers = [mapping(2) for _ in range(4)]
        before = copied(layers)
        merger = Merger.of({"pillar_source_merging_strategy": strategy, "pillar_merge_lists": lists})
        assert repr(merger.all(layers)) == repr(reduce(lambda a, b: merge(a, b, strategy, lists), layers))
        assert layers == before


def test_includes_order_and_overrides(show, project):
    project.write(
        {
            "pillar/top.sls": """
                base:
                  'I@stage:live': [order: 1, last]
                  '*': [app, 'hosts.*', absent, ignore_missing: true]
            """,
            "pillar/app/init.sls": """
                include:
                  - .user: {key: 'users:first', defaults: {who: ann}}
                  - .user: {key: 'users:second', defaults: {who: bob}}
                  - app
                list: [1]
                seen: {{ pillar.stage }}
            """,
            "pillar/app/user.sls": "name: {{ who }}",
            "pillar/last.sls": "{list: [2], stage: file}",
        }
    )
    users = {"first": {"name": "ann"}, "second": {"name": "bob"}}
    assert show("--set", "stage=live")["return"] == {"users": users, "list": [2], "seen": "live", "stage": "live"}
    assert show("--set", "stage=live", *option("pillar_merge_lists", True))["return"]["list"] == [1, 2]


def test_environments(show, project):
    project.write({"dev/top.sls": "dev: {'*': [main]}", "dev/main.sls": "a: {dev: 1}", "bare/main.sls": "a: 1"})
    roots = "--pillar", "pillar", "--pillar", "dev=dev"
    assert show(*roots)["return"] == {"a": {"file": 1, "dev": 1}}
    assert show(*roots, *option("pillarenv", "dev"))["return"] == {"a": {"dev": 1}}
    assert "no pillar environment `deb`" in show(*roots, *option("pillarenv", "deb"))["error"]
    assert "there is no top.sls in bare" in show("--pillar", "bare")["error"]


def test_all_mistakes_are_reported_and_none_quotes_a_secret(show, project):
    project.write(
        {
            "pillar/main.sls": "password: hunter2\ninclude:\n- yaml\n- list\n- lits\n- list: {kye: a}\n- deep",
            "pillar/yaml.sls": "token: hunter2: x",
            "pillar/list.sls": "[item]",
            "pillar/deep.sls": "include: 3",
        }
    )
    host = show()
    assert host["status"] == "invalid"
    for words in ["yaml.sls:1: ", "must hold a mapping", "main.sls:5: there is no", "not `kye`", "deep.sls:1: "]:
        assert words in host["error"]
    assert "hunter2" not in host["error"]


def test_commands_give_pillar_and_a_name_is_never_code(show, project):
    name = "a'b\"$(echo code) *"
    script = _with_name("""echo %s "x %s" 'y %s'""")
    printed = subprocess.run(["sh", "-c", script], env={"ORCH_HOST": name}, capture_output=True, text=True).stdout
    assert printed == f"{name} x {name} y {name}\n"
    commands = [{"cmd_yaml": "echo 'a: {yaml: %s}'"}, {"cmd_json": """echo '{"a": {"file": 2}}'"""}]
    assert show(*option("ext_pillar", commands))["return"] == {"a": {"file": 2, "yaml": "local"}}
    assert show(*option("ext_pillar", commands), *option("ext_pillar_first", True))["return"]["a"]["file"] == 1


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ({"cmd_yaml": "echo sealed >&2; exit 2"}, "exit code 2: sealed"),
        ({"cmd_yaml": "sleep 100 & sleep 100"}, "did not end within 1 s"),
        ({"cmd_json": "echo '[1]'"}, "must print a mapping"),
        ({"cmd_yaml": "cat /dev/zero"}, "more than 128 MB"),
        ({"vault": "path=x"}, "`vault`"),
    ],
)
def test_a_source_that_fails_stops_the_host(show, source, words):
    host = show(*option("ext_pillar", [source]), *option("ext_pillar_timeout", 1 if "1 s" in words else 60))
    assert host["status"] == "invalid"
    assert words in host["error"]


def check_secrets(show, project, kind, encrypt, key, wrong_key):
    block = indent(encrypt(b"tr0ub4dor\n"), "    ")
    project.write({"pillar/main.sls": f"#!yaml|{kind}\ndb:\n  word: |\n{block}\n  plain: |\n    text\n"})
    assert show(*key, "--show-secrets")["return"] == {"db": {"word": "tr0ub4dor", "plain": "text\n"}}
    assert "tr0ub4dor" not in json.dumps(show(*key))
    assert f"{kind} cannot decrypt `db:word`" in show(*wrong_key)["error"]
    assert not [path for path in project.folder.rglob("*") if path.is_file() and b"tr0ub4dor" in path.read_bytes()]
    project.write({"pillar/main.sls": f"#!{kind}|yaml\n{encrypt(b'word: tr0ub4dor')}"})
    assert set(show(*key)["return"]["word"]) == {"*"}
    project.write({"pillar/main.sls": f"word: |\n{block}"})
    assert show(*key, *option("decrypt_pillar", [{"word": kind}]), "--show-secrets")["return"] == {"word": "tr0ub4dor"}


def test_age(show, project):
    identity = pyrage.x25519.Identity.generate()
    project.write({"key": f"# a comment\n{identity}\n", "wrong": str(pyrage.x25519.Identity.generate())})

    def encrypt(data):
        body = base64.encodebytes(pyrage.encrypt(data, [identity.to_public()])).decode()
        return f"-----BEGIN AGE ENCRYPTED FILE-----\n{body}-----END AGE ENCRYPTED FILE-----"

    check_secrets(show, project, "age", encrypt, option("age_identity", "key"), option("age_identity", "wrong"))


@pytest.mark.skipif(not shutil.which("gpg-agent"), reason="needs gpg and gpg-agent")
def test_gpg(show, project):
    with tempfile.TemporaryDirectory() as keys:  # short, for the agent's socket

        def gpg(*words, data=None):
            command = ["gpg", "--homedir", keys, "--batch", *words]
            return subprocess.run(command, input=data, capture_output=True, check=True).stdout.decode()

        def encrypt(data):
            return gpg("--armor", "--encrypt", "--recipient", "pillar", data=data)

        try:
            gpg("--passphrase", "", "--quick-generate-key", "pillar", "future-default")
            check_secrets(show, project, "gpg", encrypt, option("gpg_keydir", keys), option("gpg_keydir", "nowhere"))
        finally:
            subprocess.run(["gpgconf", "--homedir", keys, "--kill", "gpg-agent"], check=True)
