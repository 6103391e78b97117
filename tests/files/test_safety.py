import errno
import os
import signal

import pytest

from tests.support import lab
from thin_runtime.host.files import FileWriter

# Owner rw, user 1001 r, group none, mask r, others none.
ACL = "0200000001000600ffffffff02000400e903000004000000ffffffff10000400ffffffff20000000ffffffff"


def test_links_that_a_user_planted_redirect_nothing(project, host):
    host.sh("""
        mkdir -p /etc/victim/sub; echo precious | tee /etc/victim/file > /etc/victim/sub/file
        chmod 600 /etc/victim/file
        runuser -u ops -- sh -c 'cd; mkdir own tree; ln -s own mine; ln -s /etc/victim/file file; ln -s /etc/victim dir
            ln -s /etc/victim/new dangling; ln -s file twice
            ln -s /etc/victim tree/dir; ln -s /etc/victim/file tree/file'
    """)
    project.write({"states/site/file": "x"})
    snapshot = "cd /etc/victim; find . -printf '%p %m %u %T@ %n\n' | sort; grep -r '' ."
    before = host.sh(snapshot)
    refused = [
        *(f"managed: [name: @{name}, contents: x]" for name in ("file", "dir/file", "dangling", "twice")),
        "managed: [name: @file, user: ops]",
        "managed: [name: @dir/a/b, makedirs: true]",
        "managed: [name: @leak, source: @file]",
        "append: [name: @file, text: x]",
        "directory: [name: @dir, user: ops, recurse: [user], children_only: true]",
        "directory: [name: @dir/sub, mode: 777]",
        "directory: [name: @dir, clean: true]",
        "directory: [name: @tree, user: ops, recurse: [user], follow_symlinks: true]",
        "recurse: [name: @dir, source: 'salt://site']",
        "absent: [name: @dir/sub]",
        "tidied: [name: @dir]",
        "touch: [name: @file]",
        "symlink: [name: @dir/new, target: x]",
        "hardlink: [name: @hard, target: @file]",
        "copy: [name: @leak, source: @file, user: ops]",
        "rename: [name: @leak, source: @dir/file]",
    ]
    allowed = [
        "managed: [name: @mine/f, contents: x]",
        "directory: [name: @tree, user: deploy, mode: 777, recurse: [user, mode]]",
        "absent: [name: @tree]",
        "managed: [name: @file, contents: x, follow_symlinks: false]",
    ]
    sls = "".join(f"s{n}: {{file.{case}}}\n" for n, case in enumerate(refused + allowed)).replace("@", "/home/ops/")
    for ran, good in ((project.apply(sls, "--test"), None), (project.apply(), True)):
        for case, state in zip(refused + allowed, ran.states.values(), strict=True):
            assert "is not followed" in state["comment"] if case in refused else state["result"] is good, (case, state)
    assert host.sh(snapshot) == before


def test_what_a_file_had_survives_and_awkward_places_work(project, host):
    host.sh(f"""
        cd /srv; mkdir small ro; echo old | tee marked plain bound ro/bound /opt/a > /opt/b; chown ops:deploy marked
        python3 -c 'import os; acl = bytes.fromhex("{ACL}"); os.setxattr("marked", "system.posix_acl_access", acl)
os.setxattr("marked", "user.note", b"kept"); os.setxattr(".", "system.posix_acl_default", acl)'
        mount --bind /opt/a bound; mount --bind -o ro ro ro; mount --bind /opt/b ro/bound
        mount -t tmpfs -o size=16k tmpfs small; echo old | tee small/file > small/behind
        touch tight; mount --bind small/behind tight
        mkdir locked; touch locked/a; mount --bind -o ro /opt/a locked/a
        echo stale > .plain.orch~
    """)
    project.write({"states/site/a": "a", "states/site/b": "b"})
    long = "x" * 40000
    ran = project.apply(f"""
        /srv/marked: {{file.managed: [contents: new]}}
        /srv/plain: {{file.managed: [contents: new]}}
        /srv/bound: {{file.managed: [contents: longer, mode: 600]}}
        /srv/ro/bound: {{file.managed: [contents: x]}}
        /proc/sys/net/ipv4/ip_default_ttl: {{file.managed: [contents: 63]}}
        /srv/across: {{file.rename: [name: /srv/small/moved, source: /srv/plain]}}
        /srv/small/file: {{file.managed: [contents: {long}]}}
        /srv/locked: {{file.recurse: [source: 'salt://site']}}
        /srv/tight: {{file.managed: [contents: {long}]}}
    """)
    assert list(ran.outcomes.values()) == ["changed"] * 6 + ["failed"] * 3, ran.states
    assert list(ran.states["/srv/locked"]["changes"]) == ["/srv/locked/b"]
    assert "/srv/small/file: No space left" in ran.states["/srv/small/file"]["comment"]
    assert host.sh("""
        cd /srv; stat -c '%a %U:%G' marked /opt/a; cat marked /opt/a /opt/b small/* /proc/sys/net/ipv4/ip_default_ttl
        python3 -c 'import os; print(*(os.getxattr("marked", n).hex() for n in sorted(os.listxattr("marked"))))'
        find . -name '.*orch*'
    """).split() == [
        "640",
        "ops:deploy",
        "600",
        "root:root",
        "new",
        "longer",
        "x",
        "old",
        "old",
        "new",
        "63",
        ACL,
        "6b657074",
    ]


