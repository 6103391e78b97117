import os

import pytest

from tests.support import lab
from tests.support.command import Project


@pytest.fixture
def project(tmp_path):
    """A working folder whose one host is this machine. Its states must stay inside `scratch`."""
    return Project(tmp_path, ["--local", "--state-dir", str(tmp_path / "state_dir")])


@pytest.fixture
def scratch(project):
    folder = project.folder / "scratch"
    folder.mkdir()
    return folder


@pytest.fixture
def fleet(project):
    """`fleet(count, systemd=False)` starts real hosts, makes `project` their controller, and gives them."""
    if why := lab.why_unavailable():
        (pytest.fail if os.environ.get("ORCH_TEST_NEEDS_LAB") else pytest.skip)(why)
    started = []

    def start(count=1, systemd=False, shown=None):
        started.append(lab.Fleet(count, systemd, shown))
        started[-1].equip(project)
        return started[-1].hosts

    yield start
    for each in started:
        each.close()


@pytest.fixture
def host(fleet):
    return fleet()[0]


@pytest.fixture
def systemd_host(fleet):
    return fleet(systemd=True)[0]


def pytest_collection_modifyitems(items):
    for item in items:
        if "fleet" in item.fixturenames:
            item.add_marker(pytest.mark.lab)
