import json
import os
import sys
from hashlib import md5, sha256

import pytest

from tests.support.bundles import commit, publish, sh, wheel
from tests.support.web import Web
from thin_runtime.common.site import is_provided


def test_sources_are_served_without_their_server(bundles, project, scratch, web):
    big = os.urandom(3 << 20)
    script = f"#!/bin/sh\necho ran > {scratch}/ran\n".encode()
    web.pages = {"/big?token=hush-hush": big, "/second": b"second", "/script": script, "/text": b"{{ 1 + 1 }}"}
    web.pages["/SUMS"] = f"{md5(b'second').hexdigest()}  second\n{'0' * 32}  other\n".encode()
    with Web() as inside:
        inside.pages["/own"] = b"own"
        sls = f"""
            {scratch}/big:
              file.managed: [source: '{web.url}/big?token=hush-hush', source_hash: {sha256(big).hexdigest()}]
            {scratch}/second:
              file.managed: [source: [salt://none, {web.url}/none, {web.url}/second], source_hash: {web.url}/SUMS]
            {scratch}/text: {{file.managed: [source: {web.url}/text, skip_verify: true, template: jinja]}}
            {scratch}/own: {{file.managed: [source: {inside.url}/own, skip_verify: true]}}
            {web.url}/script: cmd.script
            other: {{cmd.run: [name: 'true || curl {web.url}/x']}}
        """
        project.write({"states/case.sls": sls})
        said = bundles.create("--site-provides", f"{inside.url}/*").stderr
        assert "cmd.run `other` in case: its command runs `curl`" in said and inside.paths() == []
        assert b"hush-hush" not in (project.folder / "site.orch").read_bytes()
        web.paths()
        assert set(bundles.apply().outcomes.values()) == {"changed"}
    assert web.paths() == []
    texts = {name: (scratch / name).read_bytes() for name in os.listdir(scratch)}
    assert texts == {"big": big, "second": b"second", "text": b"2", "own": b"own", "ran": b"ran\n"}


def test_what_is_known_to_be_missing_fails_the_bundle(bundles, project, scratch, web):
    web.pages = {"/wrong.tar": b"wrong"}
    sls = f"""
        gone: {{file.managed: [name: {scratch}/a, source: {web.url}/gone, skip_verify: true]}}
        wrong: {{archive.extracted: [name: {scratch}/b, source: {web.url}/wrong.tar, source_hash: {"a" * 64}]}}
        {web.url}/repo: {{git.latest: [target: {scratch}/c]}}
        fine: test.nop
    """
    project.write({"states/case.sls": sls})
    said = bundles.create(code=64).stderr
    assert all(words in said for words in ("`gone` in case", "404", "checksum of", "git.latest"))
    assert list(project.folder.glob("site.orch*")) == []
    bundles.create("--allow-missing")
    assert len(bundles.inspect("site.orch")["unresolved"]) == 4
    web.paths()
    failed = [state["comment"] for state in bundles.apply().states.values() if not state["result"]]
    assert len(failed) == 3 and all("is not in the bundle" in each for each in failed) and web.paths() == []
    project.write({"states/case.sls": "a: {{ typo }}"})
    assert "case.sls:1" in bundles.create(code=1).stderr


def test_a_host_gets_only_what_its_states_name(bundles, project, scratch, web):
    web.pages = {"/a": b"for a", "/b": b"for b"}
    hosts = {name: {"via": "local", "state_dir": str(project.folder / name)} for name in "ab"}
    project.hosts = ["-i", "hosts.yml"]
    grab = f"def run():\n    return __salt__['cp.get_url']('{web.url}/a', None)\n"
    sls = f"""
        {scratch}/{{{{ grains.id }}}}: {{file.managed: [source: '{web.url}/{{{{ grains.id }}}}', skip_verify: true]}}
        grab: {{module.run: [grab.run: []]}}
    """
    project.write({"hosts.yml": json.dumps({"hosts": hosts}), "states/case.sls": sls, "states/_modules/grab.py": grab})
    bundles.create()
    grabbed = {name: host["states"][1] for name, host in bundles.apply("--workers", "2").hosts.items()}
    assert "for a" in str(grabbed["a"]) and "for a" not in str(grabbed["b"])
    receipt = json.loads((project.folder / "site.receipt.json").read_text())["hosts"]
    assert [host["grains"]["id"] for host in receipt.values()] == ["a", "b"]
    assert sorted(host["database"] is None for host in receipt.values()) == [False, True]
    bundles.create("--receipt", "site.receipt.json")


