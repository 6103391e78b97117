"""What is masked, and what is not."""

import base64
import json
import random
import shlex
from urllib.parse import quote, quote_plus

import pytest

from orchestrator.errors import Problem, excerpt
from orchestrator.events import HostOutcome, Output, Returned
from orchestrator.report.redaction import HIDDEN_DIFF, MASK, Secrets
from tests.support.runs import state

SECRET = "sw0rd'fi\"sh/é &+4711"
KEY = "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0B\nAQEFAASCBKcwggSjAgEAAoIB\n-----END PRIVATE KEY-----\n"


def knowing(**pillar):
    secrets = Secrets(show=False)
    secrets.add_named(pillar)
    return secrets


def shown(secrets, value):
    return secrets.outcome(HostOutcome("h", "ok", returned=Returned(value))).returned.value


def test_which_keys_look_secret():
    secret = "password db_password rootPassword PGPASSWORD passwd pass api_key apiKey apikey SECRET_KEY_BASE token "
    secret += "secret_id private-key password_hash bindpw credentials aws_secret_access_key"
    plain = "key name passenger bypass password_file PasswordAuthentication token_ttl public_key contents_pillar "
    plain += "keyboard proxy_pass aws_access_key_id /etc/passwd key_url tokenizer"
    masked = [key for key in f"{secret} {plain}".split() if knowing(**{key: "abcdefgh"}).text("abcdefgh") == MASK]
    assert masked == secret.split()


def test_values_are_found_at_any_depth_and_small_ones_only_whole():
    pillar = {"secrets": {"db": [{"user": "postgres", "word": "abc"}]}, "pin_password": 7, "url": "x://me:letmein@db/"}
    secrets = knowing(**pillar, retries=7, use_token=True, ssl_key="/etc/ssl/site.key")
    assert shown(secrets, {**pillar, "retries": 7, "text": "abcdef abc /etc/ssl/site.key"}) == {
        "secrets": {"db": [{"user": "postgres", "word": MASK}]},
        "pin_password": MASK,
        "url": f"x://me:{MASK}@db/",
        "retries": 7,
        "text": "abcdef abc /etc/ssl/site.key",
    }


@pytest.mark.parametrize("others", [0, 500])
def test_encodings_keys_and_overlaps(others):
    secrets = knowing(password=SECRET, tls=KEY, tokens=["abcdefgh", "efghijkl", *(f"other-{n}" for n in range(others))])
    data = SECRET.encode()
    forms = [json.dumps(SECRET)[1:-1], repr(SECRET)[1:-1], quote(SECRET), quote_plus(SECRET), data.hex()]
    forms += [shlex.quote(SECRET)[1:-1], base64.b64encode(data).decode(), KEY.split("\n")[2], "abcdefghijkl"]
    assert [secrets.text(f"<{form}>") for form in forms] == [f"<{MASK}>"] * len(forms)
    assert all(MASK in secrets.text(base64.b64encode(user + data).decode()) for user in (b"a:", b"ab:", b"abc:"))
    assert list(shown(secrets, {SECRET: 1, "abcdefgh": data}).items()) == [(MASK, 1), (f"{MASK} (2)", MASK.encode())]


def test_a_stream_is_masked_wherever_it_is_cut():
    pick = random.Random(2)
    for line in (f"a {SECRET} b\n{KEY}end {SECRET}", f"{'x' * 999}{SECRET}" * 200):
        data = line.encode()
        for _ in range(10):
            secrets, cuts = knowing(password=SECRET, private_key=KEY), sorted(pick.sample(range(len(data)), 20))
            pieces = [Output("h", "stdout", data[a:b]) for a, b in zip([0, *cuts], [*cuts, len(data)], strict=True)]
            text = b"".join(piece.data for piece in [*map(secrets.output, pieces), *secrets.rest()]).decode()
            assert "sw0" not in text and "711" not in text and "AQEF" not in text and text.endswith(MASK)
            assert text.count("x") == line.count("x")


