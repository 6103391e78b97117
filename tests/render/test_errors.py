import pytest

from tests.support.rendering import Desk

LOOP = "{% for n in range(5) %}\nk{{ n }}: 1\n{% endfor %}\n"  # three lines that become eleven


@pytest.mark.parametrize(
    ("files", "words", "place", "chain"),
    [
        ({"case.sls": "a: 1\nb: {{ pillar.x }}"}, "no attribute 'x'", "case.sls:2", []),
        ({"case.sls": "a: 1\n{% if %}"}, "bad Jinja", "case.sls:2", []),
        ({"case.sls": "\n{{ 1 | nope }}"}, "No filter named 'nope'", "case.sls:2", []),
        ({"case.sls": "\n{{ 1 / 0 }}"}, "division by zero", "case.sls:2", []),
        ({"case.sls": "\n{{ raise('stop') }}"}, "stop", "case.sls:2", []),
        ({"case.sls": "\n{{ salt.pillar.gte('a') }}"}, "did you mean `pillar.get`", "case.sls:2", []),
        ({"case.sls": "\n{{ salt['pillar.get']() }}"}, "wrong arguments for pillar.get", "case.sls:2", []),
        ({"case.sls": "\n{% import 'x' as x %}"}, "there is no file x", "case.sls:2", []),
        ({"case.sls": '#jinja2: {"trim_blocks": true}\n\n{{ x }}'}, "undefined", "case.sls:3", []),
        ({"case.sls": '#jinja2: {"newline_sequence": "x"}\n'}, "bad Jinja options", "case.sls", []),
        ({"case.sls": LOOP + "a: b: c"}, "bad YAML", "case.sls:4", []),
        ({"case.sls": "{# 1\n2\n3 #}\n{%- for n in [1, 1] %}\n{{ n }}: x\n{% endfor %}"}, "twice", "case.sls:5", []),
        ({"case.sls": "a: {{ pillar.lines }}\nb: 1\nc: d: e"}, "bad YAML", "case.sls:3", []),
        ({"case.sls": LOOP + "a: {{ 'b: c' }}"}, "rendered as: a: b: c", "case.sls:4", []),
        ({"case.sls": "#!jinja|json\n{% set a = 1\n%}[1,\n,]"}, "bad JSON", "case.sls:4", []),
        ({"case.sls": "#!mako|yaml\n"}, "no renderer `mako`", "case.sls:1", []),
        ({"case.sls": "#!py\ndef run():\n    return {}['x']"}, "KeyError", "case.sls:3", []),
        ({"case.sls": "#!py\n\ndef run(:"}, "", "case.sls:3", []),
        (
            {"case.sls": "\n{% load_yaml as x %}\na: 1\nb: c: d\n{% endload %}"},
            "bad YAML",
            "case.sls:4",
            ["case.sls:2"],
        ),
        (
            {"case.sls": "\n{% import 'a' as a %}", "a": "\n\n{% import 'b' as b %}", "b": "{{ x }}"},
            "'x' is undefined",
            "b:1",
            ["a:3", "case.sls:2"],
        ),
        ({"case.sls": "\n{% include 'a' %}", "a": "\n\n{% if %}"}, "bad Jinja", "a:3", ["case.sls:2"]),
        ({"case.sls": "\n{% include 'a' %}", "a": LOOP + "a: b: c"}, "bad YAML", "a:4", ["case.sls:2"]),
        ({"case.sls": "\n{% import_yaml 'a' as a %}", "a": LOOP + "a: b: c"}, "bad YAML", "a:4", ["case.sls:2"]),
        (
            {"case.sls": "{% from 'a' import m %}\n\n{{ m() }}", "a": "{% macro m() %}\nk: 1\na: b: c{% endmacro %}"},
            "bad YAML",
            "a:3",
            ["case.sls:3"],
        ),
        ({"case.sls": "\n{{ salt.slsutil.renderer('salt://a') }}", "a": "{{ x }}"}, "undefined", "a:1", ["case.sls:2"]),
    ],
)
def test_a_mistake_is_placed_in_its_source(tmp_path, files, words, place, chain):
    desk = Desk(tmp_path, files, pillar={"lines": "x\n y\n z"})
    problem = desk.problem()
    assert words in problem.message
    assert (desk.place(problem.place), list(map(desk.place, problem.chain))) == (place, chain)
    assert problem.line is None or f"> {problem.line:4} |" in problem.excerpt


def test_a_document_gives_source_lines_without_calling_the_host_again(tmp_path):
    sls = "{% set x = salt.test.ping() %}\n" + LOOP + "{% include 'more' %}\nlast:\n  - {{ x }}\n"
    desk = Desk(tmp_path, {"case.sls": sls, "more": "\n\nincluded: 1"})
    document = desk.document()
    assert [document.line_of(path) for path in [("k4",), ("included",), ("last",), ("last", 0)]] == [3, 5, 6, 7]
    assert len(desk.calls) == 1


def test_the_command_shows_the_source_and_the_chain_and_runs_nothing(project, scratch):
    project.write(
        {"states/inner.sls": "{% from 'map.jinja' import app %}", "states/map.jinja": "\n{% set app = x.y %}"}
    )
    ran = project.apply(f"include: [inner]\n{scratch}/made: file.touch")
    assert (ran.code, ran.host["status"], list(scratch.iterdir())) == (1, "invalid", [])
    lines = ran.host["error"].split("\n")
    assert lines[0].endswith("map.jinja:2: 'x' is undefined")
    assert "{% set app = x.y %}" in lines[2]
    assert [line.rpartition("/")[2] for line in lines[3:]] == ["inner.sls:1", "case.sls:1"]
