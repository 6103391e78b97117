"""A host's grains on the controller."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import yaml

from orchestrator.inventory.target import Target
from orchestrator.render.scope import HostCall, Scope
from thin_runtime.common.lazy_grains import SLOW, LazyGrains
from thin_runtime.common.merging import copied


class _CurrentGrains(LazyGrains):
    """Asks the host for all of its grains when the first is read."""

    def __init__(self, target: Target, call_host: HostCall) -> None:
        super().__init__({"id": target.name}, partial(_look_up, call_host))
        self._read: Callable[[], dict[str, Any]] | None = lambda: _settled(
            target, call_host("grains.known", (), {}, None)
        )

    def _refresh(self) -> None:
        if self._read is not None:
            self.update(self._read())
            self._read = None

    def _need(self, name: Any) -> None:
        if name != "id":
            self._refresh()
            super()._need(name)

    def _whole(self) -> dict[str, Any]:
        self._refresh()
        return super()._whole()


for _kind in (LazyGrains, _CurrentGrains):
    yaml.representer.SafeRepresenter.add_representer(_kind, yaml.representer.SafeRepresenter.represent_dict)


def _look_up(call_host: HostCall, groups: list[str]) -> dict[str, Any]:
    names = [name for group in groups for name in SLOW[group].split()]
    answer = call_host("grains.item", names, {"default": None}, None)
    return {name: value for name, value in answer.items() if value is not None} if isinstance(answer, dict) else {}


def _settled(target: Target, reported: Any) -> dict[str, Any]:
    """The inventory wins, here and not only on the host: top files choose a host's secrets by these."""
    return {**(reported if isinstance(reported, dict) else {}), **copied(dict(target.grains)), "id": target.name}


def grains_of(target: Target, reported: dict[str, Any], call_host: HostCall) -> dict[str, Any]:
    return LazyGrains(_settled(target, reported), partial(_look_up, call_host))


def with_current_grains(scope: Scope) -> Scope:
    """For a file template that follows a state which changes grains: to read one is to call the host."""
    return replace(scope, host_grains=_CurrentGrains(scope.target, scope.call_host))
