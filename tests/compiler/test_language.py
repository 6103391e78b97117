"""What a tree compiles to."""

import pytest

from orchestrator import yaml_io


def low(project, files, *words):
    project.write({f"states/{name}": text for name, text in files.items()})
    ran = project.on_hosts("show", "low", "case", *words)
    assert ran.code == 0, ran.host["error"]
    return ran.host["return"]


def ids(chunks):
    return " ".join(chunk["__id__"] for chunk in chunks)


def test_includes_come_first_and_once(project):
    files = {
        "case.sls": "include: [web, 'parts.*']\nown: test.nop",
        "web/init.sls": "include: [.site]\nweb: test.nop",
        "web/site.sls": "include: [..common, case]\nsite: test.nop",
        "common.sls": "common: test.nop",
        "parts/b.sls": "b: test.nop",
        "parts/a.sls": "include: [common]\na: test.nop",
    }
    assert ids(low(project, files)) == "common site web a b own"


def test_one_sls_with_several_sets_of_variables(project):
    files = {
        "case.sls": "include: [{site: {with: {name: a}}}, {site: {with: {name: b}, noop: true}}]",
        "site.sls": "shared: test.nop\nsite-{{ name }}: test.nop",
    }
    assert {c["__id__"]: c.get("noop") for c in low(project, files)} == {"shared": True, "site-a": None, "site-b": True}


def test_extend_exclude_and_names(project):
    files = {
        "base.sls": "a: {cmd.wait: [cwd: /, watch: [b], names: [x, {y: [cwd: /y]}]]}\nb: test.nop\ngone: test.nop",
        "case.sls": "include: [base]\nexclude: [id: gone]\nextend: {a: {cmd.run: [cwd: /e, watch: [c]]}}\nc: test.nop",
    }
    chunks = low(project, files)
    assert ids(chunks) == "b c a a"
    shown = [(chunk["fun"], chunk["name"], chunk["cwd"], chunk["watch"]) for chunk in chunks[2:]]
    assert shown == [("run", "x", "/e", ["b", "c"]), ("run", "y", "/y", ["b", "c"])]


def test_a_state_borrows_the_order_of_one_that_waits_for_it(project):
    sls = """
        a: {test.nop: [require: [f, d]]}
        b: test.nop
        d: {test.nop: [require: [g]]}
        e: {test.nop: [order: last]}
        f: test.nop
        g: test.nop
        h: {test.nop: [order: 1]}
    """
    assert ids(low(project, {"case.sls": sls})) == "h f b g d a e"


def test_only_keeps_requisites_and_exclude_drops(project):
    sls = "a: test.nop\nb: {test.nop: [require: [a]]}\nc: {test.nop: [require_in: [b]]}\nd: test.nop"
    assert ids(low(project, {"case.sls": sls}, "--only", "b")) == "a c b"
    assert ids(low(project, {}, "--exclude", "c", "--exclude", "id:d")) == "a b"


def test_a_long_chain_written_backwards(project):
    links = "".join(f"s{n}: {{test.nop: [require: [s{n - 1}]]}}\n" for n in range(4999, 0, -1))
    assert ids(low(project, {"case.sls": links + "s0: test.nop"})).split() == [f"s{n}" for n in range(5000)]


def test_graphs(project):
    project.write({"states/case.sls": "'a\"': test.nop\nb: {cmd.wait: [watch: ['a\"']]}"})
    drawn = {form: project.on_hosts("show", "graph", "case", "--format", form).host["return"] for form in FORMS}
    assert drawn["tree"] == 'cmd.wait b\n└─ watch: test.nop a"\n'
    assert 's0 [label="test.nop a\\""]' in drawn["dot"] and 's0 -> s1 [label="watch"]' in drawn["dot"]
    assert 's0["test.nop a#34;"]' in drawn["mermaid"] and "s0 -->|watch| s1" in drawn["mermaid"]


FORMS = ("tree", "dot", "mermaid")


def test_yaml_as_salt_reads_it():
    text = "mode: 0644\nday: 2024-03-01\nhex: 0x1F\nbase: &b {x: 1, y: 1}\nmore: {<<: *b, y: 2}\nalias: *b"
    data = yaml_io.load(text)
    assert (data["mode"], data["day"], data["hex"], data["more"]) == (644, "2024-03-01", 31, {"x": 1, "y": 2})
    assert data["alias"] == data["base"] and data["alias"] is not data["base"]


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))
LADDER = "a0: &a0 []\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 500))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a: 1\na: 2", "given twice"),
        ("a:\n\tb: 1", "a tab"),
        ("a:\xa01", "no-break space"),
        ("a:\n  b:\xa01\n  c: 2", "no-break space"),
        ("```yaml\na: 1\n```", "Markdown fence"),
        ("a: &a [*a]", "no finished anchor"),
        ("a: !!python/object/apply:os.system [id]", "unknown tag"),
        ("a: 1\n---\nb: 2", "second YAML document"),
        ("[" * 100_000, "levels deep|nesting depth"),
        (BOMB, "aliases expand"),
        (LADDER, "levels deep"),
    ],
    ids=lambda value: value[:15],
)
def test_yaml_that_is_refused(text, words):
    with pytest.raises(yaml_io.YamlError, match=words):
        yaml_io.load(text)
