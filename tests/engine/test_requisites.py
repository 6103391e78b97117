"""The rules of requisites, guards and slots, on commands that write to a log."""

import pytest


@pytest.fixture
def logged(project, scratch):
    """Apply states in which `LOG x` appends x to a log; gives the run and the log's words."""

    def apply(sls, *options):
        log = scratch / "log"
        log.write_text("")
        ran = project.apply(sls.replace("LOG", f"echo >> {log}").replace("SCRATCH", str(scratch)), *options)
        return ran, log.read_text().split()

    return apply


def test_prereq_runs_first_and_only_before_a_change(logged):
    sls = """
        site: {file.managed: [name: SCRATCH/site, contents: new]}
        stop: {cmd.run: [name: LOG stop, prereq: [file: site]]}
        drain: {cmd.run: [name: LOG drain, prereq: [cmd: stop]]}
        start: {cmd.run: [name: LOG start, onchanges: [file: site]]}
    """
    assert logged(sls)[1] == ["drain", "stop", "start"]
    assert logged(sls)[1] == []


def test_a_failed_prereq_holds_the_change_back(logged, scratch):
    ran, _ = logged("""
        drain: {cmd.run: [name: 'false', prereq: [file: site]]}
        site: {file.managed: [name: SCRATCH/site, contents: new]}
    """)
    assert ran.outcomes == {"drain": "failed", "site": "failed"}
    assert not (scratch / "site").exists()


def test_listen_acts_once_at_the_end_and_also_after_failhard(logged):
    ran, log = logged("""
        reload: {cmd.wait: [name: LOG reload, listen: [test: 'change-*']]}
        change-1: test.succeed_with_changes
        change-2: test.succeed_with_changes
        last: {cmd.run: [name: LOG last; false, failhard: true]}
        never: {cmd.run: [name: LOG never]}
    """)
    assert log == ["last", "reload"]
    assert list(ran.states)[-1] == "listener_reload"
    assert "1 states did not start" in ran.host["warnings"][0]


def test_onfail_forms(logged):
    _, log = logged("""
        good: test.nop
        bad: test.fail_without_changes
        any: {cmd.run: [name: LOG any, onfail: [good, bad]]}
        all: {cmd.run: [name: LOG all, onfail_all: [good, bad]]}
        none: {cmd.run: [name: LOG none, onfail: [good]]}
        either: {cmd.run: [name: LOG either, require_any: [bad, good]]}
    """)
    assert log == ["any", "either"]


def test_noop_says_what_it_would_have_triggered(logged):
    ran, log = logged("""
        held: {test.succeed_with_changes: [noop: true]}
        watches: {cmd.wait: [name: LOG watches, watch: [held]]}
        changes: {cmd.run: [name: LOG changes, onchanges: [held]]}
        listens: {cmd.wait: [name: LOG listens, listen: [held]]}
        precedes: {cmd.run: [name: LOG precedes, prereq: [held]]}
        rescues: {cmd.run: [name: LOG rescues, onfail: [held]]}
        requires: {cmd.run: [name: LOG requires, require: [held]]}
    """)
    assert log == ["requires"]
    for id_ in ("watches", "changes", "listens", "precedes"):
        assert "would have been triggered by case: held" in ran.states[id_]["comment"]


def test_retry_check_cmd_slots_and_use(logged):
    ran, log = logged("""
        lucky: {cmd.run: [name: LOG try; test $(grep -c try SCRATCH/log) = 3, retry: {attempts: 5, interval: 0}]}
        refuted: {cmd.run: [name: 'true', check_cmd: 'false']}
        model: {cmd.wait: [env: {WORD: '__slot__:salt:test.echo("a,b") ~ !'}]}
        borrower: {cmd.run: [name: LOG $WORD, use: [cmd: model]]}
    """)
    assert log == ["try", "try", "try", "a,b!"]
    assert (ran.outcomes["lucky"], ran.outcomes["refuted"]) == ("changed", "failed")


def test_parallel_states_overlap(logged):
    ran, log = logged("""
        slow: {cmd.run: [name: 'until test -e SCRATCH/go; do sleep 0.02; done; LOG slow', parallel: true]}
        quick: {cmd.run: [name: LOG quick; touch SCRATCH/go]}
        after: {cmd.run: [name: LOG after, require: [slow]]}
    """)
    assert (log, list(ran.states)) == (["quick", "slow", "after"], ["slow", "quick", "after"])


