"""What all hosts of a run share in one process: the trees, and what was read from them."""

from functools import cached_property

from orchestrator.fileserver.spec import TreeSpec
from orchestrator.fileserver.tree import Environments


class Site:
    def __init__(self, spec: TreeSpec) -> None:
        self.spec = spec
        self.saltenv = spec.saltenv or "base"
        self.states = Environments(spec.states)
        self.pillar = Environments(spec.pillar)

    @cached_property
    def python(self) -> dict[str, bytes]:
        """The tree's own modules, states and grains, by paths such as `_modules/shop.py`."""
        trees = [self.states[self.saltenv]] if self.spec.saltenv else list(self.states.trees.values())
        return {
            path: tree.text(path).encode()
            for tree in reversed(trees)
            for folder in ("_modules", "_states", "_grains", "_utils")
            for path in tree.files(folder)
            if path.endswith(".py")
        }
