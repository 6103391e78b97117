"""`orch init`."""


def test_the_project_passes_its_check_and_nothing_is_overwritten(project):
    project.write({"taken/states/top.sls": "mine", "blocked/pillar": "a file"})
    for folder, name in [("taken", "top.sls"), ("blocked", "pillar")]:
        before = sorted((project.folder / folder).rglob("*"))
        refused = project.orch("init", folder)
        assert refused.code == 64 and name in refused.stderr
        assert sorted((project.folder / folder).rglob("*")) == before
    written = project.orch("init", "--out", "json").report["written"]
    for name in ("orch.yml", "inventory.yml"):
        assert (project.folder / name).read_text().split("\n")[0].partition("$schema=")[2] in written
    checked = project.orch("check", "--strict", "--platform", "all", "--out", "json").report
    assert checked["findings"] == [] and checked["checked"]["states"] == 3


def test_the_project_applies_twice(project, host):
    assert project.orch("init").code == 0
    first, second = project.on_hosts("apply"), project.on_hosts("apply")
    assert first.outcomes["motd-file"] == "changed"
    assert "is a server on Debian" in first.states["motd-show"]["changes"]["stdout"]
    assert set(second.outcomes.values()) == {"ok"}
