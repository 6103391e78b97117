"""How to log in where the roster does not say."""

import os
from pathlib import Path
from typing import Any

from orchestrator.errors import Unreachable
from orchestrator.inventory.settings import Settings, setting
from orchestrator.saltssh.config import Config
from thin_runtime.common.binding import as_list

# Each is a setting with `ssh_` in front of it.
_ROSTER_KEYS = """
    user port passwd priv priv_passwd timeout sudo sudo_user identities_only keepalive keepalive_interval
    keepalive_count_max python
"""


def login_defaults(config: Config, with_roster_defaults: bool) -> Settings:
    """As in salt-ssh, root and port 22 win over ~/.ssh/config."""
    given = {key: (f"ssh_{key}", config.values.get(f"ssh_{key}")) for key in _ROSTER_KEYS.split()}
    given["ssh_options"] = "ssh_options", config.values.get("ssh_options")
    if with_roster_defaults:
        given.update({key: ("roster_defaults", value) for key, value in config.mapping("roster_defaults").items()})
    defaults: Settings = {"user": "root", "port": 22, "connect_timeout": 60}
    if "priv" not in config.mapping("roster_defaults") and "ssh_priv" not in config.values:
        defaults.update(_default_key(config))
    ssh_options: tuple[str, ...] = ()
    for key, (source, value) in given.items():
        read = _read(config, source, key, value)
        ssh_options += read.get("ssh_options", ())
        defaults.update(read)
    return {**defaults, "ssh_options": ssh_options}


def _read(config: Config, source: str, key: str, value: Any) -> Settings:
    try:
        read = {} if value in (None, "") else setting(key, value)
        for option in read.get("ssh_options", ()):
            from orchestrator.transport.ssh.keywords import check_option

            check_option(option)
        return read
    except (ValueError, Unreachable) as error:
        raise config.error(source, f"is wrong: {error}", *[key] * (source == "roster_defaults")) from None


def _default_key(config: Config) -> Settings:
    """The key that salt-ssh made for itself. orch makes none."""
    root = Path(os.path.abspath(config.path("root_dir", Path("/"))))
    pki = config.path("pki_dir", Path("/etc/salt/pki/master"))
    key = (pki if pki.is_relative_to(root) else root / str(pki).lstrip("/")) / "ssh/salt-ssh.rsa"
    home = [Path.home() / ".ssh/id_rsa"] if config.flag("ssh_use_home_key") else []
    return next(({"priv": str(path)} for path in [*home, key] if os.access(path, os.R_OK)), {})


def host_key_options(config: Config) -> list[str]:
    """As `ssh -o` takes them. They win over the roster's."""
    options = ["StrictHostKeyChecking=no"] * (config.flag("ignore_host_keys") or config.flag("no_host_keys"))
    files = [os.devnull] if config.flag("no_host_keys") else as_list(config.text("known_hosts_file") or None)
    return options + [f'UserKnownHostsFile="{file}"' for file in files if os.path.exists(file)]
