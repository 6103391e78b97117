import json
import os
import shutil
import subprocess

import pytest


def listing(folder):
    found = {}
    for path in sorted(folder.rglob("*")):
        name = str(path.relative_to(folder))
        if path.is_symlink():
            found[name] = f"-> {os.readlink(path)}"
        elif path.is_file():
            found[name] = path.read_text()
        else:
            found[name + "/"] = None
    return found


def mode(path):
    return f"{path.stat().st_mode & 0o7777:o}"


def test_a_dry_run_sees_what_earlier_states_would_leave(project, scratch, here):
    project.write({"scratch/old/a": "a\n", "scratch/moving/b": "b\n", "states/conf": "one\ntwo\n"})
    before = listing(scratch)
    sls = here("""
        gone: {file.absent: [name: @/old]}
        again: {file.directory: [name: @/old]}
        inside: {file.managed: [name: @/old/a, contents: a]}
        link: {file.symlink: [name: @/current, target: old]}
        first: {file.managed: [name: @/current/conf, source: 'salt://conf']}
        second: {file.managed: [name: @/old/conf, contents: [one, three]]}
        same: {file.managed: [name: @/current/conf, contents: [one, three]]}
        edit: {file.replace: [name: @/old/conf, pattern: one, repl: zero, backup: false]}
        moved: {file.rename: [name: @/deep/moved, source: @/moving, makedirs: true]}
        followed: {file.managed: [name: @/deep/moved/b, contents: b]}
        left: {file.missing: [name: @/moving/b]}
        copied: {file.copy: [name: @/copy, source: @/old]}
        there: {file.exists: [name: @/copy/conf]}
        cleaned: {file.directory: [name: @/copy, clean: true, exclude_pat: conf]}
        closed: {file.managed: [name: @/copy/conf, mode: 600]}
        hard: {file.hardlink: [name: @/hard, target: @/old/a]}
        hard-again: {file.hardlink: [name: @/hard, target: @/old/a]}
    """)
    dry = project.apply(sls, "--test")
    assert listing(scratch) == before
    real = project.apply()
    assert [id_ for id_, word in real.outcomes.items() if word != "changed"] == [
        "same",
        "followed",
        "left",
        "there",
        "hard-again",
    ]
    for id_, state in real.states.items():
        assert {key: value for key, value in dry.states[id_]["changes"].items() if key != "newfile"} == state["changes"]
    assert dry.states["second"]["changes"] == {"diff": "--- \n+++ \n@@ -1,2 +1,2 @@\n one\n-two\n+three\n"}
    assert listing(scratch / "copy") == {"conf": "zero\nthree\n"}


def test_contents_and_templates(project, scratch, here):
    project.write(
        {
            "pillar/top.sls": "base: {'*': [p]}",
            "pillar/p.sls": "{a: {b: one, c: two}, unset: ~, greeting: \"{{ '{{ word }}' }}\"}",
            "states/vars": "{% do hosts.append(1) %}{{ [name, source, mode, extra, hosts, port] | join(' ') }}\n",
            "states/late": "{{ salt['file.file_exists'](other) }}\n",
            "states/peers": "{{ accumulator.peers | join(',') }}\n",
            "states/image": b"\xff\0{{",
            "states/slot": "{{ base }}\n",
            "scratch/on-host": "{{ port + 1 }}\n",
        }
    )
    project.converge(
        here("""
        keys: {file.managed: [name: @/keys, contents_pillar: ['a/b', 'a/c'], contents_delimiter: /]}
        pillar: {file.managed: [name: @/pillar, contents_pillar: greeting, template: jinja, word: hi]}
        unset: {file.managed: [name: @/unset, contents_pillar: unset]}
        latin: {file.managed: [name: @/latin, contents: grüße, encoding: latin-1, contents_newline: false]}
        binary: {file.managed: [name: @/binary, contents: !!binary /wAK]}
        vars:
          file.managed:
            - names: [@/v1, @/v2]
            - source: [salt://absent, salt://vars]
            - template: jinja
            - mode: 640
            - extra: x
            - defaults: {port: 1, hosts: []}
            - context: {port: 2}
        image: {file.managed: [name: @/image, source: 'salt://image', template: jinja]}
        late: {file.managed: [name: @/late, source: 'salt://late', template: jinja, other: @/keys]}
        slot:
          file.managed:
            [name: @/slot, source: 'salt://slot', template: jinja, context: {base: '__slot__:salt:file.basename(/b)'}]
        host: {file.managed: [name: @/from-host, source: 'file://@/on-host', template: jinja, port: 7]}
        peers: {file.accumulated: [filename: @/peers, text: [a, b, a], require_in: [file: gathered]]}
        gathered: {file.managed: [name: @/peers, source: 'salt://peers', template: jinja]}
        """)
    )
    assert {path.name: path.read_bytes() for path in scratch.iterdir() if path.name != "on-host"} == {
        "keys": b"one\ntwo\n",
        "unset": b"",
        "pillar": b"hi\n",
        "latin": b"gr\xfc\xdfe",
        "binary": b"\xff\x00\n",
        **{name: f"{scratch}/{name} salt://vars 0640 x [1] 2\n".encode() for name in ("v1", "v2")},
        "image": b"\xff\0{{",
        "late": b"True\n",
        "slot": b"b\n",
        "from-host": b"8\n",
        "peers": b"a,b\n",
    }


