"""Renders a tree in this process, for a host that is only a record of what it was asked."""

from textwrap import dedent

import pytest

from orchestrator.errors import TreeError
from orchestrator.fileserver.site import Site
from orchestrator.fileserver.spec import TreeSpec
from orchestrator.inventory.target import Target
from orchestrator.render.renderer import Renderer
from orchestrator.render.scope import Scope


class Desk:
    def __init__(self, folder, files=None, pillar=None, **options):
        self.folder = folder
        for name, text in (files or {}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(dedent(text).encode())
        self.site = Site(TreeSpec({"base": (folder,)}))
        self.calls = []
        self.warnings = []
        self.options = options
        self.renderer = self.renderer_for("web1", pillar or {})

    def renderer_for(self, name, pillar):
        grains = {"id": name, "os": "Debian"}
        scope = Scope(
            self.site,
            Target(name, name),
            self._call,
            lambda secret: None,
            host_grains=grains,
            host_pillar=pillar,
            options={"id": name, "template_cache": False, **self.options},
            warn=self.warnings.append,
        )
        return Renderer(scope, self.site.states)

    def _call(self, name, args, kwargs, position):
        self.calls.append((name, args, kwargs))
        return "answer"

    def text(self, source, **variables):
        return self.renderer.text("base", source, "inline", variables)

    def document(self, path="case.sls"):
        return self.renderer.document("base", path, path.removesuffix(".sls").removesuffix("/init").replace("/", "."))

    def problem(self, work=None):
        """The one mistake that `work`, or else case.sls, raises."""
        with pytest.raises(TreeError) as raised:
            (work or self.document)()
        (problem,) = raised.value.problems
        return problem

    def place(self, place):
        return place.removeprefix(f"{self.folder}/")
