import asyncio
import hashlib
import os
import shutil
import subprocess
import sys

import pytest

from orchestrator.fileserver.shelf import Shelf
from orchestrator.fileserver.site import Site
from orchestrator.fileserver.spec import TreeSpec
from tests.support.web import Web
from thin_runtime.common.errors import HostError
from thin_runtime.host.sources.checks import hash_in

TOOL = b"payload\n"
SHA256, MD5 = hashlib.sha256(TOOL).hexdigest(), hashlib.md5(TOOL).hexdigest()


def test_downloads_are_verified_and_made_once(project, scratch, here):
    with Web() as web:
        web.pages.update({f"/{name}": TOOL for name in ("a", "b", "c", "e", "mirror")})
        web.pages["/SUMS"] = f"{'0' * 64}  other\n{SHA256} *./release/tool\n".encode()
        sls = here(f"""
            a: {{file.managed: [name: @/a, source: '{web.url}/a', source_hash: {SHA256.upper()}]}}
            b:
              file.managed: [name: @/b, source: '{web.url}/b', source_hash: '{web.url}/SUMS', source_hash_name: tool]
            c: {{file.managed: [name: @/c, source: '{web.url}/c', source_hash: md5={MD5}, check_cmd: grep payload]}}
            d: {{file.managed: [name: @/d, source: ['{web.url}/none': {SHA256}, '{web.url}/mirror': {MD5}]]}}
            e: {{file.managed: [name: @/e, source: '{web.url}/e', use_etag: true]}}
        """)
        assert set(project.apply(sls).outcomes.values()) == {"changed"}
        assert sorted(web.paths()) == ["/SUMS", "/a", "/b", "/c", "/e", "/mirror", "/none"]
        assert {path.read_bytes() for path in scratch.iterdir()} == {TOOL}
        assert set(project.apply().outcomes.values()) == {"ok"}
        assert "If-None-Match" in web.asked[-1][1] and web.paths() == ["/SUMS", "/e"]
        web.pages["/e"] = b"newer\n"
        assert project.apply().states["e"]["changes"]["diff"].endswith("-payload\n+newer\n")


def test_a_bad_download_leaves_the_old_file(project, scratch, here):
    project.write({"scratch/f": "old\n"})
    with Web() as web, Web() as elsewhere:
        web.pages["/tool"] = TOOL
        web.pages["/cut"] = lambda request: request.answer(200, b"half", {"Content-Length": 99})
        web.pages["/moved"] = lambda request: request.answer(302, b"", {"Location": f"{elsewhere.url}/gone"})
        with_login = web.url.replace("//", "//me:s3cr%40t@")
        cases = {
            f"'{web.url}/tool'": "cannot be verified",
            f"'{web.url}/tool', source_hash: sha1={'a' * 40}": "checksum of",
            f"'{web.url}/cut', skip_verify: true": "broke off after 4 of 99",
            f"'{with_login}/moved', skip_verify: true": "answered 404",
        }
        text = "".join(f"s{n}: {{file.managed: [name: @/f, source: {case}]}}\n" for n, case in enumerate(cases))
        for state, words in zip(project.apply(here(text)).states.values(), cases.values(), strict=True):
            assert state["result"] is False and words in state["comment"] and "s3cr" not in state["comment"]
        assert web.asked[-1][1]["Authorization"] == "Basic bWU6czNjckB0"
        assert "Authorization" not in elsewhere.asked[0][1]
    assert {path.name: path.read_text() for path in scratch.iterdir()} == {"f": "old\n"}


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_certificates_are_checked_and_proxies_used(project, scratch, here):
    pem = project.folder / "server.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    subprocess.run([*make.split(), "subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem], check=True)
    with Web(pem) as secure, Web() as proxy, Web() as plain:
        secure.pages["/tool"] = proxy.pages[f"{plain.url}/tool"] = TOOL
        project.env["http_proxy"] = proxy.url
        sls = here(f"""
            checked: {{file.managed: [name: @/a, source: '{secure.url}/tool', skip_verify: true]}}
            unchecked: {{file.managed: [name: @/b, source: '{secure.url}/tool', source_hash: {MD5}, verify_ssl: false]}}
            proxied: {{file.managed: [name: @/c, source: '{plain.url}/tool', skip_verify: true]}}
        """)
        ran = project.apply(sls)
        assert ran.outcomes == {"checked": "failed", "unchecked": "changed", "proxied": "changed"}
        assert "CERTIFICATE_VERIFY_FAILED" in ran.states["checked"]["comment"]
        project.env.update(SSL_CERT_FILE=str(pem), no_proxy="127.0.0.1")
        assert project.apply().outcomes == {"checked": "changed", "unchecked": "ok", "proxied": "failed"}


@pytest.mark.parametrize(
    ("listing", "found"),
    [
        (f"{'0' * 32}  tool.sig\n{MD5}  tool\n", MD5),
        (f"SHA256 (other) = {'0' * 64}\nSHA256 (tool) = {SHA256}\n", SHA256),
        (f"tool {MD5}\nother {'0' * 32}\n", MD5),
        (f"{SHA256}\n", SHA256),
        (f"{'0' * 32}  my-tool\n{'1' * 32}  other\n", None),
    ],
)
def test_files_of_hashes(listing, found):
    assert (hash_in(listing, ["", "tool"]) or [None, None])[1] == found