def test_git_with_submodules(bundles, project, scratch, web):
    library = commit(project.folder / "lib", "echo library > file")
    modules = """printf '[submodule "lib"]\\npath = lib\\nurl = ../lib\\n' > .gitmodules"""
    first = commit(project.folder / "app", f"echo 1 > file; {modules}; git clone -q ../lib lib")
    second = commit(project.folder / "app", "git tag v1; git branch a-branch; echo 2 > file")
    for name in ("lib", "app"):
        publish(web, f"/{name}", project.folder / name / ".git")
    sls = f"""
        latest: {{git.latest: [name: {web.url}/app, target: {scratch}/latest, submodules: true]}}
        shallow: {{git.latest: [name: {web.url}/app, target: {scratch}/shallow, rev: main, depth: 1]}}
        tagged: {{git.detached: [name: {web.url}/app, target: {scratch}/tagged, rev: v1]}}
    """
    project.write({"states/case.sls": sls})
    bundles.create()
    bundles.create(output="again.orch")
    assert bundles.inspect("site.orch")["contents"] == bundles.inspect("again.orch")["contents"]
    web.paths()
    assert set(bundles.apply("--test").outcomes.values()) == {"would change"}
    assert set(bundles.apply().outcomes.values()) == {"changed"}
    assert set(bundles.apply().outcomes.values()) == {"ok"}
    heads = [sh("git rev-parse HEAD", scratch / name).strip() for name in ("latest", "latest/lib", "shallow", "tagged")]
    assert heads == [second, library, second, first] and web.paths() == []
    said = sh(
        "git remote get-url origin; git branch --show-current; git -C lib remote get-url origin", scratch / "latest"
    )
    assert said.split() == [f"{web.url}/app", "main", f"{web.url}/lib"]

    third = commit(project.folder / "app", "echo 3 > file")
    publish(web, "/app", project.folder / "app/.git")
    bundles.create("--since", "site.orch", output="next.orch")
    assert bundles.apply(file="next.orch").outcomes == {"latest": "changed", "shallow": "changed", "tagged": "ok"}
    assert sh("git rev-parse HEAD", scratch / "latest").strip() == third


def test_wheels_follow_the_hosts_python(bundles, project, scratch, web):
    folder = project.folder / "wheels"
    wheel(folder, "orch_test_app", "orch_test_core", 'orch_test_old; python_version < "3.9"')
    for name in ("core", "old", "listed", "direct"):
        wheel(folder, f"orch_test_{name}")
    publish(web, "/w", folder)
    page = "".join(f'<a href="/w/{name}">x</a>' for name in os.listdir(folder)).encode()
    web.pages["/links"] = lambda request: request.answer(200, page, {"Content-Type": "text/html"})
    common = f"bin_env: {sys.executable}, target: {scratch}/lib, no_index: true, find_links: {web.url}/links"
    sls = f"""
        orch-test-app: {{pip.installed: [{common}]}}
        {scratch}/needs.txt: {{file.managed: [contents: orch-test-listed==1.0]}}
        listed: {{pip.installed: [{common}, requirements: {scratch}/needs.txt]}}
        {web.url}/w/orch_test_direct-1.0-py3-none-any.whl: {{pip.installed: [{common}]}}
    """
    project.write({"states/case.sls": sls})
    bundles.create("--platform", "ubuntu-20.04")
    project.orch("bundle", "inspect", "site.orch", "--sbom", "sbom.json")
    listed = json.loads((project.folder / "sbom.json").read_text())
    assert listed["bomFormat"] == "CycloneDX"
    assert [each["purl"] for each in listed["components"]] == [
        f"pkg:pypi/orch-test-{name}@1.0" for name in ("app", "core", "direct", "listed", "old")
    ]
    web.paths()
    assert set(bundles.apply().outcomes.values()) == {"changed"} and web.paths() == []
    assert len(list(scratch.glob("lib/*.py"))) == 4


def test_fetch_on_controller_downloads_once_and_checks(project, scratch, web):
    web.pages = {"/file": b"content", "/wrong": b"wrong"}
    hosts = {name: {"via": "local", "state_dir": str(project.folder / name)} for name in "abc"}
    project.hosts = ["-i", "hosts.yml"]
    project.write({"hosts.yml": json.dumps({"hosts": hosts})})
    digest = sha256(b"content").hexdigest()
    sls = f"""
        {scratch}/{{{{ grains.id }}}}: {{file.managed: [source: {web.url}/file, source_hash: {digest}]}}
        {scratch}/wrong: {{file.managed: [source: {web.url}/wrong, source_hash: {digest}]}}
    """
    ran = project.apply(sls, "--fetch-on", "controller", "--workers", "2")
    assert [[state["result"] for state in host["states"]] for host in ran.hosts.values()] == [[True, False]] * 3
    assert sorted(web.paths()) == ["/file", "/wrong"] and sorted(os.listdir(scratch)) == ["a", "b", "c"]


@pytest.mark.parametrize(
    "pattern, address, matches",
    [
        ("*.site.example", "https://user:pw@git.site.example:8443/a", True),
        ("*.site.example", "git@git.site.example:team/a.git", True),
        ("https://repo.example/debian/*", "https://repo.example/debian", True),
        ("repo.example", "https://repo.example@outside.example/", False),
        ("*.site.example", "https://outside.example/x.site.example", False),
        ("repo.example/files/", "http://repo.example/files/a/b", True),
        ("pkg:corp-*", "pkg:corp-agent", True),
        ("pkg:corp-*", "pip:corp-agent", False),
    ],
)
def test_patterns(pattern, address, matches):
    assert is_provided([pattern], address) is matches
