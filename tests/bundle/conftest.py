import pytest

from tests.support.bundles import Bundles
from tests.support.web import Web


@pytest.fixture
def bundles(project):
    project.write({"states/top.sls": "base: {'*': [case]}"})
    return Bundles(project)


@pytest.fixture
def web():
    with Web() as server:
        yield server
