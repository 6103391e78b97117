"""Batches, failure limits and steps across hosts. Each host here is this machine, with a state folder of its own."""

import pytest

from orchestrator.report.exit_codes import exit_code


@pytest.fixture
def six(project, scratch):
    entries = "".join(f"  n{n}: {{state_dir: {project.folder}/n{n}}}\n" for n in range(1, 7))
    project.write({"hosts": f"defaults: {{via: local, pillar: {{scratch: {scratch}}}}}\nhosts:\n{entries}"})
    project.hosts = ["-i", "hosts"]
    return project


def statuses(ran):
    return " ".join(host["status"] for host in ran.hosts.values())


def failing_on(*names):
    return f"a: {{{{ 'test.fail_without_changes' if grains.id in {list(names)} else 'test.nop' }}}}"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], "ok failed failed ok ok ok"),
        (["--batch", "1,2,50%"], "ok failed failed skipped skipped skipped"),
        (["--batch", "1"], "ok failed skipped skipped skipped skipped"),
        (["--batch", "1", "--max-fail", "1"], "ok failed failed skipped skipped skipped"),
        (["--batch", "34%", "--max-fail", "34%"], "ok failed failed ok ok ok"),
        (["-j", "1", "--max-fail", "0"], "ok failed skipped skipped skipped skipped"),
    ],
)
def test_when_a_rollout_stops(six, options, expected):
    ran = six.apply(failing_on("n2", "n3"), *options)
    assert (ran.code, statuses(ran)) == (2, expected)


def test_a_failed_health_command_ends_the_rollout(six):
    ran = six.apply(failing_on(), "--batch", "2", "--health", "echo sick; false")
    assert (ran.code, statuses(ran)) == (2, "failed failed skipped skipped skipped skipped")
    assert ran.hosts["n1"]["error"] == "the health command exited with 1: sick"


def test_the_run_timeout_skips_the_rest_and_is_no_success(six):
    ran = six.on_hosts("run", "--batch", "5", "--batch-wait", "600", "--run-timeout", "3", "true")
    assert (ran.code, ran.hosts["n6"]["status"]) == (4, "skipped")


def test_the_first_row_of_exit_codes_wins():
    order = ["invalid", "failed", "unknown", "locked", "changed", "ok"]
    assert [exit_code(order[start:], detailed=True) for start in range(6)] == [1, 2, 4, 75, 3, 0]
    assert [exit_code(order, 2, True), exit_code(order, None, True), exit_code([]), exit_code(["changed"])] == [
        130,
        70,
        64,
        0,
    ]
    assert exit_code(["changed", "skipped"], detailed=True) not in (0, 3)


STEPS = """
    web: {salt.state: [tgt: 'n[1-2]', sls: [mark], pillar: {word: web}, batch: 1, require: [salt: db]]}
    db: {salt.state: [tgt: n3, sls: [mark], pillar: {word: {{ pillar.word }}}]}
    tell: {salt.function: [name: test.echo, tgt: n4, arg: [told], onchanges: [salt: web]]}
    rescue: {salt.function: [name: test.ping, tgt: n5, onfail: [salt: db]]}
"""
MARK = "mark: {cmd.run: [name: 'test {{ pillar.word }} != bad && echo {{ grains.id }} >> {{ pillar.scratch }}/log']}"


def test_steps_run_in_order_and_a_failed_one_holds_back_the_rest(six, scratch):
    six.write({"states/steps.sls": STEPS, "states/mark.sls": MARK})
    failed = six.on_hosts("orchestrate", "steps", "--set", "word=bad")
    assert (failed.code, statuses(failed)) == (2, "skipped skipped failed ok changed")
    assert six.on_hosts("orchestrate", "steps", "--set", "word=good", "--test").code == 0
    assert not (scratch / "log").exists()
    done = six.on_hosts("orchestrate", "steps", "--set", "word=good")
    assert (done.code, (scratch / "log").read_text().split()) == (0, ["n3", "n1", "n2"])
    assert done.hosts["n4"]["states"][0]["changes"] == {"ret": "told"}


def test_mistakes_in_steps_stop_all_of_them(six, scratch):
    steps = f"""
        first: {{salt.function: [name: cmd.run, tgt: n1, arg: [touch {scratch}/ran]]}}
        typo: {{salt.state: [tgt: n1, slss: [a]]}}
        nobody: {{salt.state: [tgt: 'web*', highstate: true]}}
        local: cmd.run
    """
    six.write({"states/steps.sls": steps})
    ran = six.on_hosts("orchestrate", "steps")
    assert ran.code == 1 and not (scratch / "ran").exists()
    for words in (
        "steps.sls:3: orch's salt.state has no argument `slss`",
        "steps.sls:4: no host",
        "steps.sls:5: a step is",
    ):
        assert words in ran.hosts["n1"]["error"]