def test_diffs_and_old_values_go_with_the_secret():
    def changes(given, **arguments):
        return knowing(password="swordfish", token="abc").state(state("f", changes=given), arguments).changes

    plain = {"diff": "@@\n-abc def\n+b\n"}
    assert changes(plain) == plain
    assert (
        changes({"diff": "@@\n-former\n+swordfish\n"})
        == changes({"diff": "@@\n-k=old\n+k=abc\n"})
        == {"diff": HIDDEN_DIFF}
    )
    assert changes(plain, contents_pillar="motd") == changes(plain, contents="b\nswordfish") == {"diff": HIDDEN_DIFF}
    assert changes({"k": {"before": "former", "after": "swordfish"}}) == {"k": {"before": MASK, "after": MASK}}


@pytest.mark.parametrize(
    "lines",
    [
        "password: hunter22\nport: [80",
        "db: {password: 'hunter22', port: [80",
        "port: [80\npassword hunter22",
        'port: [80\npassword: "hunter22 and more',
        "{% set token = 'hunter22' %}\nport: [80",
        "port: [80\nword: {{ salt['pillar.get']('db:password', 'hunter22') }}",
        "secrets:\n  a: 1\n  b: 2\n  c: 3\n  d: 4\n  e: hunter22\nport: [80",
        "private_key: |\n  one\n  two\n  three\n  four\n  x: hunter22\nport: [80",
        "port: [80\npassword: hunt",
    ],
)
def test_an_excerpt_of_a_file_that_did_not_parse(lines, tmp_path):
    (tmp_path / "db.sls").write_text(lines)
    last = lines.count("\n") + 1
    error = str(Problem("did not parse", str(tmp_path / "db.sls"), last, excerpt(lines, last)))
    masked = knowing().outcome(HostOutcome("h", "invalid", error)).error
    assert "hunt" in error and "hunt" not in masked.replace(str(tmp_path), "") and "port: [80" in masked


def test_nothing_is_copied_without_secrets_or_masked_on_request():
    plain = state("a", changes={"diff": "@@\n+swordfish\n"})
    showing = Secrets(show=True)
    showing.add_named({"password": "swordfish"})
    assert knowing(name="swordfish").state(plain, {}) is showing.state(plain, {"no_log": True}) is plain


def test_the_host_gets_the_secret_and_no_report_does(project, scratch):
    states = f"""
        {scratch}/conf:
          file.managed: [contents: "password = {{{{ pillar.db.password }}}}"]
        login {{{{ pillar.db.password }}}}:
          cmd.run: [name: "printf 'no %s' {{{{ pillar.db.password }}}}; false"]
        quiet:
          cmd.run: [name: echo unlisted, no_log: true]
    """
    pillar = {"pillar/top.sls": "base: {'*': [db]}", "pillar/db.sls": "db: {password: swordfish}"}
    project.write({**pillar, "scratch/conf": "password = former\n"})
    files = [word for kind in ("html", "junit", "report") for word in (f"--{kind}", f"out/{kind}")]
    applied = project.apply(states, "--stream", *files)
    assert list(applied.outcomes.values()) == ["changed", "failed", "changed"] and f"no {MASK}" in applied.stderr
    assert (scratch / "conf").read_text() == "password = swordfish\n"
    runs = [
        applied,
        project.orch("runs", "show"),
        *(project.on_hosts("show", what, "case") for what in ("high", "low")),
    ]
    texts = [run.stdout + run.stderr for run in runs] + [path.read_text() for path in project.folder.glob("out/*")]
    assert all(MASK in text and "swordfish" not in text and "former" not in text for text in texts)
    assert "unlisted" not in texts[0]
    assert project.on_hosts("show", "pillar").host["return"] == {"db": {"password": MASK}}
    assert project.call("pillar.get", "db:password", "--show-secrets") == "swordfish"
    project.write({"pillar/db.sls": "db:\n  password: *swordfish\n"})
    error = project.apply().host["error"]
    assert "db.sls:2" in error and "swordfish" not in error
