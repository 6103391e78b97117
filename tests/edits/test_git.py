import base64
import shutil
import subprocess
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")

ORIGIN = """
    git config --global user.name t; git config --global user.email t@example.org
    git config --global protocol.file.allow always
    git init -q -b main origin; cd origin
    commit one; git tag -a v1 -m v1; commit two; git checkout -qb next; commit three; git checkout -q main
"""


@pytest.fixture
def sh(project, scratch):
    def run(script):
        script = "commit() { echo $1 > file; git add file; git commit -qm $1; }\n" + script
        done = subprocess.run(["sh", "-ec", script], cwd=scratch, env=project.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    run(ORIGIN)
    return run


@pytest.fixture
def state(scratch):
    def declare(id_, more="", function="latest", url=f"file://{scratch}/origin"):
        return f"{id_}: {{git.{function}: [name: '{url}', target: {scratch}/{id_}, {more}]}}\n"

    return declare


def test_clones_and_then_follows_the_remote(project, sh, state):
    (first,) = sh("git -C origin rev-parse --short v1^{commit}")
    sls = (
        state("head")
        + state("branch", "rev: next, branch: work")
        + state("tag", "rev: v1")
        + state("commit", f"rev: '{first}'")
        + state("shallow", "rev: main, depth: 1")
        + state("held", "update_head: false")
        + state("loose", "rev: main", "detached")
        + state("once", "branch: next", "cloned")
        + state("mirror", "mirror: true")
    )
    files = "cat head/file branch/file tag/file commit/file shallow/file held/file loose/file once/file"
    project.converge(sls)
    assert sh(files) == ["two", "three", "one", "one", "two", "two", "two", "three"]
    assert sh("git -C branch rev-parse --abbrev-ref HEAD @{u}") == ["work", "origin/next"]

    sh("cd origin; commit four; git tag v4; git checkout -q next; commit five; git checkout -q main")
    sh("git -C head tag mine")
    changes = project.converge(sls).states["head"]["changes"]
    assert sh(files) == ["four", "five", "one", "one", "four", "two", "four", "three"]
    assert (changes["new_tags"], changes["deleted_tags"]) == (["v4"], ["mine"])
    assert [changes["revision"]["new"]] == sh("git -C mirror rev-parse main")
    assert sh("git -C shallow rev-list --count HEAD") == ["1"]


def test_work_is_lost_only_when_that_is_allowed(project, scratch, sh, state):
    forces = {
        "edited": "force_reset: remote-changes",
        "diverged": "force_reset: true",
        "switched": "force_checkout: true",
        "occupied": "force_clone: true",
    }
    sh(f"""
        for name in edited diverged switched; do git clone -q file://{scratch}/origin $name; done; mkdir occupied
        for name in edited switched occupied; do echo mine > $name/file; done
        (cd diverged; commit mine); cd origin; commit new
    """)
    files = "cat edited/file diverged/file switched/file occupied/file"

    def sls(forced):
        branches = {id_: "branch: other, " if id_ == "switched" else "" for id_ in forces}
        return "".join(state(id_, branches[id_] + force * forced) for id_, force in forces.items())

    states = project.apply(sls(False)).states
    assert all(s["result"] is False and forces[id_].split(":")[0] in s["comment"] for id_, s in states.items()), states
    assert sh(files) == ["mine"] * 4
    project.converge(sls(True))
    assert sh(files) == ["new"] * 4


def test_rewritten_history_needs_force_fetch(project, scratch, sh, state):
    settings = f"a.b: {{git.config_set: [value: c, repo: {scratch}/clone]}}"
    project.converge(state("clone") + settings)
    sh("cd origin; git commit -q --amend -m other")
    assert "force_fetch" in project.apply(state("clone", "force_reset: true")).states["clone"]["comment"]
    assert project.apply(state("clone", "force_reset: true, force_fetch: true")).outcomes == {"clone": "changed"}
    assert sh("git -C clone log -1 --format=%s") == ["other"]


def test_submodules(project, scratch, sh, state):
    sh(f"git init -q -b main outer; cd outer; git submodule -q add {scratch}/origin inner; git commit -qm inner")
    sls = state("clone", "submodules: true", url=scratch / "outer")
    assert project.apply(sls).code == 0
    sh("git -C clone submodule -q deinit inner")
    project.converge(sls)
    assert sh("cat clone/inner/file") == ["two"]


def test_no_word_becomes_an_option(project, scratch, sh, state):
    option = f"--upload-pack=touch {scratch}/ran"
    sls = state("url", url=option) + "".join(state(key, f"{key}: '{option}'") for key in ("rev", "branch", "remote"))
    states = project.apply(sls).states
    assert all(s["result"] is False and "is not a valid" in s["comment"] for s in states.values())
    assert [path.name for path in scratch.iterdir()] == ["origin"]


def test_a_login_is_used_but_never_stored_shown_or_asked_for(project, scratch, sh, state):
    class Guarded(SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.headers.get("Authorization") == "Basic " + base64.b64encode(b"ann:s3 cr@t").decode():
                return super().do_GET()
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            return self.end_headers()

    sh("git -C origin update-server-info; git config --global credential.helper store")
    project.env["no_proxy"] = "127.0.0.1"
    with HTTPServer(("127.0.0.1", 0), partial(Guarded, directory=scratch / "origin/.git")) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        place = f"127.0.0.1:{server.server_port}/"
        ran = project.apply(
            state("right", url=f"http://ann:s3%20cr%40t@{place}") + state("none", url=f"http://{place}")
        )
        server.shutdown()
    assert ran.outcomes == {"right": "changed", "none": "failed"}
    assert "s3%20" not in ran.stdout + (scratch / "right/.git/config").read_text()
    assert not (project.home / ".git-credentials").exists()


def test_over_ssh_as_a_user_with_a_key_from_the_tree(project, host):
    key = host.sh(f"""
        commit() {{ echo $1 > file; git add file; git commit -qm $1; }}
        useradd -m ann; cd /srv; {ORIGIN}
        chown ann /srv; mkdir -p ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f ~/key; cp ~/key.pub ~/.ssh/authorized_keys
        cat ~/key
    """)
    project.write({"states/key": key.strip() + "\n"})
    where = f"name: 'root@{host.address}:/srv/origin', user: ann"
    ran = project.apply(f"""
        no-key: {{git.latest: [{where}, target: /srv/no-key]}}
        key: {{git.latest: [{where}, target: /srv/key, identity: 'salt://key']}}
    """)
    assert ran.outcomes == {"no-key": "failed", "key": "changed"}, ran.states
    assert host.sh("stat -c %U /srv/key/file; find /tmp /var/tmp /dev/shm /run -name identity").split() == ["ann"]


def test_settings_and_functions(project, scratch, sh):
    origin = scratch / "origin"
    project.converge(f"""
        a.one: {{git.config_set: [value: -1, global: true]}}
        a.many: {{git.config_set: [multivar: [x, z], repo: {origin}]}}
        core.file.*: {{git.config_unset: [repo: {origin}]}}
        {scratch}/bare: {{git.present: [shared: 0660]}}
    """)
    assert sh("cd origin; git config --get-regexp '^a\\.|filemode'") == ["a.one", "-1", "a.many", "x", "a.many", "z"]
    clone = scratch / "clone"
    calls = project.apply(f"""
        calls:
          module.run:
            - git.clone: [{clone}, {origin}]
            - git.tag: [{origin}, v2, message: second]
            - git.fetch: [{clone}]
            - git.checkout: [{clone}, next]
            - file.write: [{clone}/file, changed]
            - git.status: [{clone}]
            - git.commit: [{clone}, changed, opts: -a]
            - git.remote_set: [{clone}, {scratch}/bare, remote: spare]
            - git.push: [{clone}, spare, next]
            - git.remote_refs: [{scratch}/bare, heads: true]
            - git.revision: [{clone}]
            - git.list_branches: [{clone}]
            - git.config_get: [a.one]
    """).states["calls"]
    assert calls["result"], calls["comment"]
    returned = calls["changes"]
    assert (returned["git.fetch"], returned["git.status"]) == ({"new tags": ["v2"]}, {"modified": ["file"]})
    assert returned["git.remote_refs"] == {"refs/heads/next": returned["git.revision"]}
    assert (returned["git.list_branches"], returned["git.config_get"]) == (["main", "next"], "-1")
