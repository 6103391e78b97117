"""The state tree, its pillar and their options, from the master's configuration."""

import glob
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from orchestrator.errors import UsageError
from orchestrator.fileserver.spec import Roots, TreeSpec
from orchestrator.saltssh.config import Config
from thin_runtime.common.binding import as_list

# Hosts see a tree's options, so the rest of the master's configuration, with its passwords, is left out.
_PASSED_ON = """
    age_identity allow_undefined backup_mode decrypt_pillar decrypt_pillar_default decrypt_pillar_delimiter default_top
    env_order exclude_ext_pillar ext_pillar ext_pillar_first ext_pillar_timeout failhard gpg_keydir grains_deep_merge
    hash_type jinja_env jinja_lstrip_blocks jinja_sls_env jinja_trim_blocks mine_functions pillar_includes_override_sls
    pillar_merge_lists pillar_raise_on_missing pillar_source_merging_strategy pillarenv pillarenv_from_saltenv
    render_timeout renderer state_aggregate state_timeout state_top state_top_saltenv top_file_merging_strategy
"""
_USUAL_ROOTS = {"file_roots": ("/srv/salt", "/srv/spm/salt"), "pillar_roots": ("/srv/pillar", "/srv/spm/pillar")}
_ANY_ENVIRONMENT = "__env__"


def tree_options(config: Config) -> dict[str, Any]:
    options = {key: config.values[key] for key in _PASSED_ON.split() if key in config.values}
    if (keys := config.folder / "gpgkeys").is_dir():
        options.setdefault("gpg_keydir", str(keys))
    sdb = {key: value for key, value in config.values.items() if value == {"driver": "env"}}
    options.update(sdb, nodegroups=config.mapping("nodegroups"))
    options.update(config.mapping("ssh_minion_opts"), __cli="salt-ssh")
    return {str(key): value for key, value in options.items()}


def tree_of(config: Config, saltenv: str | None, pillarenv: str | None, needed: bool) -> TreeSpec:
    """If the tree is `needed`, a root that is named but missing is an error: a host must not get part of its data."""
    options = tree_options(config)
    saltenv = saltenv or config.text("saltenv") or config.text("environment") or None
    pillarenv = pillarenv or options.get("pillarenv")
    follows = saltenv if options.get("pillarenv_from_saltenv") else None
    states = _roots(config, "file_roots", saltenv or "base", needed)
    pillar = _roots(config, "pillar_roots", str(pillarenv or follows or "base"), needed)
    if saltenv and needed and saltenv not in states:
        raise UsageError(f"there is no environment `{saltenv}` in `file_roots`; there are: {', '.join(states)}")
    return with_options(TreeSpec(states, pillar, {}, saltenv, options), pillarenv=pillarenv)


def with_options(tree: TreeSpec, **options: Any) -> TreeSpec:
    return replace(tree, options={**tree.options, **options})


def _roots(config: Config, key: str, wanted: str, needed: bool) -> Roots:
    if key not in config.values:
        return {"base": tuple(Path(folder) for folder in _USUAL_ROOTS[key] if os.path.isdir(folder))}
    named, roots = config.mapping(key), {}
    for written, patterns in named.items():
        if written == _ANY_ENVIRONMENT and wanted in named:
            continue
        name = wanted if written == _ANY_ENVIRONMENT else str(written)
        folders: list[str] = []
        for pattern in as_list(patterns):
            path = os.path.expanduser(str(pattern).replace(_ANY_ENVIRONMENT, name))
            found = [path] if os.path.isdir(path) else sorted(filter(os.path.isdir, glob.glob(path)))
            if needed and not found and glob.escape(path) == path:
                raise config.error(key, f"names {path}, and there is no such folder", str(written))
            folders += found
        roots[name] = tuple(map(Path, folders))
    return roots
