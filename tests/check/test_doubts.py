"""What `orch check` must not call an error, since a real host may differ from what it made up."""

import json

import pytest


def check(project, files, *words):
    """For each finding but the list of made-up answers: its severity, what it says, and where it holds."""
    project.write({name if "/" in name else f"states/{name}": text for name, text in files.items()})
    findings = project.orch("check", "--out", "json", *words).report["findings"]
    return [(it["severity"], f"{it['message']} {it['doubt']}", it["only_on"]) for it in findings if it["file"]]


def severities(findings):
    return {finding[0] for finding in findings}


@pytest.mark.parametrize(
    "text",
    [
        "a: {{ salt['cmd.run']('uname -a').split()[3] }}",
        "{{ salt['user.info']('shop').home }}/a: {file.managed: []}",
        "/a:\n  file.managed:\n    - source: salt://{{ salt['pkg.version']('shop') }}.conf",
        "{% if salt['cmd.run']('a') == 'b' %}\nhidden: test.nop\n{% endif %}\nb: {test.nop: [{require: [hidden]}]}",
        "{% if salt['file.file_exists']('/a') %}\nhid: test.nop\n{% endif %}\nb: {test.nop: [{require: [hid]}]}",
        "a: {{ salt['mine.get']('*', 'network.ip_addrs').db1 }}",
    ],
)
def test_a_made_up_answer_causes_no_error(project, text):
    findings = check(project, {"case.sls": text}, "case", "--strict")
    assert severities(findings) == {"note"} and all("made-up answer" in finding[1] for finding in findings)


@pytest.mark.parametrize(
    "expression",
    ["grains.id.split('-')[1]", "grains['ip4_interfaces']['eth1'][0]", "salt['grains.get']('fqdn_ip6') | first"],
)
def test_a_made_up_machine_causes_no_error(project, expression):
    ((severity, words, _),) = check(project, {"case.sls": "{{ " + expression + " }}: test.nop"}, "case")
    assert severity == "warning" and "is made up" in words


def test_a_plain_mistake_counts_on_either_side_of_a_question_to_the_host(project):
    text = "a:\n{% if salt['file.file_exists']('/a') %}\n  cmd.rnu: []\n{% else %}\n  cmd.wiat: []\n{% endif %}"
    assert [finding[0] for finding in check(project, {"case.sls": text}, "case")] == ["error", "error"]


def test_platforms(project):
    files = {
        "typo.sls": "{% if grains.os_family == 'RedHat' %}\na: pkg.instaled\n{% endif %}",
        "map.sls": "{{ {'Debian': 'apache2'}[grains.os_family] }}: pkg.installed",
        "refuses.sls": "{% if grains.os_family != 'Debian' %}{{ raise('only Debian') }}{% endif %}",
        "needs.sls": "{% if grains.os == 'Rocky' %}\ninclude: [epel]\n{% endif %}",
        "link.sls": "{% if grains.os != 'Rocky' %}\nkey: test.nop\n{% endif %}\na:\n  test.nop:\n    - require: [key]",
    }
    ((severity, _, where),) = check(project, files, "typo")
    assert (severity, where) == ("error", ["rocky-9"])
    for sls in ("map", "needs", "link"):
        assert severities(check(project, {}, sls)) == {"warning"}
        ((severity, _, where),) = check(project, {}, sls, "--platform", "debian-12,rocky-9")
        assert (severity, where) == ("error", ["rocky-9"])
    assert check(project, {}, "map", "--platform", "debian-12") == []
    assert severities(check(project, {}, "refuses", "--platform", "all")) == {"note"}


def test_names_grains_and_pillar_are_sure_only_once_they_are_given(project):
    files = {
        "top.sls": "base: {'web*': [case]}",
        "case.sls": "/a:\n  file.managed:\n    - source: salt://{{ grains.id }}.conf",
        "web7.conf": "",
        "role.sls": "{{ grains['role'] }}: test.nop",
        "key.sls": "{{ pillar['shop'] }}: test.nop",
        "./hosts.yml": "hosts: {web7: {grains: {role: a}, pillar: {shop: b}}, web8: {}}",
    }
    assert severities(check(project, files)) == {"warning"}
    ((severity, _, where),) = check(project, {}, "-i", "hosts.yml")
    assert (severity, where) == ("error", ["web8"])
    assert check(project, {}, "case", "role", "key", "-i", "hosts.yml", "-t", "web7") == []
    assert "--grains" in check(project, {}, "role")[0][1]
    assert check(project, {"./grains.yml": "role: a"}, "role", "--grains", "grains.yml") == []
    assert severities(check(project, {}, "key")) == {"warning"}
    assert severities(check(project, {"pillar/top.sls": "base: {'*': [a]}", "pillar/a.sls": "a: 1"}, "key")) == {
        "error"
    }
    more = {"pillar/top.sls": "base: {'*': [a], web7: [b]}", "pillar/b.sls": "shop: b"}
    assert severities(check(project, more, "key")) == {"warning"}


def test_grains_that_were_saved_from_a_host(project):
    saved = project.on_hosts("show", "grains")
    files = {"./saved.json": saved.stdout, "top.sls": "base: {local: [role]}", "role.sls": "{{ grains['role'] }}: a"}
    assert severities(check(project, files, "--grains", "saved.json")) == {"error"}
    checked = json.loads(project.orch("check", "--grains", "saved.json", "--out", "json").stdout)["checked"]
    assert (checked["hosts"], checked["platforms"]) == (["local"], [])


def test_nothing_of_the_tree_runs_here(project, scratch):
    python = f"open('{scratch}/ran', 'w')\ndef run(): return {{}}\n"
    files = {
        "case.sls": f"""\
            {{% do salt['cmd.run']('touch {scratch}/ran') %}}
            {{% do salt['file.touch']('{scratch}/ran') %}}
            {{% do salt['slsutil.renderer']('salt://code', default_renderer='py') %}}
            include: [python]
            /a: {{file.managed: [{{source: 'salt://code'}}, {{template: py}}, {{require: [unseen]}}]}}
            """,
        "python.sls": f"#!py\n{python}",
        "code": python,
        "states/_grains/g.py": python,
        "pillar/top.sls": "base: {'*': [hidden]}",
        "pillar/hidden.sls": "#!yaml|gpg\nkey: |\n  -----BEGIN PGP MESSAGE-----\n  a\n  -----END PGP MESSAGE-----",
        "./orch.yml": f"option: {{ext_pillar: [{{cmd_yaml: touch {scratch}/ran}}]}}",
    }
    findings = check(project, files, "case")
    assert list(scratch.iterdir()) == []
    assert [words for severity, words, _ in findings if severity != "note"] == [
        "it calls file.touch, which changes the host, so a dry run of it fails None"
    ]


def test_a_top_file_that_gives_nothing(project):
    project.write({"states/top.sls": "base: {'db*': [a]}", "states/a.sls": "a: test.nop"})
    assert project.orch("check", "--strict").code == 0
    assert "assigns nothing to web1, web2" in project.orch("check", "-i", "web1,web2").stdout
    project.write({"states/top.sls": ""})
    assert project.orch("check").code == 1
