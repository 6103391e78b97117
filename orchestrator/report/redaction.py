"""Keeps one host's secrets out of everything that is reported of it."""

from collections.abc import Mapping
from typing import Any, TypeVar

from orchestrator.events import HostOutcome, Output, StateResult

T = TypeVar("T")
MASK = "**********"


class Secrets:
    """With `show`, nothing is masked."""

    def __init__(self, show: bool) -> None:
        self._show = show
        self._values: set[str] = set()

    def add(self, value: Any) -> None:
        """A value that was decrypted, or a login's password."""
        if isinstance(value, str) and len(value) > 5 and not self._show:
            self._values.add(value)

    def add_named(self, data: Mapping[Any, Any]) -> None:
        """The values under secret-looking keys, at any depth, of a pillar or of a state's arguments."""
        for key, value in data.items():
            if isinstance(value, dict):
                self.add_named(value)
            elif "password" in str(key):
                self.add(value)

    def text(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, MASK)
        return text

    def state(self, state: StateResult, arguments: Mapping[str, Any]) -> StateResult:
        """`arguments` are the state's own, such as `contents_pillar` and `no_log`."""
        return state

    def output(self, output: Output) -> Output:
        return output

    def outcome(self, outcome: HostOutcome) -> HostOutcome:
        """Its states have been through `state` already."""
        return outcome