def test_content_arrives_whole_in_groups_and_streams(project, scratch, here):
    files = {f"n{n}": os.urandom(size) for n, size in enumerate([0, 1 << 20, (1 << 20) + 1, 11 << 20, *[900_000] * 24])}
    project.write({f"states/dir/{name}": data for name, data in files.items()})
    singles = "".join(f"@/{name}: {{file.managed: [source: 'salt://dir/{name}']}}\n" for name in files)
    assert project.apply(here(singles + "@/dir: {file.recurse: [source: 'salt://dir']}")).code == 0
    for folder in (scratch, scratch / "dir"):
        assert all((folder / name).read_bytes() == data for name, data in files.items())


def test_a_host_gets_only_what_its_arguments_name(project):
    project.write({f"{env}/{name}": name + env for env in ("base", "prod") for name in ("app/a", "app-keys/b", "c")})
    shelf = Shelf(Site(TreeSpec({env: (project.folder / env,) for env in ("base", "prod")})), str)
    shelf.allow({"pkgs": [{"x": "salt://app"}], "text": "see salt://c"})
    handlers = shelf.handlers()

    def ask(request, **body):
        return asyncio.run(handlers[request](**body))

    digest = ask("describe", address="salt://app/a", saltenv=None)[1]
    assert ask("read", digest=digest, offset=0) == b"app/abase"
    for address in ("app/../c", "app-keys/b", "c", "", "app/../../prod/c", "app/a?saltenv=prod"):
        with pytest.raises(HostError, match="not given to this host"):
            ask("describe", address=f"salt://{address}", saltenv=None)
    with pytest.raises(HostError, match="not given to this host"):
        ask("read_whole", digests=[hashlib.sha256(b"cbase").hexdigest()])


def test_signatures(project, host):
    fingerprint = host.sh("""
        mkdir -m 700 /opt/keys; cd /opt; echo payload > tool; echo forged > forged; sha256sum tool > SUMS
        gpg() { command gpg --homedir /opt/keys --batch -q "$@"; }
        gpg --passphrase '' --quick-gen-key signer ed25519 sign never
        gpg --detach-sign tool; gpg --clearsign SUMS; (sha256sum forged; cat SUMS.asc) > padded
        gpg --with-colons -k | awk -F: '/^fpr/ { print $10 }'
    """).strip()
    cases = {
        f"/opt/tool, signature: /opt/tool.sig, signed_by_all: [{fingerprint}]": "changed",
        "/opt/tool, source_hash: /opt/SUMS.asc, source_hash_sig: true": "changed",
        f"/opt/tool, signature: /opt/tool.sig, signed_by_any: [{'A' * 40}]": "failed",
        "/opt/forged, signature: /opt/tool.sig": "failed",
        "/opt/forged, source_hash: /opt/padded, source_hash_sig: true": "failed",
        "/opt/tool, source_hash: /opt/SUMS, source_hash_sig: true": "failed",
    }
    sls = "".join(
        f"/srv/{n}: {{file.managed: [gnupghome: /opt/keys, source: {case}]}}\n" for n, case in enumerate(cases)
    )
    assert list(project.apply(sls).outcomes.values()) == list(cases.values())
    assert host.sh("ls /srv").split() == ["0", "1"]


def test_an_address_in_plain_text_gives_the_host_nothing(project, scratch, here):
    project.write({"states/key": "private", "states/dir/a": "a", "states/dir/b": "b"})
    ran = project.apply(
        here("""
        text: {file.managed: [name: @/text, contents: 'salt://key']}
        made: {file.managed: [name: @/made, source: '__slot__:salt:file.join(salt://, key)']}
        """)
    )
    assert ran.outcomes == {"text": "changed", "made": "failed"}
    assert "not given to this host" in ran.states["made"]["comment"]
    assert project.call("cp.get_file", "salt://key", scratch / "called") == f"{scratch}/called"
    project.call("state.single", "file.recurse", f"name={scratch}/dir", "source=salt://dir", "exclude_pat=b")
    assert os.listdir(scratch / "dir") == ["a"]


_LOGGING_REQUESTS = """
import sys
from orchestrator.cli.main import run
from orchestrator.transport.session import Session
serve = Session._serve
Session._serve = lambda self, number, name, body: print("asked", name, file=sys.stderr, flush=True) or serve(
    self, number, name, body
)
run()
"""


def test_a_new_host_asks_once_and_a_converged_one_never(project, scratch, here):
    project.write({"pillar/top.sls": "base: {'*': [p]}", "pillar/p.sls": "{a: one, b: two}"})
    project.write({"states/t": "{{ name }}", "states/x/f": "x", "states/y/f": "y", "states/plain": "plain"})
    sls = """
        {% for n in range(30) %}
        @/t{{ n }}: {file.managed: [source: 'salt://t', template: jinja]}
        {% endfor %}
        @/a: {file.managed: [contents_pillar: a]}
        @/b: {file.managed: [contents_pillar: b]}
        @/c: {file.managed: [source: [salt://none, salt://plain]]}
        @/x: {file.recurse: [source: 'salt://x']}
        @/y: {file.recurse: [source: 'salt://y']}
    """
    project.write({"states/case.sls": here(sls)})
    command = [sys.executable, "-c", _LOGGING_REQUESTS, "apply", *project.hosts, "case"]
    for expected in (["asked read_whole"], []):
        ran = subprocess.run(command, cwd=project.folder, env=project.env, capture_output=True, text=True, check=True)
        assert [line for line in ran.stderr.splitlines() if line.startswith("asked")] == expected
    assert len(os.listdir(scratch)) == 35
