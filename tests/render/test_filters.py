"""Each expected text is what Salt 3008 prints, but for those under OURS."""

import pytest

from tests.support.rendering import Desk

AS_SALT = {
    "{'b': [1, none], 'a': 'é'} | json": '{"a": "é", "b": [1, null]}',
    "{'b': '<é', 'a': 1} | tojson": '{"b": "\\u003c\\u00e9", "a": 1}',
    "{'b': [1, 'yes'], 'a': none} | yaml": "{a: null, b: [1, 'yes']}",
    "odict([('z', 1), ('a', 2)]) | yaml": "{z: 1, a: 2}",
    "{'a': {'b': 1} } | yaml(False) | indent(2)": "a:\n    b: 1",
    "[1e20, 1.0, 1, true] | yaml": "[1.0e+20, 1.0, 1, true]",
    "'é' | yaml_encode": '"\\xE9"',
    '"it\'s" | yaml_squote': "'it''s'",
    "{'user': 'root'} | dict_to_sls_yaml_params": "- user: root",
    "{'r': {'a': 1, 'k': [{'x': 1}]} } | xml": '<?xml version="1.0" ?>\n<r a="1">\n <k x="1"/>\n</r>\n',
    "{'a': 'x\\ny', 'b': ['x\\ny'], 'd': (1,)}": "{'a': \"x\\ny\", 'b': ['x\\ny'], 'd': (1,)}",
    "[nope] | json | default('u')": "u",
    "{'a': nope} | yaml | default('u')": "u",
    "('a: 0644' | load_yaml).a": "644",
    "'v1.22' | regex_search('(\\\\d+)\\\\.(\\\\d+)')": "('1', '22')",
    "'abc' | regex_match('b')": "None",
    "'ABC' | regex_replace('b', '_', ignorecase=true)": "A_C",
    "['yes', 'on', 1, -1, none, [0], 1.0] | map('to_bool') | list": "[True, False, True, False, False, True, False]",
    "['1.5 MB', 'x', '2K'] | map('human_to_bytes') | list": "[1572864, 0, 2048]",
    "'1MB' | human_to_bytes(handle_metric=true)": "1000000",
    "'HTTPServerV2x' | to_snake_case": "http_server_v2x",
    "'a_b' | to_camelcase(true)": "AB",
    "'web1' | check_whitelist_blacklist(whitelist='web*', blacklist=['db.*'])": "True",
    "'/etc' | path_join('/app', '../x')": "/etc/x",
    "1040814000 | strftime('%Y-%m')": "2002-12",
    "'a' | hmac_compute('b')": "cb448b440c42ac8ad084fc8a8795c98f5b7802359c305eabd57ecdb20e248896",
    "'héllo' | base64_encode | base64_decode": "héllo",
    "'a,b' | method_call('split', ',')": "['a', 'b']",
    "[1, 2, 3, 4] | random_shuffle(seed='h')": "[4, 1, 3, 2]",
    "[{'a': 1}, 2, {'a': 1}, 2] | unique": "[{'a': 1}, 2]",
    "[1, 2] | symmetric_difference([2, 3])": "[1, 3]",
    "[1, [2, [3, none]]] | flatten(1)": "[1, 2, [3, None]]",
    "[1] | zip_longest([1, 2], fillvalue=0) | list": "[(1, 1), (0, 2)]",
    "[1] | compare_lists([2])": "{'new': [2], 'old': [1]}",
    "{'a': 1} | compare_dicts({'a': 2})": "{'a': {'old': 1, 'new': 2}}",
    "{'a': 1} | to_entries | from_entries": "{'a': 1}",
    "{} | append_dict_key_value('a:b', 1)": "{'a': {'b': [1]}}",
    "{'a': [5, 6]} | traverse('a:1')": "6",
    "['| a | b |', '+--+', '| x | 2 |'] | mysql_to_dict('a')": "{'x': {'a': 'x', 'b': 2}}",
    "['::1', '8.8.8.8', '10.0.0.1', 'x'] | ipaddr('private')": "['10.0.0.1', '::1']",
    "'192.0.2.0/30' | network_hosts": "['192.0.2.1', '192.0.2.2']",
    "['::1', 'x'] | ipwrap": "['[::1]', 'x']",
    "['192.0.2.1', '10.0.0.1'] | filter_by_networks(['10.0.0.0/8'])": "['10.0.0.1']",
    "'web1' is match('web\\\\d') and [] is list": "True",
    "salt['random.rand_int'](1, 100, seed=4)": "31",
    "salt.slsutil.merge({'a': [1]}, {'a': [1, 2]}, merge_lists=true)": "{'a': [1, 2]}",
    "salt.defaults.update({'n': {'l': [1]}, 'm': none}, {'l': [0]})": "{'n': {'l': [0, 1]}, 'm': {'l': [0]}}",
    "salt.slsutil.serialize('yaml', {'b': 'é', 'a': [1]})": 'a: [1]\nb: "\\xE9"',
    "salt.slsutil.serialize('configparser', {'s': {'a': 1} })": "[s]\na = 1\n\n",
    "salt.slsutil.banner(width=9, commentchar=' *', borderchar='-', title='T', text='ab')": (
        " *------*\n *      *\n *  T   *\n *      *\n * ab   *\n *------*"
    ),
}
OURS = {
    "['a' | json] | yaml": "['\"a\"']",
    "{'a': 1}.keys() | json": '["a"]',
    "(2, 1, 2) | unique": "[2, 1]",
    "'2002-12-25' | strftime('%d')": "25",
    "{'a': [{'b': 1}]} | json_query('a[].b')": "[1]",
    "ifelse(false, 1, 'G@os:Debian', 2, 3)": "2",
    "ifelse('db*', 1, true, 2, 3)": "2",
}


