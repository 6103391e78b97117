import configparser
import json
import random
import re
import subprocess
import sys

import pytest

from tests.support.command import ROOT
from thin_runtime.states.edit.append import _missing

# ID: the state, its arguments, the file before, and the file after.
EDITS = {
    "append": ("file.append", {"text": ["a=1", "b = 2", "new"]}, b"a=1\r\nb=2\xe9", b"a=1\r\nb=2\xe9\nb = 2\nnew\n"),
    "append-spacing": ("file.append", {"text": ["x = 1", "y"]}, b"  x=1 \nyy\n", b"  x=1 \nyy\ny\n"),
    "append-exact": ("file.append", {"text": "a (*", "ignore_whitespace": False}, b"", b"a (*\n"),
    "append-new": ("file.append", {"text": "a"}, None, b"a\n"),
    "header": ("file.prepend", {"text": "two", "header": True}, b"one\r\ntwo\r\n", b"two\none\r\ntwo\r\n"),
    "replace": (
        "file.replace",
        {"pattern": r"^(b)=2", "repl": r"\1=3"},
        b"\xe9\x0c\r\nb=2\r\n",
        b"\xe9\x0c\r\nb=3\r\n",
    ),
    "replace-adds": (
        "file.replace",
        {"pattern": "^#x", "repl": "x", "append_if_not_found": True, "flags": ["IGNORECASE"]},
        b"a",
        b"a\nx\n",
    ),
    "replace-utf-16": (
        "file.replace",
        {"pattern": "é", "repl": "ü", "encoding": "utf-16"},
        "\ufeffcafé\r\n".encode("utf-16-be"),
        "\ufeffcafü\r\n".encode("utf-16-be"),
    ),
    "line-replace": (
        "file.line",
        {"mode": "replace", "match": r"c=\d$", "content": "c=9"},
        b"a\r\nb\r\n\tc=1\r\n",
        b"a\r\nb\r\n\tc=9\r\n",
    ),
    "line-indented": ("file.line", {"mode": "ensure", "after": "b", "content": "c"}, b"  b\nd", b"  b\n  c\nd"),
    "line-between": (
        "file.line",
        {"mode": "ensure", "after": "^a", "before": "^z", "content": "m"},
        b"a\nold\nz\n",
        b"a\nm\nz\n",
    ),
    "line-end": ("file.line", {"mode": "insert", "location": "end", "content": "z"}, b"a\n", b"a\nz\n"),
    "line-delete": ("file.line", {"mode": "delete", "content": "f(x"}, b"f(x 1\nb\nf(x 2\n", b"b\n"),
    "line-create": ("file.line", {"mode": "insert", "location": "start", "content": "a", "create": True}, None, b"a\n"),
    "block": (
        "file.blockreplace",
        {"marker_start": "# app", "marker_end": "# app end", "content": "1\n2"},
        b"\xe9\r\n# app\r\nold\r\n# app end!\r\nrest",
        b"\xe9\r\n# app\r\n1\r\n2\r\n# app end!\r\nrest",
    ),
    "block-new": (
        "file.blockreplace",
        {"marker_start": "<", "marker_end": ">", "content": "x", "insert_after_match": "b$"},
        b"a\nb",
        b"a\nb\n<\nx\n>\n",
    ),
    "comment": ("file.comment", {"regex": "(?i).*B$"}, b"a\r\nb\r\n#b\r\n", b"a\r\n#b\r\n#b\r\n"),
    "uncomment": ("file.uncomment", {"regex": "^b", "char": ";"}, b";a\n;;b\n;b\n", b";a\n;;b\nb\n"),
    "keyvalue": (
        "file.keyvalue",
        {"key_values": {"Port": 2, "New": "x"}, "separator": " ", "uncomment": "#", "append_if_not_found": True},
        b"#Port 1\r\nPort 3\r\n  Port 4",
        b"Port 2\r\n  Port 4\nNew x\n",
    ),
    "ini": (
        "ini.options_present",
        {"sections": {"a": {"k": 2, "x": "1\n2", "n": 3}, "c": {"z": 1}}},
        b"; \xe9\r\n[a]\r\nk=1\r\n#n=0\r\nodd=kept\r\n\r\n[b]\r\nk=1",
        b"; \xe9\r\n[a]\r\nk = 2\r\nn = 3\r\nodd=kept\r\nx = 1\r\n  2\r\n\r\n[b]\r\nk=1\r\n\r\n[c]\r\nz = 1\r\n",
    ),
    "ini-strict": (
        "ini.options_present",
        {"sections": {"a": {"k": 1}}, "strict": True},
        b"top=1\n[a]\nk=1\nm=1\n  more\n\n[b]\nk=1\n",
        b"[a]\nk=1\n",
    ),
    "ini-absent": (
        "ini.options_absent",
        {"sections": {"a": ["k", "k"]}},
        b"[a]\nk=\n[b]\nk=1\n[a]\nk=2\n",
        b"[a]\n[b]\nk=1\n[a]\n",
    ),
    "ini-section": ("ini.sections_present", {"sections": ["a", "b"]}, b"[a]\n", b"[a]\n\n[b]\n"),
    "ini-no-section": ("ini.sections_absent", {"sections": ["a", "c"]}, b"[a]\n\n[b]\nk=1\n", b"[b]\nk=1\n"),
    "yaml": ("file.serialize", {"dataset": {"b": [1], "a": "yes"}}, None, b"a: 'yes'\nb:\n- 1\n"),
    "json-merged": (
        "file.serialize",
        {"dataset": {"a": {"x": "ü"}}, "serializer": "json", "merge_if_exists": True},
        b'{"a": {"y": 2}}',
        '{\n  "a": {\n    "x": "ü",\n    "y": 2\n  }\n}\n'.encode(),
    ),
}