def test_accounts_that_are_yet_to_be_made_and_the_oldest_python(project, host):
    oldest = sorted(lab.PYTHONS.glob("3.6*/bin/python"))
    project.write({"states/site/grüße": "{{ 1 + 1 }}\n"})
    host.sh("echo old > /srv/é; sha256sum /srv/é > /opt/sums")
    project.converge(
        """
        app: {user.present: []}
        /srv/ä/b:
          file.managed: [source: /srv/é, source_hash: /opt/sums, user: app, group: app, mode: 640, makedirs: true]
        /srv/ä: {file.directory: [user: app, recurse: [user]]}
        /srv/ö: {file.recurse: [source: 'salt://site', user: app, template: jinja, clean: true]}
        /srv/ü: {file.symlink: [target: ö, user: app]}
        /srv/copy: {file.copy: [source: /srv/ö]}
        /srv/ü/grüße: {file.managed: [contents: 2, user: app]}
        /srv/é: {file.managed: [contents: old, mode: 600, check_cmd: test -s]}
        """,
        *(["--python", oldest[0]] if oldest else []),
    )
    assert host.sh("cd /srv; stat -c '%a %U:%G' ä ä/b ü copy/*").split("\n") == [
        *("750 app:app", "640 app:app", "777 app:app", "644 root:root", "")
    ]


@pytest.mark.parametrize("nameless", [True, False])
def test_a_killed_write_leaves_the_old_file_and_no_readable_part(tmp_path, monkeypatch, nameless):
    target, real_open = tmp_path / "file", os.open
    target.write_text("old")

    def like_nfs(path, flags, *args, **kwargs):
        if flags & os.O_TMPFILE == os.O_TMPFILE:
            raise OSError(errno.EOPNOTSUPP, "not here")
        return real_open(path, flags, *args, **kwargs)

    def dying():
        yield b"half a secret"
        os.kill(os.getpid(), signal.SIGKILL)

    if not nameless:
        monkeypatch.setattr(os, "open", like_nfs)
    if (child := os.fork()) == 0:
        try:
            FileWriter().write(str(target), dying())
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL
    assert target.read_text() == "old"
    left = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.iterdir() if path != target}
    assert left == ({} if nameless else {".file.orch~": 0o600})
    FileWriter().write(str(target), b"new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "new"}


def test_swapping_a_folder_for_a_link_during_a_write_has_no_effect(tmp_path):
    for name in ("folder", "victim"):
        (tmp_path / name).mkdir()

    def pieces():
        (tmp_path / "folder").rename(tmp_path / "aside")
        (tmp_path / "folder").symlink_to("victim")
        yield b"new"

    FileWriter().write(f"{tmp_path}/folder/file", pieces())
    assert (os.listdir(tmp_path / "victim"), os.listdir(tmp_path / "aside")) == ([], ["file"])


def test_a_new_owner_gets_no_more_than_the_state_asks_for(project, host):
    host.sh("""
        cd /srv; mkdir -p etc/sub full; touch ours theirs full/data; chown ops theirs; chmod 4755 ours theirs
    """)
    project.write({"states/site/sub/file": "x"})
    ran = project.apply("""
        /srv/ours: {file.managed: [user: deploy]}
        /srv/theirs: {file.managed: [user: root]}
        /srv/etc: {file.recurse: [source: 'salt://site', user: ops]}
        /srv/full: {file.symlink: [target: etc, force: true]}
    """)
    assert list(ran.outcomes.values()) == ["changed", "changed", "changed", "failed"]
    assert host.sh("cd /srv; stat -c %a:%U ours theirs etc etc/sub full/data").split() == [
        *("4755:deploy", "755:root", "755:root", "755:ops", "644:root")
    ]


def test_a_login_that_is_not_root(project, host):
    host.sh("cd /srv; echo old > shared; chown ops:deploy shared; chmod 664 shared; echo old > closed")
    ran = project.apply(
        """
        ~/a/b: {file.managed: [contents: x, makedirs: true, check_cmd: test -s]}
        ~/a/link: {file.symlink: [target: b]}
        ~/copy: {file.copy: [source: /etc/skel]}
        /srv/shared: {file.managed: [contents: new]}
        /srv/closed: {file.managed: [contents: new]}
        ~/given: {file.managed: [contents: x, user: root]}
        """,
        *("-u", "deploy"),
    )
    assert list(ran.outcomes.values()) == ["changed"] * 4 + ["failed"] * 2, ran.states
    assert ran.states["/srv/closed"]["comment"] == "/srv/closed: Permission denied"
    assert host.sh("stat -c %a:%U /srv/shared; cat /srv/shared; ls /home/deploy").split() == [
        *("664:ops", "new", "a", "copy")
    ]