@pytest.mark.parametrize(("expression", "text"), [*AS_SALT.items(), *OURS.items()])
def test_expression(tmp_path, expression, text):
    assert Desk(tmp_path).text("{{ " + expression + " }}") == text


def test_yaml_keeps_the_order_of_pillar_and_context_even_after_a_merge(tmp_path):
    desk = Desk(tmp_path, pillar={"p": {"z": 1, "a": 2}})
    source = "{{ pillar.p | yaml }} {{ c | yaml }} {{ salt.slsutil.merge({'k': pillar.p}, {}) | yaml }} {{ '' ~ c }}"
    assert desk.text(source, c={"z": 1, "a": 2}) == "{z: 1, a: 2} {z: 1, a: 2} {k: {z: 1, a: 2}} {'z': 1, 'a': 2}"
    assert desk.text("{{ salt.pillar.get('p') | yaml }} {{ {'z': 1, 'a': 2} | yaml }}") == "{z: 1, a: 2} {a: 2, z: 1}"


def test_a_random_filter_is_not_fixed_when_the_template_is_compiled(tmp_path):
    desk = Desk(tmp_path)
    assert len({desk.text("{{ 20 | random_str }}") for _ in range(3)}) == 3


def test_the_host_answers_filters_about_files(project, scratch):
    (scratch / "text").write_text("é")
    (scratch / "data").write_bytes(b"\xff\0")
    (scratch / "empty").touch()
    project.write(
        {
            "states/t": """\
            {% for f in folder | list_files %}{{ f | is_text_file }} {{ f | is_bin_file }} {{ f | is_empty }}
            {% endfor %}{{ 'root' | get_uid }} {{ 'no such' | get_uid }} {{ '127.0.0.1' | dns_check(1) }}"""
        }
    )
    assert project.call("slsutil.renderer", "salt://t", "default_renderer=jinja", f"folder={scratch}").split("\n") == [
        "False False False",
        "False True False",
        "True False True",
        "True False False",
        "0 None 127.0.0.1",
    ]


def test_helpers_work_on_the_host_too(project, scratch):
    (scratch / "in").write_text("a")
    sls = f"""
        same:
          test.succeed_with_changes:
            - onlyif:
              - {{fun: hashutil.hmac_signature, args: [a, b, 'y0SLRAxCrIrQhPyKh5XJj1t4AjWcMF6r1X7Nsg4kiJY=']}}
              - {{fun: slsutil.deserialize, args: [yaml, 'true']}}
              - {{fun: random.get_str, args: [3]}}
        {{% set file = '{scratch}/in' %}}
        {{{{ salt.hashutil.digest_file(file) == 'a' | md5 }}}}-{{{{ salt.hashutil.base64_encodefile(file) | trim }}}}:
          test.nop
    """
    assert project.apply(sls).outcomes == {"same": "changed", "True-YQ==": "ok"}
