"""Builds one host's pillar."""

from copy import deepcopy
from typing import Any

from orchestrator.errors import Problem, TreeError
from orchestrator.render.renderer import Renderer
from orchestrator.render.scope import Scope
from orchestrator.render.top import assignments
from thin_runtime.common.merging import merged


def build_pillar(scope: Scope) -> dict[str, Any]:
    """Any error raises TreeError: a host never runs on with part of its pillar."""
    site = scope.site
    pillar: dict[str, Any] = {}
    if site.pillar["base"].sls_names:
        renderer = Renderer(scope, site.pillar)
        for entry in assignments(renderer, scope, site.pillar, None):
            path = site.pillar[entry.saltenv].sls_path(entry.sls)
            if path is None:
                raise TreeError(Problem(f"there is no pillar file for `{entry.sls}`"))
            pillar = merged(pillar, renderer.document(entry.saltenv, path, entry.sls).data or {})
    return merged(merged(pillar, deepcopy(dict(scope.target.pillar))), deepcopy(dict(site.spec.overrides)))
