"""A host's grains on the controller."""

from typing import Any

import yaml

from orchestrator.inventory.target import Target
from orchestrator.render.scope import HostCall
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
