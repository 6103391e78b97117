"""States for SELinux."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError, Missing
from thin_runtime.common.plans import Change, Done, Unchanged, combine
from thin_runtime.common.registry import state
from thin_runtime.providers.settings import selinux
from thin_runtime.providers.settings.assignments import assigning, values_in
from thin_runtime.providers.settings.steps import running, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader, Writer

_MODES = {
    "e": "Enforcing",
    "1": "Enforcing",
    "on": "Enforcing",
    "true": "Enforcing",
    "p": "Permissive",
    "0": "Permissive",
    "off": "Permissive",
    "false": "Permissive",
    "d": "Disabled",
}


@state("selinux.mode")
def mode(host: "Reader", name: "str | int | bool") -> "Plan":
    """Make SELinux `enforcing`, `permissive` or `disabled`, now and at boot. To or from `disabled` needs a reboot."""
    wanted = _MODES.get(str(name).lower()) or _MODES.get(str(name).lower()[:1])
    if wanted is None:
        raise HostError(f"`{name}` is not enforcing, permissive or disabled")
    if host.files.kind(selinux.CONFIG, follow=True) is None:
        raise Missing(f"SELinux is not installed: there is no {selinux.CONFIG}")
    now, stored = selinux.enforcement(host), values_in(host, selinux.CONFIG).get("SELINUX", "").capitalize()
    live = "Enforcing" if wanted == "Enforcing" else "Permissive"
    steps: "list[Change | None]" = []
    if stored != wanted:
        steps.append(
            assigning(host, selinux.CONFIG, "SELINUX", f"SELINUX={wanted.lower()}", {"old": stored, "new": wanted})
        )
    if now not in ("Disabled", live):
        steps.append(running(f"make SELinux {live.lower()}", {"old": now, "new": wanted}, ["setenforce", live]))
    return combine(steps, f"SELinux is {wanted.lower()}" + ("" if now == wanted else " from the next boot"))


@state("selinux.boolean")
def boolean(
    host: "Reader",
    name: str,
    value: "str | int | bool | None" = None,
    persist: bool = False,
    booleans: "list[Any] | dict[str, Any] | None" = None,
) -> "Plan":
    """Switch the boolean `name` on or off; with `persist`, across reboots too.

    `booleans` sets several at once: a mapping, or a list of mappings and of names that take `value`.
    """
    wanted: "dict[str, Any]" = {}
    for item in as_list(booleans or name):
        wanted.update(item if isinstance(item, dict) else {item: value})
    known, changes = selinux.booleans(host), {}
    for key, given in wanted.items():
        if key not in known:
            raise Missing(f"the policy has no boolean {key}")
        old, switch = [known[key][each] for each in ("State", "Default")], selinux.switch_of(given)
        if old[0] != switch or (persist and old[1] != switch):
            changes[key] = {"old": old, "new": [switch, switch]} if persist else {"old": old[0], "new": switch}
    if not changes:
        return Unchanged("the booleans are as wanted")
    pairs = [f"{key}={selinux.switch_of(wanted[key])}" for key in changes]
    return running(f"set {', '.join(pairs)}", changes, ["setsebool", *(["-P"] if persist else []), *pairs])


@state("selinux.module")
def module(
    host: "Reader",
    name: str,
    module_state: "str | bool" = "Enabled",
    version: str = "any",
    install: bool = False,
    remove: bool = False,
    source: "str | None" = None,
) -> "Plan":
    """Enable or disable the policy module `name`, or `remove` it.

    `install` first installs it from `source`, a path on the host, if it is not there. To install a changed file
    again, use `selinux.module_install` with `onchanges`.
    """
    if install and remove:
        raise HostError("give `install` or `remove`, not both")
    if version != "any":
        raise HostError("semodule no longer tells a module's version: leave `version` out")
    if remove:
        return module_remove(host, name)
    found, enabled = selinux.modules(host).get(name), selinux.switch_of(module_state) == "on"
    if found is None and not install:
        raise Missing(f"the policy has no module {name}")
    steps = [] if found else [module_install(host, source or name)]
    if (found["Enabled"] if found else True) != enabled:
        verb = "enable" if enabled else "disable"
        steps.append(
            running(f"{verb} the module {name}", {name: f"{verb}d"}, ["semodule", f"--{verb}", word(name, "name")])
        )
    return combine(steps, f"the module {name} is as wanted")


@state("selinux.module_install")
def module_install(host: "Reader", name: str) -> "Change":
    """Install the policy module in the host's file `name`, on every run."""
    if "://" in name:
        raise HostError("a module is installed from a path on the host: put it there with file.managed")
    return running(f"install the module {name}", {name: "installed"}, ["semodule", f"--install={name}"])


@state("selinux.module_remove")
def module_remove(host: "Reader", name: str) -> "Plan":
    """Make sure that the policy has no module `name`."""
    if name not in selinux.modules(host):
        return Unchanged(f"the policy has no module {name}")
    return running(f"remove the module {name}", {name: "removed"}, ["semodule", f"--remove={name}"])


