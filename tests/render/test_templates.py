import random

import pytest

from orchestrator.render.positions import Source
from orchestrator.render.substitution import substituted
from tests.support.rendering import Desk


def test_an_sls_knows_where_it_is(tmp_path):
    names = ["sls", "saltenv", "tpldir", "tplfile", "tpldot", "slspath", "sls_path", "slscolonpath", "opts.__cli"]
    sls = "x: " + " ".join("{{ " + name + " }}" for name in names)
    desk = Desk(tmp_path, {"a/b/init.sls": sls, "case.sls": "x: {{ tpldir }}+{{ slspath }}"})
    assert desk.document("a/b/init.sls").data["x"] == "a.b base a/b a/b/init.sls a.b a/b a_b a:b salt-call"
    assert desk.document().data["x"] == ".+"


def test_imports(tmp_path):
    files = {
        "app/web/site.sls": """\
            {% from './near.jinja' import near %}
            {% from 'lib/map.jinja' import seen %}
            {% import_yaml './values.yaml' as values %}
            {% import_json 'lib/n.json' as numbers %}{% import_text 'lib/n.json' as text %}
            {% load_yaml as inline %}k: {{ near }}{% endload %}
            x: {{ [near, seen, values.host, numbers[0], text, inline.k, tpldir] }}
            {% include ['absent', 'lib/more.jinja'] %}{% include 'absent' ignore missing %}
        """,
        "app/web/near.jinja": "{% set near = 'near' %}",
        "app/web/values.yaml": "host: {{ grains.id }}",
        "lib/map.jinja": "{% set seen = tpldir %}",
        "lib/n.json": "[1]",
        "lib/more.jinja": "y: {{ near }}",
    }
    data = Desk(tmp_path, files).document("app/web/site.sls").data
    assert data == {"x": ["near", "lib", "web1", 1, "[1]", "near", "app/web"], "y": "near"}


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("a\r\n{{ 1 }}\r\n", "a\n1\n"),
        ("a\n\n", "a\n\n"),
        ("{{ 1 }}", "1"),
        ("[{% include 'line' %}]\n", "[line]\n"),
        ("{% extends 'frame' %}lost{% block b %}x{{ super() }}{% endblock %}", "<xb>"),
        ('#jinja2: {"trim_blocks": true}\n{% if 1 %}\nx\n{% endif %}\n', "x\n\n"),
        ('#jinja2: {"variable_start_string": "[[", "variable_end_string": "]]"}\n[[ 1 ]] {{ x }}', "1 {{ x }}"),
        ("#jinja2:lstrip_blocks: True\nx", "#jinja2:lstrip_blocks: True\nx"),
        ("{% autoescape true %}{{ '<' }}<{% endautoescape %}{{ '<' }}", "&lt;<<"),
        ("{% filter upper %}a{{ 'b' }}{% endfilter %}{% profile as 'p' %}c{% endprofile %}", "ABc"),
        ("{% for n in range(9) %}{% if n == 2 %}{% break %}{% endif %}{{ n }}{% endfor %}", "01"),
    ],
)
def test_text(tmp_path, source, text):
    assert Desk(tmp_path, {"line": "line\n", "frame": "<{% block b %}b{% endblock %}>"}).text(source) == text


def test_options_for_sls_files_and_for_other_templates_are_apart(tmp_path):
    desk = Desk(tmp_path, {"case.sls": "#!jinja\n{% if 1 %}\nx{% endif %}"}, jinja_sls_env={"trim_blocks": True})
    assert desk.document().data == "#!jinja\nx"
    assert desk.text("{% if 1 %}\nx{% endif %}") == "\nx"


def test_the_short_way_agrees_with_jinja(tmp_path):
    desk, chance = Desk(tmp_path), random.Random(1)
    variables = {"a": {"b": "x\n", "items": 1, "n": None, "0": 2, "l": [1]}, "c": 1.5, "true": "word"}
    lookups = ["a.b", "a['items']", 'a["n"]', "c", "true", "a.l", "a['0']", "1", "'}}'"]
    parts = [*(f"{{{{ {each} }}}}" for each in lookups), "{{c}}", "{{- c }}", "{{c-}}", "\n", " ", "}", "}}", "é"]
    taken = 0
    for _ in range(300):
        source = "".join(chance.choices(parts, k=chance.randint(0, 4)))
        if rendered := substituted(Source("", source), variables):
            taken += 1
            assert rendered.text == desk.text("{# #}" + source, **variables)
    assert taken > 50


