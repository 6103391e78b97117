"""The roster's hosts."""

from dataclasses import replace
from pathlib import Path

from orchestrator.errors import Unreachable, UsageError
from orchestrator.inventory.draft import Draft
from orchestrator.inventory.load import load_into
from orchestrator.inventory.names import checked_address
from orchestrator.inventory.settings import Settings
from orchestrator.inventory.source import read_text
from orchestrator.inventory.target import Target
from orchestrator.saltssh.config import Config
from orchestrator.saltssh.logins import login_defaults
from orchestrator.saltssh.trees import tree_options
from thin_runtime.common.merging import merged

_KINDS = ("flat", "ansible", "sshconfig")


def is_ssh_config(config: Config) -> bool:
    return config.choice("roster", "flat", _KINDS) == "sshconfig"


def roster_path(config: Config) -> Path:
    if is_ssh_config(config):
        return config.path("ssh_config_file", Path("~/.ssh/config"))
    return config.path("roster_file", config.folder / "roster")


def load_roster(config: Config) -> tuple[Target, ...]:
    """Empty if no roster is named and the usual one is missing. Raises UsageError."""
    path = roster_path(config)
    if is_ssh_config(config):
        draft = Draft(login_defaults(config, with_roster_defaults=False))
        _read_ssh_config(path, draft)
        targets = draft.targets()
    elif path.exists():
        targets = load_into(Draft(login_defaults(config, with_roster_defaults=True), tree_options(config)), path)
    elif config.text("roster_file"):
        raise config.error("roster_file", f"names {path}, and there is no such file")
    else:
        targets = ()
    return with_grains(config, targets)


def with_grains(config: Config, targets: tuple[Target, ...]) -> tuple[Target, ...]:
    """Those that the master's configuration gives every host. The roster's win."""
    of_minions = config.mapping("ssh_minion_opts").get("grains") or {}
    if not isinstance(of_minions, dict):
        raise config.error("ssh_minion_opts", "must give `grains` as a mapping", "grains")
    grains = merged(of_minions, config.mapping("ssh_grains"))
    return tuple(replace(each, grains={**grains, **each.grains}) for each in targets) if grains else targets


def _read_ssh_config(path: Path, draft: Draft) -> None:
    """Each name on a `Host` line that is no pattern."""
    from orchestrator.transport.ssh.config import SshConfig
    from orchestrator.transport.ssh.options import parse_option

    try:
        ssh = SshConfig(str(path))
        lines = (parse_option(line, str(path)) for line in read_text(path).splitlines())
        for name in (name for line in lines if line and line.keyword == "host" for name in line.values):
            if not set(name) & set("*?!"):
                options = ssh.resolve(checked_address(name), look_up=False)
                own: Settings = {key: getattr(options, key) for key in ("user", "port") if key in options.given}
                draft.add_host(name, own)
    except Unreachable as error:
        raise UsageError(str(error)) from None
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None