def _is_like(found: "dict[str, str]", wanted: "dict[str, str | None]") -> bool:
    return all(value in (None, found[key]) for key, value in wanted.items())


@state("selinux.fcontext_policy_present")
def fcontext_policy_present(
    host: "Reader",
    name: str,
    sel_type: str,
    filetype: str = "a",
    sel_user: "str | None" = None,
    sel_level: "str | None" = None,
) -> "Plan":
    """Have the policy give this label to paths that match the regular expression `name`. No file is relabelled.

    `filetype` is `a` for all, or one of `f`, `d`, `c`, `b`, `s`, `l` and `p`.
    """
    found = selinux.file_context(host, name, filetype)
    if found and _is_like(found, {"sel_type": sel_type, "sel_user": sel_user, "sel_level": sel_level}):
        return Unchanged(f"the policy gives {sel_type} to {name}")
    command = ["semanage", "fcontext", "-m" if found else "-a", "-f", filetype, "-t", sel_type]
    command += (["-s", sel_user] if sel_user else []) + (["-r", sel_level] if sel_level else [])
    old = {name: {"sel_type": found["sel_type"]}} if found else {}
    changes = {"old": old, "new": {name: {"filetype": selinux.FILE_TYPES[filetype], "sel_type": sel_type}}}
    return running(
        f"set the type of {name} to {sel_type}", changes, [*command, "--", name], {("selinux", "relabel"): True}
    )


@state("selinux.fcontext_policy_absent")
def fcontext_policy_absent(
    host: "Reader",
    name: str,
    filetype: str = "a",
    sel_type: "str | None" = None,
    sel_user: "str | None" = None,
    sel_level: "str | None" = None,
) -> "Plan":
    """Remove the local rule for the regular expression `name`, if it gives the label that is named."""
    found = selinux.file_context(host, name, filetype, local=True)
    if not (found and _is_like(found, {"sel_type": sel_type, "sel_user": sel_user, "sel_level": sel_level})):
        return Unchanged(f"there is no such rule for {name}")
    command = ["semanage", "fcontext", "-d", "-f", filetype, "--", name]
    return running(
        f"remove the rule for {name}", {"old": {name: found}, "new": {}}, command, {("selinux", "relabel"): True}
    )


@state("selinux.fcontext_policy_applied")
def fcontext_policy_applied(host: "Reader", name: str, recursive: bool = False) -> "Plan":
    """Give the path `name`, and with `recursive` all below it, the label that the policy has for it."""
    if host.files.kind(name) is None:
        raise Missing(f"{name} does not exist")
    words = ["-v", "-F", *(["-R"] if recursive else []), "--", name]
    predicted = selinux.relabelling(host.run(["restorecon", "-n", *words]).check().out)
    if not predicted and ("selinux", "relabel") not in host.pending:
        return Unchanged(f"{name} has the policy's label")

    def apply(writer: "Writer") -> Done:
        return Done(f"relabelled {name}", selinux.relabelling(writer.change(["restorecon", *words]).check().out))

    return Change(f"relabel {name}", predicted, apply)


def _port(name: str, protocol: "str | None", port: "int | str | None") -> "tuple[str, str]":
    if not (protocol and port):
        protocol, _, port = name.partition("/")
    if not str(port).replace("-", "", 1).isdigit():
        raise HostError("name the port as `tcp/8080`, or give `protocol` and `port`")
    return word(protocol, "protocol"), str(port)


@state("selinux.port_policy_present")
def port_policy_present(
    host: "Reader",
    name: str,
    sel_type: str,
    protocol: "str | None" = None,
    port: "int | str | None" = None,
    sel_range: "str | None" = None,
) -> "Plan":
    """Give this type to the port `name`, such as `tcp/8080`, or to `protocol` and `port`."""
    protocol, port = _port(name, protocol, port)
    old = selinux.port_type(host, protocol, port)
    if old == sel_type:
        return Unchanged(f"{protocol}/{port} has the type {sel_type}")
    command = [
        "semanage",
        "port",
        "-m" if old else "-a",
        "-t",
        sel_type,
        "-p",
        protocol,
        *(["-r", sel_range] if sel_range else []),
        port,
    ]
    return running(
        f"set the type of {protocol}/{port}", {"old": old and {"sel_type": old}, "new": {"sel_type": sel_type}}, command
    )


@state("selinux.port_policy_absent")
def port_policy_absent(
    host: "Reader",
    name: str,
    sel_type: "str | None" = None,
    protocol: "str | None" = None,
    port: "int | str | None" = None,
) -> "Plan":
    """Remove the local rule for a port, if it gives `sel_type` or none is named."""
    protocol, port = _port(name, protocol, port)
    old = selinux.port_type(host, protocol, port, local=True)
    if old is None or sel_type not in (None, old):
        return Unchanged(f"there is no such rule for {protocol}/{port}")
    command = ["semanage", "port", "-d", "-p", protocol, port]
    return running(f"remove the rule for {protocol}/{port}", {"old": {"sel_type": old}, "new": None}, command)
