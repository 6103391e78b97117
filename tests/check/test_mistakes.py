"""What `orch check` finds, and where."""

import json

import pytest

# For each line that is marked `# SEVERITY: WORDS`, there must be such a finding, and no other line may have one.
TREE = {
    "states/top.sls": """\
        base:
          '*':
            - arguments
            - links
            - sources
            - calls
          'G@os:Windows':  # note: no sample host matches
            - windos  # error: did you mean `windows`?
          'E@db\\d+\\.(eu|us)':
            - db
          'G@roles:web and not G@stage:test':
            - web
          'G@os:Fedora':
            - fedora
        """,
    "states/windows.sls": "",
    "states/db.sls": "db: {pkg.instaled: []}  # error: did you mean `pkg.installed`?",
    "states/web.sls": "web: {{ grains['roles'] | nosuch }}  # error: nosuch",
    "states/fedora.sls": "lv: {lvm.lv_present: []}  # error: orch lacks Salt's state `lvm.lv_present`",
    "states/arguments.sls": """\
        /a:
          file.managed:
            - sorce: salt://a  # error: did you mean `source`?
            - makedir: true  # warning: did you mean `makedirs`?
            - replace: 'false'  # warning: any text counts as true
            - mode: 0999  # error: not an octal mode
            - user: [a, b]  # error: not a list
            - group: 5
            - dir_mode: '755'
        b:
          file.directory: []  # error: is `name` missing?
        /c:
          file.symlink: []  # error: needs the argument `target`
        d:
          pkg.installed:
            - downloadonly: true  # error: orch lacks the argument `downloadonly`
            - version: 1.2
            - refresh: 1
        /e:
          file.managed:
            - source: salt://files/plain
            - contents: text  # error: only one of `source` and `contents`
            - context: [{a: 1}]  # error: write its keys without `- `
        g:
          cmd.wait:
            - runsa: a  # warning: did you mean `runas`?
        f:
          cmd.run:
            - timeout: soon  # error: must be a number
            - cwd: __slot__:salt:environ.get(HOME)
        """,
    "states/links.sls": """\
        one:
          test.nop:
            - require:
              - test: two  # error: requisites form a cycle
              - pkg: three  # error: did you mean `test: three`?
        two:
          test.nop:
            - require: [one]
            - listen:
              - test: tree  # error: did you mean `three`?
        three: test.nop
        """,
    "states/sources.sls": """\
        /s1:
          file.managed:
            - source: salt://files/plian  # error: did you mean `salt://files/plain`?
        /s2:
          file.managed:
            - source: [salt://absent, salt://files/plain]
        /s3:
          file.managed:
            - source: [salt://absent, salt://gone]  # error: none of its 2 sources
        /s4:
          file.managed:
            - source: [salt://absent, /on/the/host]
        /s5:
          file.managed:
            - source: salt://files  # error: use file.recurse
        /s6:
          file.recurse:
            - source: salt://files
            - template: jinja
            - context: {port: 1}
        /s7:
          file.managed:
            - source: https://example.org/a  # error: needs `source_hash`
        /s8:
          file.managed:
            - source: salt://absent  # warning: there is no file
            - onlyif: test -d /srv
        /s9:
          file.managed:
            - contents_pillar: shop:kye  # error: there is no key `shop:kye`
        /s10:
          file.managed:
            - source: salt://files/plain
            - template: mako  # error: `template: mako`
        /s11:
          file.managed:  # note: needs slots or accumulators
            - source: salt://late
            - template: jinja
            - context: {a: '__slot__:salt:test.echo(a)'}
        tool:
          pkg.installed:
            - sources: [{tool: 'salt://tool.deb'}]  # error: there is no file salt://tool.deb
        salt://gone.sh:
          cmd.script: []  # error: there is no file salt://gone.sh
        """,
    "states/late": "{% fi %}  # error: bad Jinja",
    "states/files/plain": "plain",
    "states/files/config": "{{ port }}\n{{ pillar.shop.prot }}  # error: did you mean `port`?",
    "states/calls.sls": """\
        {% if grains.os == 'Gentoo' %}{{ salt['pillar.gte']('a') }}{% endif %}  # warning: `pillar.get`?
        {# {{ salt['pillar.gte']('a') }} #}
        {% if grains.os == 'Windows' %}{{ salt['reg.read_value']('a') }}{% endif %}
        {% if pillar.get('rare') %}
        rare:
          service.runing:  # warning: did you mean `service.running`?
            - enable: true
        {% endif %}
        run:
          module.run:
            - service.restrat: [a]  # error: did you mean `service.restart`?
            - unless:  # error: wrong arguments for file.file_exists
              - fun: file.file_exists
        own:
          shop.open: []  # note: the tree's own Python
        """,
    "states/_states/shop.py": "def open_(name): pass",
    "pillar/top.sls": "base: {'*': [shop]}",
    "pillar/shop.sls": "shop: {port: 1, key: k}",
}


def found(project, *words):
    report = project.orch("check", "--out", "json", *words).report
    assert report["exit_code"] == int(report["errors"] > 0)
    return report["findings"]


