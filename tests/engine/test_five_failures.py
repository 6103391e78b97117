"""Failures of other tools that the design rules out."""

import pytest

from tests.support import lab


def test_a_package_is_not_merged_past_the_requisite_that_brings_its_repository(project, host):
    lab.offer("hello", "tree")
    host.sh(f"""
        mv /etc/apt/sources.list /root/all.list; mkdir /srv/first; cp {lab.PACKAGES}/hello_*.deb /srv/first
        awk -v RS= -v ORS='\\n\\n' '/^Package: hello\\n/' {lab.PACKAGES}/Packages > /srv/first/Packages
        echo 'deb [trusted=yes] file:/srv/first ./' > /etc/apt/sources.list""")
    ran = project.apply("""
        hello: pkg.installed
        tree: {pkg.installed: [{require: [{cmd: repository}]}]}
        repository:
          cmd.run:
            - name: cp /root/all.list /etc/apt/sources.list.d/ && apt-get update
            - require: [pkg: hello]
    """)
    assert list(ran.outcomes.items()) == [("hello", "changed"), ("repository", "changed"), ("tree", "changed")]


@pytest.mark.parametrize("options", [[], ["--batch", "1"], ["--batch", "50%", "--max-fail", "100%"]])
@pytest.mark.parametrize("out", ["text", "json", "jsonl"])
def test_false_and_compile_errors_never_exit_0(project, options, out):
    project.write({"states/bad.sls": "{{ nowhere }}"})
    common = [*project.hosts, "--out", out, *options]
    assert project.orch("call", "test.false", *common).code == 2
    assert project.orch("apply", "bad", *common).code == 1


def test_an_exception_in_a_guard_leaves_later_guards_working(project, scratch):
    ran = project.apply(f"""
        raises: {{cmd.run: [name: touch {scratch}/1, unless: [{{fun: file.read, args: [/nowhere]}}]]}}
        malformed: {{cmd.run: [name: touch {scratch}/2, onlyif: [[nested]]]}}
        only-if: {{cmd.run: [name: touch {scratch}/3, onlyif: 'false']}}
        unless: {{cmd.run: [name: touch {scratch}/4, unless: 'true']}}
    """)
    assert ran.outcomes == {"raises": "failed", "malformed": "failed", "only-if": "ok", "unless": "ok"}
    assert not list(scratch.iterdir())


def test_every_state_takes_a_list_of_guards(project):
    from orchestrator.runtime import runtime

    functions = sorted(runtime().index["state"])
    ran = project.apply("".join(f"{name}: {{{name}: [unless: ['true', 'true']]}}\n" for name in functions), "--test")
    assert "git.latest" in functions
    assert {state["comment"] for state in ran.states.values()} == {"not run, because its unless condition is true"}


@pytest.mark.parametrize(
    ("top", "options"),
    [
        ("include: [{group: {noop: true}}]", []),
        ("include: [member, {group: {noop: true}}]", []),
        ("include: [{group: {noop: true}}, member]", []),
        ("include: [{group: {noop: true}}, {member: {noop: false}}]", []),
        ("include: [{group: {noop: true}}]\nextend: {file: {file: [noop: false]}}", []),
        ("include: [member, {changer: {noop: true}}]", []),
        ("include: [group]", ["--noop", "gro*"]),
    ],
)
def test_noop_reaches_a_member_wherever_it_is_declared(project, scratch, top, options):
    project.write(
        {
            "states/group.sls": "include: [middle]",
            "states/middle.sls": "include: [member]",
            "states/changer.sls": "extend: {file: {file: [contents: other]}}",
            "states/member.sls": f"file: {{file.managed: [names: [{{{scratch}/a: [noop: false]}}], contents: x]}}",
        }
    )
    ran = project.apply(top, *options)
    assert (ran.code, ran.host["status"], ran.outcomes) == (0, "ok", {"file": "would change"})
    assert not list(scratch.iterdir())
