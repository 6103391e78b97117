"""Forms that public formulas rely on."""


def test_both_of_a_repeated_in_form_count(project):
    ran = project.apply("""
        a: test.nop
        b: test.nop
        first:
          test.fail_without_changes:
            - require_in: [test: a]
            - require_in: [test: b]
    """)
    assert ran.outcomes == {"first": "failed", "a": "failed", "b": "failed"}


def test_a_cycle_that_only_includes_make_is_undone_with_a_warning(project):
    files = {
        "states/config.sls": "include: [service]\nconfig: test.succeed_with_changes",
        "states/service.sls": "include: [config]\nservice: {test.nop: [require: [sls: config]]}",
    }
    project.write(files)
    ran = project.apply("include: [config]")
    assert list(ran.states) == ["config", "service"]
    assert "cycle through includes" in ran.host["warnings"][0]
    project.write({"states/config.sls": "include: [service]\nconfig: {test.nop: [require: [sls: service]]}"})
    assert "requisites form a cycle" in project.apply().host["error"]
