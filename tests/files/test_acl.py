"""The ACL states, beside what setfacl makes of the same tree."""

import shutil
import subprocess

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("setfacl"), reason="needs setfacl")


def lists(folder):
    names = sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_symlink())
    return subprocess.check_output(["getfacl", ".", *names], cwd=folder, text=True)


def test_lists_equal_those_of_setfacl(project, scratch):
    ours, theirs, outside = scratch / "ours", scratch / "theirs", scratch / "outside"
    outside.mkdir()
    for top in (ours, theirs):
        (top / "inner").mkdir(parents=True)
        (top / "inner/text").touch(0o640)
        (top / "script").touch(0o750)
        (top / "link").symlink_to(outside)
        subprocess.run(["setfacl", "-R", "-m", "u:4001:rw,g:4002:r", top], check=True)
    untouched = lists(outside)
    ran = project.converge(f"""
        gone: {{acl.absent: [name: {ours}, acl_type: user, acl_name: 4001, recurse: true]}}
        deep: {{acl.present: [name: {ours}, acl_type: user, acl_name: daemon, perms: rX, recurse: true]}}
        inherited: {{acl.present: [name: {ours}, acl_type: 'd:group', acl_name: root, perms: rwx, recurse: true]}}
        several: {{acl.list_present: [name: {ours}/script, acl_type: group, acl_names: [4003, 4004], perms: 6]}}
        changed: {{acl.present: [name: {ours}/inner, acl_type: group, acl_name: 4002, perms: rw]}}
        mask: {{acl.present: [name: {ours}/inner/text, acl_type: mask, perms: '---']}}
        nobody's: {{acl.list_absent: [name: {ours}, acl_type: user, acl_names: [no-such-user]]}}
    """)
    script = """setfacl -R -x u:4001 .; setfacl -R -m u:daemon:rX .; setfacl -m d:g:root:rwx . inner
        setfacl -m g:4003:6,g:4004:6 script; setfacl -m g:4002:rw inner; setfacl -m m::--- inner/text"""
    subprocess.run(["sh", "-ec", script], cwd=theirs, check=True)
    assert lists(ours) == lists(theirs)
    assert lists(outside) == untouched
    assert ran.states["changed"]["changes"]["old"] == {"acl_name": 4002, "acl_type": "group", "perms": "r--"}

    project.converge(
        f"a: {{acl.present: [name: {ours}/script, acl_type: user, acl_name: 4005, perms: r, force: true]}}"
    )
    subprocess.run(["sh", "-ec", "setfacl -b script; setfacl -m u:4005:r script"], cwd=theirs, check=True)
    assert lists(ours) == lists(theirs)


def test_mistakes(project, scratch):
    (scratch / "file").touch()
    ran = project.apply(f"""
        does not exist: {{acl.present: [name: {scratch}/absent, acl_type: user, acl_name: root, perms: r]}}
        must be letters: {{acl.present: [name: {scratch}, acl_type: user, acl_name: root, perms: read]}}
        must be user: {{acl.present: [name: {scratch}, acl_type: owner, perms: r]}}
        not a folder: {{acl.present: [name: {scratch}/file, acl_type: 'default:user', acl_name: root, perms: r]}}
        named user: {{acl.absent: [name: {scratch}, acl_type: user]}}
    """)
    assert all(state["result"] is False and words in state["comment"] for words, state in ran.states.items())
