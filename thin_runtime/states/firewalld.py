"""States for firewalld. They change its permanent configuration, and then reload it."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.plans import Change, combine
from thin_runtime.common.registry import state
from thin_runtime.providers.settings.firewalld import TOOL, as_stored, ask, details, forwarding
from thin_runtime.providers.settings.steps import running, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Changes, Plan
    from thin_runtime.host.access import Reader

# For each key of `changes`: its heading in firewall-cmd's report, and the end of its --add- and --remove- options.
_LISTS = {
    "icmp_types": ("icmp-blocks", "icmp-block"),
    "ports": ("ports", "port"),
    "port_fwd": ("forward-ports", "forward-port"),
    "services": ("services", "service"),
    "interfaces": ("interfaces", "interface"),
    "sources": ("sources", "source"),
    "rich_rules": ("rich rules", "rich-rule"),
    "protocols": ("protocols", "protocol"),
}


class _Edit:
    """The steps that bring one zone or service to what is wanted."""

    def __init__(self, host: "Reader", kind: str, name: str) -> None:
        found = details(host, kind, word(name, "name"))
        self.settings = found or {}
        self.steps: "list[Change]" = []
        self._kind, self._name = kind, name
        if found is None:
            self._add(f"add the {kind} {name}", {name: {"old": None, "new": name}}, [f"--new-{kind}={name}"])

    def _add(self, action: str, changes: "Changes", words: "list[str]") -> None:
        effects = {("firewalld " + self._kind, self._name): self.settings}
        self.steps.append(running(action, changes, [TOOL, "--permanent", *words], effects))

    def change(self, key: str, old: object, new: object, options: "list[str]") -> None:
        words = [f"--{self._kind}={self._name}", *options]
        self._add(f"change the {key} of {self._name}", {key: {"old": old, "new": new}}, words)

    def fill(self, key: str, items: "Any", prune: bool) -> None:
        heading, option = _LISTS[key]
        old, wanted = self.settings.get(heading, []), list(dict.fromkeys(map(str, as_list(items))))
        kept = [item for item in old if item in wanted or not prune]
        added = [item for item in wanted if item not in old]
        self.settings[heading] = kept + added
        if added:  # first, so that a mistake among them fails before anything is closed
            self.change(key, old, old + added, [f"--add-{option}={item}" for item in added])
        if kept != old:
            self.change(key, old, kept + added, [f"--remove-{option}={item}" for item in old if item not in kept])

    def plan(self, *last: "Change | None") -> "Plan":
        reload = running("reload firewalld", {}, [TOOL, "--reload"]) if self.steps else None
        return combine([*self.steps, reload, *last], f"the {self._kind} {self._name} is as wanted")


@state("firewalld.present")
def present(
    host: "Reader",
    name: str,
    default: "bool | None" = None,
    masquerade: "bool | None" = None,
    block_icmp: "list[str] | None" = None,
    prune_block_icmp: bool = False,
    ports: "list[str] | None" = None,
    prune_ports: bool = False,
    port_fwd: "list[str] | None" = None,
    prune_port_fwd: bool = False,
    services: "list[str] | None" = None,
    prune_services: bool = False,
    interfaces: "list[str] | None" = None,
    prune_interfaces: bool = False,
    sources: "list[str] | None" = None,
    prune_sources: bool = False,
    rich_rules: "list[str] | None" = None,
    prune_rich_rules: bool = False,
) -> "Plan":
    """Make sure that the zone `name` exists and has these settings. Each `prune_` removes what its list leaves out.

    A port is `443/tcp`, and a `port_fwd` is `PORT:TO_PORT:PROTOCOL[:TO_ADDRESS]`. `default` makes it the default zone.
    """
    zone = _Edit(host, "zone", name)
    zone.fill("icmp_types", block_icmp, prune_block_icmp)
    zone.fill("ports", ports, prune_ports)
    zone.fill("port_fwd", [forwarding(each) for each in as_list(port_fwd)], prune_port_fwd)
    zone.fill("services", services, prune_services)
    zone.fill("interfaces", interfaces, prune_interfaces)
    zone.fill("sources", sources, prune_sources)
    stored = zone.settings.get("rich rules", [])
    zone.fill("rich_rules", [as_stored(host, name, rule, stored) for rule in as_list(rich_rules)], prune_rich_rules)
    masquerades = zone.settings.get("masquerade") == ["yes"]
    if masquerade is not None and bool(masquerade) != masquerades:
        zone.settings["masquerade"] = ["yes" if masquerade else "no"]
        zone.change(
            "masquerade", masquerades, masquerade, ["--add-masquerade" if masquerade else "--remove-masquerade"]
        )
    old = ask(host, "--get-default-zone") if default else name
    changes, effects = {"default": {"old": old, "new": name}}, {("firewalld", "--get-default-zone"): name}
    choosing = running(f"make {name} the default zone", changes, [TOOL, f"--set-default-zone={name}"], effects)
    return zone.plan(None if old == name else choosing)


@state("firewalld.service")
def service(
    host: "Reader", name: str, ports: "list[str] | None" = None, protocols: "list[str] | None" = None
) -> "Plan":
    """Make sure that the service `name` exists, with exactly these ports and protocols."""
    edit = _Edit(host, "service", name)
    edit.fill("ports", ports, prune=True)
    edit.fill("protocols", protocols, prune=True)
    return edit.plan()
