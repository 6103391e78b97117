"""One host of an inventory."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Target:
    """A setting that is None is left to the SSH configuration, or to orch's default."""

    name: str
    host: str
    port: int | None = None
    user: str | None = None
    priv: str | None = None
    priv_passwd: str | None = field(default=None, repr=False)
    passwd: str | None = field(default=None, repr=False)
    sudo: bool = False
    sudo_user: str | None = None
    sudo_password: str | None = field(default=None, repr=False)
    become_method: str = "sudo"  # or doas, or su
    tty: bool = False
    jump: str | None = None
    ssh_options: tuple[str, ...] = ()  # each as `ssh -o` takes it
    connect_timeout: float | None = None
    via: tuple[str, ...] | None = None  # a program that gives a shell, in place of SSH; () is this machine
    python: str | None = None
    state_dir: str | None = None
    noop: bool = False
    site: str | None = None
    groups: tuple[str, ...] = ()
    grains: Mapping[str, Any] = field(default_factory=dict)
    pillar: Mapping[str, Any] = field(default_factory=dict, repr=False)
    minion_opts: Mapping[str, Any] = field(default_factory=dict, repr=False)
    mine_functions: Mapping[str, Any] = field(default_factory=dict)


LOCAL = Target("local", "localhost", via=())
