"""States for RabbitMQ's users and virtual hosts."""

import os

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Change, Unchanged, combine
from thin_runtime.common.registry import state
from thin_runtime.providers.rabbitmq import accepts, control, permissions, users, vhosts
from thin_runtime.providers.settings.steps import one_line, running

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader

_RIGHTS = ("configure", "write", "read")


def _password_steps(
    host: "Reader", name: str, is_new: bool, password: "str | None", force: bool, runas: "str | None"
) -> "list[Change]":
    clearing = control(
        f"clear the password of {name}",
        {} if is_new else {"password": {"old": "Removed password.", "new": ""}},
        runas,
        ["clear_password", name],
    )
    if is_new:  # add_user insists on a password
        secret = os.urandom(24).hex() if password is None else password
        adding = control(f"add the user {name}", {"user": {"old": "", "new": name}}, runas, ["add_user", name], secret)
        return [adding, clearing] if password is None else [adding]
    if password is None:
        return [clearing] if force else []
    if not force and accepts(host, name, password, runas):
        return []
    changes = {"password": {"old": "", "new": "Set password."}}
    return [control(f"set the password of {name}", changes, runas, ["change_password", name], password)]


def _permission_steps(name: str, old: "dict[str, Any]", perms: "Any", runas: "str | None") -> "list[Change]":
    new = {}
    for vhost, patterns in (pair for item in as_list(perms) for pair in item.items()):
        if len(as_list(patterns)) != len(_RIGHTS):
            raise HostError(f"the permissions for {vhost} must be three patterns: {', '.join(_RIGHTS)}")
        new[str(vhost)] = dict(zip(_RIGHTS, map(str, patterns)))
    steps: "list[Change]" = []
    done: "dict[str, Any]" = {}
    for vhost, rights in new.items():
        if old.get(vhost) != rights:
            done = {**done, vhost: rights}
            changes = {"perms": {"old": {key: old[key] for key in done if key in old}, "new": done}}
            command = ["rabbitmqctl", "set_permissions", f"--vhost={vhost}", "--", name, *rights.values()]
            steps.append(running(f"set the permissions of {name} on {vhost}", changes, command, user=runas))
    return steps


@state("rabbitmq_user.present")
def user_present(
    host: "Reader",
    name: str,
    password: "str | int | None" = None,
    force: bool = False,
    tags: "str | list[str] | None" = None,
    perms: "list[dict[str, list[str]]] | None" = None,
    runas: "str | None" = None,
) -> "Plan":
    """Make sure that RabbitMQ has the user `name`.

    `perms` maps virtual hosts to three patterns: configure, write and read. `force` sets the password on every
    run, or clears it if none is given.
    """
    current = users(host, runas).get(name)
    secret = None if password is None else one_line(password, "password")
    steps = _password_steps(host, name, current is None, secret, force, runas)
    wanted = tags.split() if isinstance(tags, str) else tags
    if wanted is not None and set(wanted) != set(current or ()):
        changes = {"tags": {"old": current or [], "new": wanted}}
        steps.append(control(f"set the tags of {name}", changes, runas, ["set_user_tags", name, *wanted]))
    old = permissions(host, name, runas) if perms and current is not None else {}
    return combine(steps + _permission_steps(name, old, perms, runas), f"the user {name} is as wanted")


@state("rabbitmq_user.absent")
def user_absent(host: "Reader", name: str, runas: "str | None" = None) -> "Plan":
    """Make sure that RabbitMQ has no user `name`."""
    if name not in users(host, runas):
        return Unchanged(f"there is no user {name}")
    return control(f"remove the user {name}", {"name": {"old": name, "new": ""}}, runas, ["delete_user", name])


@state("rabbitmq_vhost.present")
def vhost_present(host: "Reader", name: str) -> "Plan":
    """Make sure that RabbitMQ has the virtual host `name`."""
    if name in vhosts(host, None):
        return Unchanged(f"the virtual host {name} exists")
    return control(f"add the virtual host {name}", {"old": "", "new": name}, None, ["add_vhost", name])


@state("rabbitmq_vhost.absent")
def vhost_absent(host: "Reader", name: str) -> "Plan":
    """Make sure that RabbitMQ has no virtual host `name`. Its queues go with it."""
    if name not in vhosts(host, None):
        return Unchanged(f"there is no virtual host {name}")
    return control(f"remove the virtual host {name}", {"old": name, "new": ""}, None, ["delete_vhost", name])
