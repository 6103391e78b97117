"""Where a run's states and pillar are, and the settings that go with them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from orchestrator.downloads.model import Depot

Roots = Mapping[str, tuple[Path, ...]]  # for each environment; the first root wins


@dataclass(frozen=True, slots=True)
class TreeSpec:
    """`saltenv` None means `base` for named SLS files, and every environment of the top file otherwise.

    `options` are Salt's own settings, by Salt's names: `nodegroups`, `ext_pillar`, `pillar_merge_lists`,
    `state_top`, `jinja_env` and the like. Templates see them in `opts`.

    With a `depot`, hosts get their downloads from the controller.
    """

    states: Roots = field(default_factory=dict)
    pillar: Roots = field(default_factory=dict)
    overrides: Mapping[str, Any] = field(default_factory=dict)
    saltenv: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    depot: "Depot | None" = None


def pillar_beside(states: Path) -> tuple[Path, ...]:
    """The default pillar: the folder `pillar` beside the first root of states, if there is one."""
    beside = (states.resolve() if states.name in ("", "..") else states).parent / "pillar"
    return (beside,) if beside.is_dir() else ()
