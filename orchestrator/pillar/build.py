"""Builds one host's pillar from all of its sources."""

from dataclasses import replace
from typing import Any

from orchestrator.errors import Problem, TreeError
from orchestrator.pillar.layers import Merger
from orchestrator.render.scope import Scope
from thin_runtime.common.binding import as_list
from thin_runtime.common.lookups import traverse
from thin_runtime.common.merging import copied, merged


def build_pillar(scope: Scope) -> dict[str, Any]:
    """From weakest to strongest: files, `ext_pillar`, the inventory, `--set`.

    Any error raises TreeError: a host never runs on with part of its pillar.
    """
    merger = Merger.of(scope.opts)
    given = merged(dict(scope.target.pillar), dict(scope.site.spec.overrides), merger.lists)
    first = scope.opts.get("ext_pillar_first")
    external = _external(scope)
    visible = merged(merger.all(external), given, merger.lists) if first else given
    # Without peers: another host's answer needs its own pillar, which would ask for this host's in turn.
    files = _files(replace(scope, peers=None, host_pillar=copied(visible)), merger)
    pillar = merged(merger.all([*external, *files] if first else [*files, *external]), copied(given), merger.lists)
    _decrypt_named(pillar, scope)
    return pillar


def _external(scope: Scope) -> list[dict[str, Any]]:
    if not scope.site.spec.options.get("ext_pillar"):
        return []
    from orchestrator.pillar.external import external_layers

    return external_layers(scope)


def _files(scope: Scope, merger: Merger) -> list[dict[str, Any]]:
    trees, opts = scope.site.pillar.trees, scope.opts
    only = opts.get("pillarenv") or (scope.site.spec.saltenv if opts.get("pillarenv_from_saltenv") else None)
    if only is None and merger.strategy == "none" and trees:
        only = scope.site.saltenv
    if only is not None and only not in trees:
        raise TreeError(Problem(f"there is no pillar environment `{only}`; there are: {', '.join(trees) or 'none'}"))
    if not any(tree.sls_names for name, tree in trees.items() if only in (None, name)):
        return []
    from orchestrator.pillar.files import file_layers

    return file_layers(scope, merger, only)


def _decrypt_named(pillar: dict[str, Any], scope: Scope) -> None:
    """The option `decrypt_pillar` lists paths, each by itself or as `PATH: RENDERER`."""
    options = scope.site.spec.options
    for entry in as_list(options.get("decrypt_pillar")):
        from orchestrator.render.decrypt import decrypt

        for path, kind in entry.items() if isinstance(entry, dict) else [(entry, None)]:
            *above, key = str(path).split(options.get("decrypt_pillar_delimiter", ":"))
            holder = traverse(pillar, above)
            try:
                if isinstance(holder, dict) and key in holder:
                    holder[key] = decrypt(kind or options.get("decrypt_pillar_default", "gpg"), holder[key], scope)
            except ValueError as error:
                raise TreeError(Problem(f"decrypt_pillar `{path}`: {error}")) from None