def test_bad_input_fails_its_own_state_with_the_cause(project, scratch, here):
    project.write(
        {"outside": "secret", "states/inner": "x", "scratch/peek": "{% include 'inner' %}", "scratch/d/f": ""}
    )
    os.mkfifo(scratch / "pipe")
    (scratch / "masked").symlink_to("/dev/null")
    (scratch / "loop").symlink_to("loop")
    cases = {
        "managed: [name: @/x, source: 'salt://../outside']": "there is no file",
        "managed: [name: @/x, source: @/peek, template: jinja]": "inner",
        "managed: [name: @/x, source: 's3://bucket/key']": "a source starts with",
        "managed: [name: @/x, source: @/pipe]": "not a regular file",
        "managed: [name: @/x, source: @/peek, source_hash: md5=abc]": "is not a hash",
        "managed: [name: @/x, contents: x, mode: 999]": "not an octal mode",
        "managed: [name: @/x, contents: x, source: 'salt://inner']": "only one of",
        "managed: [name: @/x, contents: '', allow_empty: false]": "would be empty",
        "managed: [name: @/x, contents_pillar: 'no:key']": "no key `no:key`",
        "managed: [name: @/x, contents: x, check_cmd: 'echo wrong; false']": "wrong",
        "managed: [name: @/pipe, contents: x]": "not a regular file",
        "managed: [name: @/masked, contents: x]": "not a regular file",
        "managed: [name: @/loop, contents: x]": "Too many levels",
        "managed: [name: @/peek/x, contents: x, makedirs: true]": "is not a folder",
        "absent: [name: @/d/..]": "does not end in a name",
        "directory: [name: @/d, recurse: user]": "is a list",
        "rename: [name: @/d, source: @/d/f, force: true]": "inside the other",
        "copy: [name: @/d/e, source: @/d]": "inside the other",
        "symlink: [name: @/d, target: x]": "`force` or `backupname`",
        "recurse: [name: @/x, source: 'salt://', exclude_pat: 'E@(']": "not a regular expression",
        "tidied: [name: @/d, size: big]": "not a size",
        "accumulated: [filename: @/x, text: x]": "no file state waits",
    }
    before = listing(scratch)
    states = project.apply(here("".join(f"s{n}: {{file.{case}}}\n" for n, case in enumerate(cases)))).states
    for state, (case, words) in zip(states.values(), cases.items(), strict=True):
        assert state["result"] is False and words in state["comment"] and not state["changes"], (case, state)
    assert listing(scratch) == before


