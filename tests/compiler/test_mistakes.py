"""A tree that does not compile runs no state, and its error says where and why."""


def error_of(project, sls):
    ran = project.apply(sls)
    assert (ran.code, ran.host["status"], ran.host["states"]) == (1, "invalid", [])
    assert "Traceback" not in ran.host["error"] + ran.stderr
    return ran.host["error"]


def test_all_mistakes_come_at_once_with_their_source_lines(project):
    error = error_of(
        project,
        """\
        {% for n in range(3) %}
        filler-{{ n }}: test.nop
        {% endfor %}
        nginx: pkg.installed
        a:
          cmd.run:
            - unles: 'true'
            - require:
              - pkg: ngnix
              - file: nginx
        b:
          file.managed:
            - sorce: salt://b
            - retry: {atempts: 2}
        """,
    )
    for line, words in [
        (7, "`unless`?"),
        (9, "`nginx`?"),
        (10, "`pkg: nginx`?"),
        (13, "`source`?"),
        (14, "`attempts`?"),
    ]:
        assert any(f"case.sls:{line}:" in row and words in row for row in error.splitlines()), (line, error)


def test_an_error_names_the_include_chain_and_shows_the_text(project):
    project.write({"states/middle.sls": "\ninclude: [inner]", "states/inner.sls": "a: test.nop\nb: {{ nowhere }}"})
    error = error_of(project, "include: [middle, midle]")
    assert "inner.sls:2" in error and "b: {{ nowhere }}" in error
    assert error.index("included from states/middle.sls:2") < error.index("included from states/case.sls:1")
    assert "no SLS `midle`" in error and "`middle`?" in error


def test_a_cycle_is_shown_as_a_path_with_each_edge(project):
    error = error_of(
        project, "a: {test.nop: [require: [b]]}\nb: test.nop\nc: {test.nop: [watch: [a], require_in: [b]]}"
    )
    assert "`a` waits for test.nop `b` (require, states/case.sls:1)" in error
    assert "`b` waits for test.nop `c` (require, states/case.sls:3)" in error
    assert "`c` waits for test.nop `a` (watch, states/case.sls:3)" in error


def test_malformed_declarations(project):
    project.write({"states/other.sls": "twice: test.nop"})
    error = error_of(
        project,
        """
        include: [other, {other: {nop: true}}]
        twice: test.nop
        80: test.nop
        colon: {test.nop: }
        two: {file.managed: [], file.append: []}
        unlisted: {cmd.run: {name: x}}
        word: {cmd.run: [name echo]}
        held: {cmd.run: [noop: 'no']}
        extend: {nowhere: {cmd.run: []}}
        """,
    )
    expected = ["`noop`?", "already declared", "in quotes", "drop the colon", "two functions", "must be a list"]
    for words in [*expected, "`: ` missing", "true or false", "cannot extend"]:
        assert words in error


def test_endless_includes_are_refused(project):
    assert "nest more than" in error_of(project, "include: [{case: {with: {n: {{ n | default(0) + 1 }} }}}]")


def test_unknown_things_that_are_no_near_miss_warn_or_fail_alone(project, scratch):
    ran = project.apply(f"""
        stray: {{file.directory: [name: {scratch}, dirmode: 755, required: true]}}
        unknown: file.manged
        incomplete: file.symlink
    """)
    assert ran.outcomes == {"stray": "ok", "unknown": "failed", "incomplete": "failed"}
    assert "case.sls:2" in ran.host["warnings"][0] and "`dir_mode`?" in ran.host["warnings"][0]
    assert "`file.managed`?" in ran.states["unknown"]["comment"] and "`target`" in ran.states["incomplete"]["comment"]


def test_too_many_links_are_refused(project):
    sls = "".join(f"a{number}: test.nop\nb{number}: {{test.nop: [require: ['a*']]}}\n" for number in range(1500))
    assert "more than 2,000,000 links" in error_of(project, sls)