REFUSED = {
    "not a regular expression": ("file.replace", {"pattern": "(", "repl": ""}),
    "backslash_literal": ("file.replace", {"pattern": "a", "repl": r"\9"}),
    "not a flag": ("file.replace", {"pattern": "a", "repl": "", "flags": ["LOUD"]}),
    "matches 2": ("file.line", {"mode": "ensure", "after": "a", "content": "x"}),
    "`mode` must be": ("file.line", {"content": "x"}),
    "no line with `end`": ("file.blockreplace", {"marker_start": "a", "marker_end": "end"}),
    "must not hold": ("file.blockreplace", {"marker_end": "end", "content": "end", "append_if_not_found": True}),
    "no line of": ("file.comment", {"regex": "^z"}),
    "give `text`": ("file.append", {}),
    "cannot be read": ("file.serialize", {"dataset": {"a": 1}, "serializer": "json", "merge_if_exists": True}),
    "no serializer": ("file.serialize", {"dataset": {"a": 1}, "serializer": "xml"}),
}


def sls_of(states):
    """From {ID: (state, path, arguments)}."""
    return "#!yaml\n" + json.dumps(
        {
            id_: {function: [{key: value} for key, value in {"name": str(path), **arguments}.items()]}
            for id_, (function, path, arguments) in states.items()
        },
        ensure_ascii=False,
    )


def test_each_edit_converges_and_keeps_the_other_bytes(project, scratch):
    for id_, (_, _, before, _) in EDITS.items():
        if before is not None:
            (scratch / id_).write_bytes(before)
    (scratch / "comment").chmod(0o600)
    real = project.converge(sls_of({id_: (edit[0], scratch / id_, edit[1]) for id_, edit in EDITS.items()}))
    assert {id_: (scratch / id_).read_bytes() for id_ in EDITS} == {id_: edit[3] for id_, edit in EDITS.items()}
    assert (scratch / "comment.bak").read_bytes() == EDITS["comment"][2]
    assert (scratch / "comment.bak").stat().st_mode & 0o777 == 0o600
    assert "+cafü" in real.states["replace-utf-16"]["changes"]["diff"]
    assert real.states["ini"]["changes"]["a"]["k"] == {"before": "1", "after": "2"}


def test_a_converged_append_loads_no_regular_expressions():
    probe = "import sys, thin_runtime.states.edit.append; print('re' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-S", "-c", probe], cwd=ROOT, text=True) == "False\n"


def test_bad_edits_fail_with_their_cause_and_write_nothing(project, scratch):
    path = scratch / "file"
    path.write_text("a\na\n")
    states = project.apply(sls_of({cause: (edit[0], path, edit[1]) for cause, edit in REFUSED.items()})).states
    assert {cause: s["comment"] for cause, s in states.items() if s["result"] or cause not in s["comment"]} == {}
    assert (list(scratch.iterdir()), path.read_text()) == ([path], "a\na\n")


