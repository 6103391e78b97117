import pytest

from orchestrator.report.reporter import Choices, Reporter
from tests.support.runs import events_of


@pytest.fixture
def report(capfd):
    """`report(outcomes, **choices)` gives what is printed."""

    def run(outcomes, command="apply", **choices):
        with Reporter(Choices(**choices)) as emit:
            for event in events_of(outcomes, command):
                emit(event)
        return capfd.readouterr()

    return run