def test_recurse(project, scratch, here):
    project.write({"states/site/a": "a\n", "states/site/sub/b": "{{ name }}\n", "states/site/skip.bak": "{{ x }}"})
    project.write({"states/more/a": "lesser\n", "states/more/c": "c\n", "states/more/sub": "a file"})
    project.write({f"scratch/c/{name}": "old\n" for name in ("a/inner", "sub", "stale/f", "stale/kept.bak", "own")})
    (project.folder / "states/site/empty").mkdir()
    (project.folder / "states/site/link").symlink_to("a")
    (project.folder / "states/site/a").chmod(0o755)
    sls = here("""
        own: {file.managed: [name: @/c/own]}
        c:
          file.recurse:
            - name: @/c
            - source: [salt://nothing, salt://site, salt://more]
            - merge: true
            - clean: true
            - template: jinja
            - exclude_pat: '*.bak'
            - include_empty: true
            - keep_symlinks: true
            - file_mode: keep
            - require: [file: own]
        plain:
          file.recurse: [name: @/deep/plain, source: 'salt://site/', maxdepth: 0, dir_mode: 700, include_pat: [a, link]]
    """)
    removed = project.converge(sls).states["c"]["changes"]["removed"]
    assert removed == [f"{scratch}/c/stale/f"]
    assert listing(scratch / "c") == {
        "a": "a\n",
        "c": "c\n",
        "empty/": None,
        "link": "-> a",
        "own": "old\n",
        "stale/": None,
        "stale/kept.bak": "old\n",
        "sub/": None,
        "sub/b": f"{scratch}/c/sub/b\n",
    }
    assert listing(scratch / "deep") == {"plain/": None, "plain/a": "a\n", "plain/link": "a\n"}
    assert (mode(scratch / "c/a"), mode(scratch / "deep")) == ("755", "700")
    (scratch / "c/a").write_text("b\n")
    assert project.apply().states["c"]["changes"] == {f"{scratch}/c/a": {"diff": "--- \n+++ \n@@ -1 +1 @@\n-b\n+a\n"}}


def test_tidied_takes_only_what_is_old_and_named(project, scratch, here):
    project.write({f"scratch/{name}": "x" for name in ("old.log", "new.log", "a/old.log", "b/old.log", "b/keep.log")})
    for path in [*scratch.rglob("old.log"), scratch / "b/keep.log", scratch / "a", scratch / "b"]:
        os.utime(path, (0, 0))
    project.converge(here("@/: {file.tidied: [age: 9, rmdirs: true, exclude: [keep], time_comparison: mtime]}"))
    assert list(listing(scratch)) == ["b/", "b/keep.log", "new.log"]


def test_diffs_of_what_may_be_secret_are_not_shown(project, scratch, here):
    names = ("open", "closed", "closing", "pillar", "far", "inline", "quiet", "binary", "large")
    filler = "".join(f"{n}\n" for n in range(20))
    project.write({f"scratch/{name}": f"was-before\n{filler}hunter2hunter2\n" for name in names})
    project.write({"pillar/top.sls": "base: {'*': [p]}", "pillar/p.sls": "{password: hunter2hunter2, plain: text}"})
    project.write(
        {
            "states/far": f"now\n{filler}{{{{ pillar.password }}}}\n",
            "states/bin": b"\0",
            "states/large": "x\n" * 600_000,
        }
    )
    (scratch / "closed").chmod(0o640)
    sls = here("""
        open: {file.managed: [name: @/open, contents: now]}
        closed: {file.managed: [name: @/closed, contents: now, mode: 644]}
        closing: {file.managed: [name: @/closing, contents: now, mode: 600]}
        pillar: {file.managed: [name: @/pillar, contents_pillar: plain]}
        far: {file.managed: [name: @/far, source: 'salt://far', template: jinja]}
        inline: {file.managed: [name: @/inline, contents: {{ (['now'] + range(20) | list + [pillar.password]) }}]}
        quiet: {file.managed: [name: @/quiet, contents: now, show_changes: false]}
        binary: {file.managed: [name: @/binary, source: 'salt://bin']}
        large: {file.managed: [name: @/large, source: 'salt://large']}
    """)
    (scratch / "open").write_text("was-before\n")
    for words, shown in (((), names[:1]), (("--show-secrets",), names[:7])):
        states = project.apply(sls, "--test", *words).states
        assert tuple(id_ for id_, state in states.items() if "was-before" in json.dumps(state)) == shown
    assert states["binary"]["changes"]["diff"] == "Replace text file with binary file"
    assert "too large" in states["large"]["changes"]["diff"]


