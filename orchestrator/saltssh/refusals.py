"""The settings that would change results and that orch lacks. All others that it does not read only tune Salt."""

from orchestrator.saltssh.config import Config
from thin_runtime.common.binding import as_list

_CHECK_OUT = "check the files out, and name their folder in `file_roots`"
_RUN_FIRST = "run the script first, with `orch run --script`"
_MOVE_OUT = "move those files out of the tree"
_OWN_MODULES = "put the modules in the tree's `_modules`, `_states` and `_grains`"

# What to do in place of each.
_WHEN_SET = {
    **dict.fromkeys(("gitfs_remotes", "hgfs_remotes", "svnfs_remotes"), _CHECK_OUT),
    **dict.fromkeys(("file_ignore_glob", "file_ignore_regex", "fileserver_ignoresymlinks"), _MOVE_OUT),
    **dict.fromkeys(("extmod_whitelist", "extmod_blacklist"), "every module in the tree is used"),
    **dict.fromkeys(("renderer_whitelist", "renderer_blacklist"), "every renderer that orch has may be used"),
    **dict.fromkeys(("ssh_pre_flight", "ssh_pre_hook"), _RUN_FIRST),
    "module_dirs": _OWN_MODULES,
    "master_tops": "write a top file",
    "pillar_opts": "put the values that states need into pillar",
    "lock_saltenv": "leave the other environments out of `file_roots`",
    "range": "name the hosts with -L",
    "ssh_key_deploy": "call ssh.set_auth_key once, with --askpass",
    "ssh_update_roster": "add the host to the roster yourself",
    "ssh_remote_port_forwards": "keep the tunnel open with `ssh -N -R`",
}
_WHEN_FALSE = {
    "state_auto_order": "states always run in the order of their files",
    "fileserver_followsymlinks": "links in the tree are followed",
}
_EXTERNAL_PILLARS = ("cmd_yaml", "cmd_json")


def refuse_what_is_lacking(config: Config) -> None:
    """Raises UsageError."""
    values = config.values
    for backend in as_list(values.get("fileserver_backend")):
        if backend != "roots":
            raise config.error("fileserver_backend", f"names `{backend}`, but orch has only `roots`; {_CHECK_OUT}")
    for key, advice in _WHEN_SET.items():
        if values.get(key):
            raise config.error(key, f"is not supported by orch; {advice}")
    for key, advice in _WHEN_FALSE.items():
        if not config.flag(key, True):
            raise config.error(key, f"cannot be turned off in orch: {advice}")
    for kind in config.mapping("ext_pillar"):
        if kind not in (*_EXTERNAL_PILLARS, *as_list(values.get("exclude_ext_pillar"))):
            have = " and ".join(_EXTERNAL_PILLARS)
            raise config.error("ext_pillar", f"names `{kind}`, but orch has only {have}; use a command that prints it")