def test_a_writing_function_is_refused_in_a_dry_run_and_under_noop(logged, scratch):
    guard = "onlyif: [{fun: file.touch, args: [SCRATCH/made]}]"
    for sls, options in [(f"a: {{test.nop: [{guard}]}}", ["--test"]), (f"a: {{test.nop: [noop: true, {guard}]}}", [])]:
        assert "would change the host" in logged(sls, *options)[0].states["a"]["comment"]
    assert logged("{{ salt['file.touch']('SCRATCH/made') }}", "--test")[0].code == 1
    assert not (scratch / "made").exists()


def test_a_state_that_runs_out_of_time_fails_alone(logged):
    sls = "slow: {cmd.run: [name: sleep 600, state_timeout: 0.2]}\nnext: {cmd.run: [name: LOG next]}"
    ran, log = logged(sls)
    assert (ran.outcomes, log) == ({"slow": "failed", "next": "changed"}, ["next"])


def test_state_single_is_an_apply_of_one_state(project, scratch):
    project.write({"states/text": "hello"})
    words = ["state.single", "file.managed", f"name={scratch}/a", "source=salt://text"]
    (dry,) = project.call(*words, "test=True").values()
    assert dry["result"] is None and not (scratch / "a").exists()
    assert project.on_hosts("call", *words).code == 0 and (scratch / "a").read_text() == "hello"
    assert project.on_hosts("call", "state.single", "test.fail_without_changes", "x").code == 2


def test_runas_and_umask_reach_the_tools_of_any_state(project, host):
    sls = "/home/deploy/repo: {git.present: [bare: true, runas: deploy, umask: '077']}"
    assert project.apply(sls).code == 0
    assert host.sh("stat -c '%U %a' /home/deploy/repo/HEAD") == "deploy 600\n"


def test_prereq_fails_for_a_target_that_could_only_fail_but_runs_for_one_that_it_may_mend(logged):
    ran, log = logged("""
        stop: {cmd.run: [name: LOG stop, prereq: [file: broken]]}
        broken: {file.managed: [name: SCRATCH/broken, source: 'salt://nothing']}
        folder: {file.directory: [name: SCRATCH/folder, prereq: [file: inside]]}
        inside: {file.managed: [name: SCRATCH/folder/inside]}
    """)
    assert ran.outcomes == {"stop": "failed", "broken": "failed", "folder": "changed", "inside": "changed"}
    assert log == []


def test_a_listener_without_a_reaction_fails_once(logged):
    sls = """
        source: {file.managed: [name: SCRATCH/source]}
        deaf: {file.managed: [name: SCRATCH/deaf, listen: [file: source]]}
        hearing: {test.succeed_with_changes: [listen: [file: source]]}
    """
    ran, _ = logged(sls)
    assert (ran.outcomes["listener_deaf"], ran.outcomes["listener_hearing"]) == ("failed", "changed")
    assert logged(sls)[0].code == 0


def test_a_bare_id_in_an_in_form_stands_for_its_first_module(logged, scratch):
    _, log = logged("""
        bad: {test.fail_without_changes: [require_in: [both]]}
        both: {file.managed: [name: SCRATCH/held], cmd.run: [name: LOG free]}
    """)
    assert log == ["free"]
    assert not (scratch / "held").exists()


def test_a_state_with_an_order_takes_no_number_from_those_after_it(logged):
    _, log = logged("""
        late: {cmd.run: [name: LOG late, order: last]}
        between: {cmd.run: [name: LOG between, order: 10000.5]}
        one: {cmd.run: [name: LOG one]}
        two: {cmd.run: [name: LOG two]}
    """)
    assert log == ["one", "between", "two", "late"]


def test_empty_guards_and_check_cmd_behind_a_guard(logged):
    ran, log = logged("""
        no-paths: {cmd.run: [name: LOG a, creates: []]}
        no-command: {cmd.run: [name: LOG b, unless: '']}
        checked: {cmd.run: [name: LOG c, unless: 'true', check_cmd: ['false']]}
        not-excused: {cmd.run: [name: LOG d, onlyif: [fun: no.such], check_cmd: ['true']]}
    """)
    assert ran.outcomes == {"no-paths": "ok", "no-command": "failed", "checked": "failed", "not-excused": "failed"}
    assert log == []


def test_grains_that_cannot_be_reloaded_fail_only_that_state(logged, scratch):
    sls = """
        spoil: {file.managed: [name: SCRATCH/grains, contents: 'a: [', reload_grains: true]}
        next: {cmd.run: [name: LOG next]}
    """
    ran, _ = logged(sls, "--option", f"grains_dir={scratch}")
    assert ran.outcomes == {"spoil": "failed", "next": "changed"}


def test_commands_get_a_posix_shell_whatever_the_login_has(project):
    project.env["SHELL"] = "/usr/bin/fish"
    assert project.call("cmd.run", "echo $0") == "/bin/sh"
