import resource

import pytest

from tests.support.rendering import Desk

FOR_EVER = "{% for a in range(99999) %}{% for b in range(99999) %}BODY{% endfor %}{% endfor %}"
DOUBLING = "{% set n = namespace(x=START) %}{% for _ in range(60) %}{% set n.x = STEP %}{% endfor %}{{ n.x | json }}"


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "recursion"),
        ("{% include 'case.sls' %}", "recursion"),
        ("{% import 'case.sls' as again %}", "recursion"),
        ("{{ salt.slsutil.renderer('salt://case.sls') }}", "recursion"),
        ("{{ " + "(" * 5000 + "1" + ")" * 5000 + " }}", "nesting"),
        ("{% set a = [] %}{% do a.append(a) %}{{ a | json }}", "contains itself"),
        ("{{ 'x' * 10**10 }}", "more than"),
        ("{{ [1] * 10**9 }}", "more than"),
        ("{{ 9 ** (9 ** 9) }}", "bits"),
        ("{{ 'x'.ljust(10**10) }}", "more than"),
        ("{{ (1 | json).center(10**10) }}", "more than"),
        ("{{ 'x' | indent(10**10, true) }}", "more than"),
        ("{{ '%9999999999s' % 1 }}", "more than"),
        ("{{ '{:>9999999999}'.format(1) }}", "more than"),
        ("{{ range(99999) | join('x' * 99999) }}", "more than"),
        ("{{ ('x' * 99999) | replace('x', 'y' * 99999) }}", "more than"),
        ("{{ '::/0' | network_hosts }}", "more than"),
        (FOR_EVER.replace("BODY", "x" * 9999), "output is longer"),
        (FOR_EVER.replace("BODY", ""), "processor time"),
        ("{{ ('a' * 60) | regex_match('(a+)+b') }}", "processor time"),
        ("{{ range(99) | permutations | max }}", "processor time"),
        (DOUBLING.replace("START", "1").replace("STEP", "[n.x, n.x]"), "processor time"),
        ("#!py\nwhile True:\n    try: pass\n    except Exception: pass", "processor time"),
    ],
    ids=lambda value: value[:40],
)
def test_limits(tmp_path, source, words):
    assert words in Desk(tmp_path, {"case.sls": source}, render_timeout=0.3).problem().message


def test_growing_memory_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr("orchestrator.render.limits.MOST_MEMORY", 30 << 20)
    source = "{% set kept = [] %}" + FOR_EVER.replace("BODY", "{% do kept.append('x' * 999 ~ b) %}")
    assert "memory" in Desk(tmp_path, {"case.sls": source}).problem().message


@pytest.mark.parametrize(
    "expression",
    [
        "salt._scope",
        "salt['_scope']",
        "salt.test._salt",
        "salt['test.echo'].__closure__",
        "'{0._scope}'.format(salt)",
        "salt | attr('_scope')",
        "[salt] | map(attribute='_scope') | first",
        "salt | method_call('__getattribute__', '_scope')",
        "'{0._scope}' | method_call('format', salt)",
        "grains.__class__",
        "opts.ext_pillar",
        "salt.slsutil.renderer(string='#!py\\ndef run(): return 1')",
    ],
)
def test_the_controller_is_out_of_reach(tmp_path, expression):
    desk = Desk(tmp_path, ext_pillar=[{"cmd_yaml": "token"}])
    assert desk.problem(lambda: desk.text("{{ " + expression + " }}")).file


def test_hidden_options_and_files_outside_the_tree_are_not_found(tmp_path):
    (tmp_path / "private").write_text("private")
    desk = Desk(tmp_path / "states", {"x": ""}, ext_pillar=["token"])
    source = "{{ salt.config.get('ext_pillar') }}{% include '../private' ignore missing %}"
    assert desk.text(source + "{{ salt.cp.get_file_str('salt://../private') }}") == "False"


def test_hosts_share_no_imported_value(tmp_path):
    files = {
        "case.sls": "{% from 'map' import app %}{% do app.seen.append(pillar.word) %}x: {{ app }}",
        "map": "{% import_yaml 'defaults' as app %}{% do app.update(word=pillar.word) %}",
        "defaults": "seen: []",
    }
    desk = Desk(tmp_path, files)
    for word in ("one", "two"):
        document = desk.renderer_for(word, {"word": word}).document("base", "case.sls", "case")
        assert document.data["x"] == {"seen": [word], "word": word}


def test_a_file_template_cannot_change_its_state_s_arguments(tmp_path):
    given = {"items": [1]}
    assert Desk(tmp_path).text("{% do c['items'].append(2) %}{{ c }}", c=given) == "{'items': [1, 2]}"
    assert given == {"items": [1]}


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("{% include 'x' %}", "there is no file x"),
        ("{{ salt.cp.list_master() }}", "may not call cp.list_master"),
        ("{{ salt.slsutil.renderer('salt://x') }}", "may not call"),
        ("{{ salt.mine.get('*', 'grains.items') }}", "may not call mine.get"),
        ("{{ salt.test.ping() }}{{ ('a' * 99999) | regex_replace('a', 'b' * 99999) }}", "memory"),
    ],
)
def test_a_template_from_the_host_is_refused_more(tmp_path, source, words):
    desk, before = Desk(tmp_path, {"x": "private"}), resource.getrlimit(resource.RLIMIT_AS)
    assert words in desk.problem(lambda: desk.renderer.untrusted(source, "/srv/t", {})).message
    assert resource.getrlimit(resource.RLIMIT_AS) == before


def test_a_template_from_the_host_has_copies_of_that_host_s_data(tmp_path):
    desk = Desk(tmp_path, pillar={"a": 1})
    assert desk.renderer.untrusted("{% do grains.update(id='db1') %}{{ pillar.a }} {{ n }}", "t", {"n": 2}) == "1 2"
    assert desk.text("{{ grains.id }}") == "web1"


def test_a_stopped_rendering_has_time_to_clean_up(tmp_path):
    source = """\
        #!py
        import time
        def run():
            try:
                while True: pass
            finally:
                end = time.process_time() + 0.2
                while time.process_time() < end: pass
    """
    assert Desk(tmp_path, {"case.sls": source}, render_timeout=0.1).problem().line == 5
