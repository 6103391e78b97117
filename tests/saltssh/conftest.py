import json

import pytest


@pytest.fixture
def salt_ssh(project):
    """Runs `orch salt-ssh WORDS...` with `etc` as its configuration. The roster's hosts are this machine."""
    here = {"via": "local", "state_dir": str(project.folder / "state_dir")}
    roster = {"a": {**here, "grains": {"role": {"kind": "web"}}}, "b": here}
    project.write({"etc/roster": json.dumps(roster), "etc/master": "file_roots: {base: [states]}\npillar_roots: {}\n"})
    project.write({"states/calm.sls": "calm: test.succeed_without_changes"})
    project.env["SALT_CONFIG_DIR"] = "etc"
    return lambda *words: project.orch("salt-ssh", *words)
