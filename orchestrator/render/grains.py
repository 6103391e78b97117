"""A host's grains on the controller."""

from typing import Any

from orchestrator.inventory.target import Target
from orchestrator.render.scope import HostCall


def grains_of(target: Target, reported: dict[str, Any], call_host: HostCall) -> dict[str, Any]:
    """The inventory wins, here and not only on the host: top files choose a host's secrets by these."""
    return {**reported, **target.grains, "id": target.name}