def test_backups_checks_and_changes_that_trigger_nothing(project, scratch, here):
    project.write({"scratch/conf": "a\nb # why\n", "scratch/other": "a\n"})
    sls = here("""
        conf:
          file.managed:
            - name: @/conf
            - contents: ['# new', b, '  a']
            - backup: minion
            - check_cmd: grep -q new
            - tmp_dir: @/
            - ignore_ordering: true
            - ignore_whitespace: true
            - ignore_comment_characters: '#'
        other: {file.managed: [name: @/other, contents: b, ignore_ordering: true]}
        quiet: {file.touch: [name: @/quiet, onchanges: [file: conf]]}
        loud: {file.touch: [name: @/loud, onchanges: [file: other]]}
    """)
    assert project.apply(sls).outcomes == {"conf": "changed", "other": "changed", "quiet": "ok", "loud": "changed"}
    assert sorted(listing(scratch)) == ["conf", "loud", "other"]
    assert project.call("file.restore_backup", scratch / "conf", 0)["result"]
    assert (scratch / "conf").read_text() == "a\nb # why\n"
    assert len(project.call("file.list_backups", scratch / "conf")) == 2


def test_functions(project, scratch, here):
    project.write({"states/dir/a": "a\n", "states/dir/sub/b": "b\n"})
    sls = here("""
        {% set calls = [
          ['file.mkdir', '@/x/y'], ['file.touch', '@/x/y/f'], ['file.set_mode', '@/x/y/f', '600'],
          ['cp.get_file', 'salt://dir/a', '@/x/'], ['cp.get_dir', 'salt://dir', '@/x'],
          ['cp.get_url', 'salt://dir/a', '@/u'], ['cp.get_file', 'salt://none', '@/x/'],
          ['file.copy', '@/x/dir', '@/x/y', true], ['file.symlink', 'a', '@/x/l'],
          ['file.move', '@/u', '@/x/y'], ['file.remove', '@/x/dir'], ['file.remove', '@/x/dir'],
          ['file.get_mode', '@/x/y/f'], ['file.readlink', '@/x/l'], ['file.readdir', '@/x'],
          ['file.diskusage', '@/x/y'], ['file.check_hash', '@/x/a', 'md5=60b725f10c9c85c70d97880dfe8191b3'],
          ['file.get_diff', '@/x/a', 'salt://dir/a'],
        ] %}
        {% set results = [] %}
        {% for call in calls %}{% do results.append(salt[call[0]](*call[1:])) %}{% endfor %}
        {% do results.append(salt['file.find']('@/x', type='f', size='+1b', maxdepth=2, print='name,size')) %}
        {% do results.append(salt['file.read'](salt['cp.cache_file']('salt://dir/sub/b'))) %}
        @/results: {file.managed: [contents: {{ results | json | json }}]}
    """)
    assert project.apply(sls).outcomes == {f"{scratch}/results": "changed"}
    assert json.loads((scratch / "results").read_text().replace(str(scratch), "")) == [
        *(True, True, "0600", "/x/a", ["/x/dir/a", "/x/dir/sub/b"], "/u", False, True, True),
        *({"result": True, "comment": "'/u' moved to '/x/y'"}, True, False, "0600", "a", [".", "..", "a", "l", "y"], 6),
        *(True, "", [["a", 2], ["l", 2], ["a", 2], ["u", 2]], "b\n"),
    ]


def test_an_immutable_file_is_unlocked_only_for_the_write(project, scratch, here):
    file = scratch / "locked"
    file.write_text("old\n")
    if not shutil.which("chattr") or subprocess.run(["chattr", "+i", file]).returncode:
        pytest.skip("needs root, chattr and a file system with attributes")
    try:
        refused = project.apply(here("@/locked: {file.managed: [contents: new, attrs: d, check_cmd: 'false']}"))
        assert refused.code == 2 and project.call("file.lsattr", file) == {str(file): ["i"]}
        real = project.converge(here("@/locked: {file.managed: [contents: new, attrs: di]}"))
        assert real.states[str(file)]["changes"]["attrs"] == {"old": "i", "new": "di"}
        assert file.read_text() == "new\n"
    finally:
        subprocess.run(["chattr", "-i", file], check=True)
