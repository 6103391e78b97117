"""A host's grains on the controller."""

from dataclasses import replace
from typing import Any

import yaml

from orchestrator.inventory.target import Target
from orchestrator.render.scope import HostCall, Scope
from thin_runtime.common.lazy_grains import SLOW, LazyGrains
from thin_runtime.common.merging import copied

yaml.representer.SafeRepresenter.add_representer(LazyGrains, yaml.representer.SafeRepresenter.represent_dict)


def grains_of(target: Target, reported: dict[str, Any], call_host: HostCall) -> dict[str, Any]:
    """The inventory wins, here and not only on the host: top files choose a host's secrets by these."""

    def look_up(groups: list[str]) -> dict[str, Any]:
        names = [name for group in groups for name in SLOW[group].split()]
        answer = call_host("grains.item", names, {"default": None}, None)
        return {name: value for name, value in answer.items() if value is not None} if isinstance(answer, dict) else {}

    return LazyGrains({**reported, **copied(dict(target.grains)), "id": target.name}, look_up)


def with_current_grains(scope: Scope) -> Scope:
    """For a file template that follows a state which changes grains. Only under `bridged`."""
    reported = scope.ask_host("grains.items", (), {})
    grains = grains_of(scope.target, reported if isinstance(reported, dict) else {}, scope.call_host)
    return replace(scope, host_grains=grains)