def test_each_mistake_is_found_once_at_its_line_and_nothing_else_is(project):
    project.write(TREE)
    wanted = {
        (name, number): tuple(line.partition("  # ")[2].split(": ", 1))
        for name, text in TREE.items()
        for number, line in enumerate(text.split("\n"), 1)
        if "  # " in line
    }
    findings = found(project)
    for finding in findings:
        assert (finding["file"], finding["line"]) in wanted, finding
        severity, words = wanted.pop((finding["file"], finding["line"]))
        assert finding["severity"] == severity and words in finding["message"], finding
    assert not wanted


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("a: test.nop\n{% if true %}\n", 2, "bad Jinja"),
        ("a: test.nop\nb:\n\t- c\n", 3, ""),
        ("a: {{ salt['grains.gte']('os') }}", 1, "did you mean `grains.get`?"),
        ("a: {{ salt['lvm.lvdisplay']() }}", 1, "orch lacks Salt's function"),
        ("a: {{ salt['file.file_exists']() }}", 1, "wrong arguments"),
        ("a: {{ grains['os_famly'] }}", 1, "did you mean `os_family`?"),
        ("{% set a = {'b': 1} %}\na: {{ a.zzz }}", 2, "zzz"),
        ("{% set a = salt['cmd.run']('id') %}\na: {{ nowhere }}", 2, "'nowhere' is undefined"),
        ("{% set a = salt['cmd.run']('id') %}\na: {{ {'port': 1}.prot }}", 2, "did you mean `port`?"),
        ("{% set a = salt['cmd.run']('id') %}\na: b: {{ a }}", 2, "bad YAML"),
        ("include:\n  - goood", 2, "did you mean `good`?"),
        ("include: [good]\n\nfine: test.nop", 1, "already declared"),
        ("include: [good]\nextend:\n  fien: {test: []}", 3, "did you mean `fine`?"),
        ("#!mako|yaml\n", 1, "orch has no renderer `mako`"),
        ("#!py\ndef run(:\n", 2, "bad Python"),
    ],
)
def test_what_stops_a_file_is_an_error(project, text, line, words):
    project.write({"states/case.sls": text, "states/good.sls": "fine: test.nop"})
    (error,) = [each for each in found(project, "case") if each["severity"] != "note"]
    assert (error["severity"], error["line"], error["only_on"]) == ("error", line, [])
    assert words in error["message"]


def test_what_is_called_an_error_does_fail_the_state(project, scratch):
    wrong = ["mode: 999", "mode: [1]", "user: [a]", "group: {a: b}", "context: [1]", "defaults: text", "template: [a]"]
    states = [f"file.managed: [{{name: {scratch}/a}}, {{contents: a}}, {{{each}}}]" for each in wrong]
    states += [f"cmd.run: [{{name: 'true'}}, {{{each}}}]" for each in ("timeout: soon", "cwd: [a]", "runas: [a]")]
    states += [f"file.directory: [{{name: {scratch}/b}}, {{{each}}}]" for each in ("dir_mode: rwx", "mode: 9")]
    states += [f"ini.options_present: [{{name: {scratch}/c}}, {{sections: text}}]", "test.nop: [{unless: [1]}]"]
    ran = project.apply("".join(f"s{number}: {{{state}}}\n" for number, state in enumerate(states, 1)))
    assert set(ran.outcomes.values()) == {"failed"}, ran.outcomes
    errors = {each["line"] for each in found(project, "case") if each["severity"] == "error"}
    assert errors == set(range(1, len(states) + 1))


def test_the_formats_and_exit_codes(project):
    project.write({"states/a,b/init.sls": "a:\n  pkg.installed:\n    - refrsh%: 1\n", "states/bad.sls": "a: [\n"})
    project.write({"states/top.sls": "base: {'*': ['a*']}"})
    text = project.orch("check")
    assert text.code == 0 and text.stdout.startswith("states/a,b/init.sls:3: warning: ")
    assert ">    3 |     - refrsh%: 1" in text.stdout and "0 errors, 1 warning" in text.stdout
    assert project.orch("check", "--strict").code == 1
    annotation = project.orch("check", "--out", "github").stdout.split("\n")[0]
    assert annotation.startswith("::warning file=states/a%2Cb/init.sls,line=3,title=orch check::")
    assert "`refrsh%25`" in annotation
    events = [json.loads(line) for line in project.orch("check", "bad", "--out", "jsonl").stdout.splitlines()]
    assert [each["event"] for each in events] == ["finding", "check_finished"] and events[1]["exit_code"] == 1
    wrong = project.orch("check", "--platform", "debain-12")
    assert wrong.code == 64 and "did you mean `debian-12`?" in wrong.stderr


def test_secrets_and_control_characters_stay_out_of_every_format(project):
    project.write(
        {
            "pillar/top.sls": "base: {'*': [good, bad]}",
            "pillar/good.sls": "token: opensesame1",
            "pillar/bad.sls": "password: hunter2hunter2\n  other: [\n",
            "states/case.sls": '"a\\e[2J\\n::error::x": {file.absent: []}',
            "states/leak.sls": "/a: {file.managed: [{source: 'salt://{{ pillar.token }}'}]}",
        }
    )
    for out in ("text", "json", "github"):
        shown = project.orch("check", "case", "--out", out).stdout
        assert "pillar/bad.sls" in shown and "absolute path" in shown
        assert "hunter2" not in shown and "\x1b" not in shown and "\n::error::x" not in shown
    assert "hunter2" in project.orch("check", "case", "--show-secrets").stdout
    project.write({"pillar/bad.sls": ""})
    leak = project.orch("check", "leak")
    assert leak.code == 1 and "opensesame1" not in leak.stdout
