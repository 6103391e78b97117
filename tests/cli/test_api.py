import asyncio
from dataclasses import replace

import pytest

from orchestrator import api


@pytest.fixture
def hosts(tmp_path):
    return [replace(api.LOCAL, name=name, state_dir=str(tmp_path / name)) for name in ("a", "b")]


def test_blocking_calls(hosts, project, scratch):
    project.write(
        {"states/top.sls": "base: {a: [one]}", "states/one.sls": "{{ pillar.id }}: test.succeed_with_changes"}
    )
    assert api.run(hosts, "echo hi").hosts["b"].command.stdout == b"hi\n"
    assert api.call(hosts, "test.echo", [{1: None}]).hosts["a"].returned.value == {1: None}
    report = api.apply(hosts, api.load_tree(project.folder / "states", overrides={"id": "x"}), test=True)
    assert (report.exit_code, [host.status for host in report.hosts.values()]) == (1, ["changed", "invalid"])
    assert (report.hosts["a"].states[0].id, report.hosts["a"].states[0].result) == ("x", None)
    with pytest.raises(api.UsageError):
        api.load_tree(scratch / "nowhere")


def test_events_blocking_and_async(hosts):
    async def collect():
        return [event async for event in api.Run(api.CommandJob("exit 3"), hosts[:1])]

    for events in (list(api.Run(api.CommandJob("exit 3"), hosts[:1])), asyncio.run(collect())):
        assert [type(event) for event in events] == [api.RunStarted, api.HostStarted, api.HostFinished, api.RunFinished]
        assert events[-1].exit_code == 2


def test_stopping_keeps_the_report(hosts):
    run = api.Run(api.CommandJob("echo up; sleep 600"), hosts, api.Settings(rollout=api.Rollout(1), stream=True))
    statuses = []
    for event in run:
        if isinstance(event, api.Output):
            run.stop()
        elif isinstance(event, api.HostFinished):
            statuses.append(event.outcome.status)
    assert statuses == ["unknown", "skipped"]