@pytest.mark.parametrize(
    ("source", "data"),
    [
        ("#!yaml\nx: '{{ 1 }}'", {"x": "{{ 1 }}"}),
        ('#!jinja | json\n{"x": {{ 1 }}}', {"x": 1}),
        ("#!/bin/sh\nx: {{ 1 }}", {"x": 1}),
        ("", None),
        (
            "#!py\ndef run():\n    return {'x': (__grains__['id'], __salt__['test.echo'](__sls__), __env__)}",
            {"x": ["web1", "case", "base"]},
        ),
    ],
)
def test_renderer_lines(tmp_path, source, data):
    assert Desk(tmp_path, {"case.sls": source}).document().data == data


def test_the_renderer_option_is_the_default(tmp_path):
    assert Desk(tmp_path, {"case.sls": "x: '{{ 1 }}'"}, renderer="yaml").document().data == {"x": "{{ 1 }}"}


def test_a_python_file_template(tmp_path):
    desk = Desk(tmp_path, {"t.py": "def run():\n    return f'{port} {grains[\"id\"]}'"})
    assert desk.renderer.template("base", "t.py", {"port": 80}, "py") == "80 web1"


def test_calls_reach_the_host_as_plain_data(tmp_path):
    desk = Desk(tmp_path)
    source = "{% set t %}a{% endset %}{{ salt.test.ping(t, (1 | json,), k={'a': 1}.keys(), g=[1] | map('string')) }}"
    assert desk.text(source) == "answer"
    assert repr(desk.calls) == repr([("test.ping", ["a", ["1"]], {"k": ["a"], "g": ["1"]})])
    assert "'nope' is undefined" in desk.problem(lambda: desk.text("{{ salt.test.ping([nope]) }}")).message


def test_the_tree_s_modules_are_known_and_come_first(tmp_path):
    module = "__virtualname__ = 'test'\n__func_alias__ = {'list_': 'list'}\ndef echo(x): pass\ndef list_(): pass"
    desk = Desk(tmp_path, {"_modules/mine.py": module, "_modules/shop.py": "def open(): pass"})
    source = (
        "{{ salt.test.echo(1) }} {{ 'test.list' in salt }} {{ 'shop.open' in salt }} {{ salt['shop.x'] is defined }}"
    )
    assert desk.text(source) == "answer True True False"


def test_functions_that_read_the_tree(tmp_path):
    desk = Desk(
        tmp_path, {"a/b/init.sls": "", "a/defaults.yaml": "k: {n: 1}", "a/map.jinja": "{% set m = [saltenv] %}"}
    )
    calls = {
        "cp.list_master(prefix='a/b')": "['a/b/init.sls']",
        "cp.list_master_dirs()": "['a', 'a/b']",
        "cp.list_states()": "['a.b']",
        "cp.get_file_str('salt://a/defaults.yaml')": "k: {n: 1}",
        "cp.get_file_str('salt://a/defaults.yaml?saltenv=other')": "False",
        "cp.get_url('salt://a/defaults.yaml', dest=none)": "k: {n: 1}",
        "slsutil.findup('a/b', ['x', 'map.jinja'])": "a/map.jinja",
        "slsutil.dir_exists('a/map.jinja')": "False",
        "slsutil.renderer(string='x: {{ n }}', n=2)": "{'x': 2}",
        "defaults.get('a:k:n')": "1",
        "jinja.load_map('a/map.jinja', 'm')": "['base']",
        "log.warning('mind')": "True",
    }
    assert {call: desk.text("{{ salt." + call + " }}") for call in calls} == calls
    assert desk.warnings == ["mind"]


def test_a_pillar_that_templates_read_and_changed_still_reaches_the_host(project, scratch):
    project.write({"pillar/top.sls": "base: {'*': [p]}", "pillar/p.sls": "{% set x = 1 %}p: {a: {b: c}}"})
    sls = f"""
        {{% do pillar.p.update(j=[1] | json) %}}
        {scratch}/out: {{file.managed: [{{contents_pillar: 'p:j'}}]}}
    """
    project.converge(sls)
    assert (scratch / "out").read_text() == "[1]\n"


def test_the_host_answers_for_a_package_and_explains_a_broken_module(project):
    project.write(
        {
            "states/_modules/kit/__init__.py": "from .parts import bolt",
            "states/_modules/kit/parts.py": "def bolt():\n    return 'm8'",
            "states/_modules/typo.py": "\ndef f(:",
        }
    )
    assert project.apply("{{ salt.kit.bolt() }}: test.nop").outcomes == {"m8": "ok"}
    assert "typo.py:2" in project.apply("{{ salt.typo.f() }}: test.nop").host["error"]