def test_edits_build_on_each_other_in_a_dry_run_too(project, scratch):
    path = scratch / "new" / "file"
    project.write({"states/part": "n={{ n }}\n"})
    project.converge(f"""
        first: {{file.append: [name: {path}, sources: ['salt://part'], context: {{n: 1}}, makedirs: true]}}
        again: {{file.append: [name: {path}, text: n=1]}}
        mine: {{file.accumulated: [filename: {path}, text: [x], require_in: [file: one]]}}
        theirs: {{file.accumulated: [filename: {path}, text: [z], require_in: [file: two]]}}
        one: {{file.blockreplace: [name: {path}, marker_start: 1<, marker_end: 1>, append_if_not_found: true]}}
        two: {{file.blockreplace: [name: {path}, marker_start: 2<, marker_end: 2>, append_if_not_found: true]}}
        asked: {{test.fail_without_changes: [unless: [{{fun: file.search, path: {path}, pattern: ^n=1$}}]]}}
    """)
    assert path.read_text() == "n=1\n1<\nx\n1>\n2<\nz\n2>\n"


def test_serialized_files_read_back(project, scratch):
    tomllib = pytest.importorskip("tomllib")
    data = {"a b": 'q"\n\x7fü', "t": {"n": 1.5, "u": {"l": [1, [True], {"k": "v"}]}}, "rows": [{"x": {"y": 1}}, {}]}
    states = {
        "toml": ("file.serialize", scratch / "toml", {"dataset": data, "serializer": "toml"}),
        "ini": ("file.serialize", scratch / "ini", {"dataset": {"s": {"k": 1}}, "serializer": "configparser"}),
    }
    assert project.apply(sls_of(states).replace("\x7f", "\\x7f")).code == 0
    assert tomllib.loads((scratch / "toml").read_text()) == data
    parser = configparser.ConfigParser()
    parser.read(scratch / "ini")
    assert parser["s"]["k"] == "1"


def test_editing_functions(project, scratch):
    path = scratch / "file"
    path.write_text("[s]\na = 1\nb = 2\n")
    states = project.apply(f"""
        calls:
          module.run:
            - file.replace:dry: [{path}, a = 1, a = 8, dry_run: true]
            - file.replace: [{path}, b = 2, b = 3, show_changes: false, backup: false]
            - file.line: [{path}, c = 4, {{mode: insert, location: end}}]
            - file.comment: [{path}, ^c, backup: false]
            - file.contains: [{path}, '#c = 4']
            - file.grep: [{path}, B, -i]
            - ini.set_option: [{path}, sections: {{t: {{k: v}}}}]
            - ini.remove_option: [{path}, s, a]
            - ini.get_ini: [{path}]
    """).states
    returned = states["calls"]["changes"]
    assert states["calls"]["result"], states["calls"]["comment"]
    assert "+a = 8" in returned["file.replace:dry"] and returned["file.replace"] is True
    assert returned["file.grep"]["stdout"] == "b = 3"
    assert (returned["ini.remove_option"], returned["ini.get_ini"]) == ("1", {"s": {"b": "3"}, "t": {"k": "v"}})


def test_text_counts_as_present_when_whole_lines_have_its_words():
    chance = random.Random(1)
    for _ in range(3000):
        text, piece = ("".join(chance.choices("ab \n", k=chance.randint(1, size))) for size in (12, 5))
        if piece.split():
            pattern = r"^\s*" + r"\s*".join(piece.split()) + r"\s*$"
            expected = [] if re.search(pattern, text, re.MULTILINE) else [piece]
            assert _missing(text, [piece]) == expected, text
            assert _missing(text, [piece] * 9) == expected * 9, text


def test_states_that_share_an_ini_file_see_it_as_it_is_now(project, scratch):
    path = scratch / "app.ini"
    path.write_text("[a]\nk = 1\n")
    ran = project.apply(f"""
        as-it-is: {{ini.options_present: [name: {path}, sections: {{a: {{k: 1}}}}]}}
        held-back: {{ini.options_present: [name: {path}, sections: {{a: {{k: 2}}}}, noop: true]}}
        still: {{ini.options_present: [name: {path}, sections: {{a: {{k: 1}}}}]}}
        drift: {{cmd.run: [name: sed -i s/1/3/ {path}]}}
        mended: {{ini.options_present: [name: {path}, sections: {{a: {{k: 1}}}}]}}
    """)
    assert [ran.outcomes[id_] for id_ in ("as-it-is", "still", "mended")] == ["ok", "ok", "changed"]
    assert path.read_text() == "[a]\nk = 1\n"
