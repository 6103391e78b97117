"""Which hosts a target names."""

import re
import socket
from collections.abc import Callable
from dataclasses import replace
from fnmatch import fnmatchcase

from orchestrator.errors import UsageError
from orchestrator.inventory.draft import Draft
from orchestrator.inventory.names import checked_address, checked_user
from orchestrator.inventory.select import select
from orchestrator.inventory.target import Target
from orchestrator.saltssh.config import Config
from orchestrator.saltssh.logins import login_defaults
from orchestrator.saltssh.options import FLAGS
from orchestrator.saltssh.rosters import roster_path, with_grains
from thin_runtime.common.binding import as_list, suggestion

_KINDS = ("list", "pcre", "nodegroup", "grain", "grain_pcre")


def targets_of(
    config: Config, roster: tuple[Target, ...], target: str, warn: Callable[[str], None]
) -> tuple[Target, ...]:
    """In the roster's order. Raises UsageError if there is none."""
    kinds = [kind for kind in _KINDS if config.flag(kind)]
    if len(kinds) > 1:
        raise UsageError(f"choose one of {' and '.join(FLAGS[kind] for kind in kinds)}")
    listed = config.mapping("ssh_list_nodegroups")
    if not kinds:
        chosen = tuple(each for each in roster if fnmatchcase(each.name, target)) or _direct(config, roster, target)
    elif kinds == ["list"]:
        chosen = _listed(roster, target, warn)
    elif kinds == ["nodegroup"] and target in listed:
        chosen = _listed(roster, ",".join(map(str, as_list(listed[target]))), warn)
    else:
        return select(roster, target, kinds[0], config.mapping("nodegroups"), config.text("delimiter") or ":")
    if not chosen:
        path = roster_path(config)
        advice = suggestion(target, [each.name for each in roster]) if path.exists() else ", which does not exist"
        raise UsageError(f"No matching targets found in roster: `{target}` is not in {path}{advice}")
    return chosen


def _listed(roster: tuple[Target, ...], text: str, warn: Callable[[str], None]) -> tuple[Target, ...]:
    names = set(re.findall(r"[^\s,]+", text))
    chosen = tuple(each for each in roster if each.name in names)
    if chosen and (unknown := names - {each.name for each in chosen}):
        warn(f"not in the roster: {', '.join(sorted(unknown))}")
    return chosen


def _direct(config: Config, roster: tuple[Target, ...], target: str) -> tuple[Target, ...]:
    """`[USER@]HOST`, where the host is in the roster, is an address, or has one."""
    user, _, host = target.rpartition("@")
    try:
        login = {"user": checked_user(user)} if user else {}
        known = tuple(replace(each, user=user) for each in roster if each.name == host)
        if not known:
            socket.getaddrinfo(checked_address(host), None)
    except (ValueError, OSError):
        return ()
    draft = Draft(login_defaults(config, with_roster_defaults=False))
    draft.add_host(host, login)
    return known or with_grains(config, draft.targets())
