"""States for iptables. Their `changes` have the key `locale`, as Salt's do."""

from thin_runtime.common.errors import HostError, Missing
from thin_runtime.common.plans import Change, Unchanged, combine
from thin_runtime.common.registry import state
from thin_runtime.providers.settings.iptables import Table, rule_words
from thin_runtime.providers.settings.steps import running, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Effects, Plan
    from thin_runtime.host.access import Reader


def _finish(table: Table, steps: "list[Change]", save: "str | bool | None", otherwise: str) -> "Plan":
    if save and (steps or not table.is_saved(table.save_file(save))):
        steps = [*steps, table.saving(table.save_file(save))]
    return combine(steps, otherwise)


def _step(table: Table, name: str, words: "list[str]", effects: "Effects") -> "Change":
    return running(f"run {table.program} {' '.join(words)}", {"locale": name}, table.command(*words), effects)


def _position(table: Table, chain: str, position: "int | str") -> str:
    """-1 is the end of the chain."""
    if not str(position).lstrip("-").isdigit():
        raise HostError(f"`position` must be a number, not {position}")
    return str(int(position) if int(position) >= 0 else max(1, len(table.rules(chain)) + int(position) + 2))


def _rule_step(table: Table, verb: str, name: str, given: "dict[str, Any]") -> "Change | None":
    options = {
        key: value
        for key, value in given.items()
        if key not in ("name", "table", "family", "chain", "position", "save")
    }
    if not given.get("chain"):
        raise HostError("a rule needs the argument `chain`")
    chain, words, position = word(given["chain"], "chain"), rule_words(options), given.get("position")
    if verb == "-D" and position and not words:
        is_there = 0 < int(_position(table, chain, position)) <= len(table.rules(chain))
        return _step(table, name, [verb, chain, str(position)], {}) if is_there else None
    if not words:
        raise HostError("the rule is empty")
    if table.has(chain, words) != (verb == "-D"):
        return None
    place = [_position(table, chain, position or 1)] if verb == "-I" else []
    return _step(table, name, [verb, chain, *place, *words], {table.key("rule", chain, *words): verb != "-D"})


def _rules(
    host: "Reader", verb: str, name: str, common: "dict[str, Any]", rules: "list[dict[str, Any]] | None"
) -> "Plan":
    steps, saves = [], {}
    for given in [{**common, **rule} for rule in rules] if rules else [common]:
        table = Table(host, given["table"], given["family"])
        steps.append(_rule_step(table, verb, given.get("name", name), given))
        if given.get("save"):
            saves[table.save_file(given["save"])] = table
    steps += [table.saving(path) for path, table in saves.items() if any(steps) or not table.is_saved(path)]
    return combine(steps, "the rule is absent" if verb == "-D" else "the rule is in place")


@state("iptables.append")
def append(
    host: "Reader",
    name: str,
    table: str = "filter",
    family: str = "ipv4",
    rules: "list[dict[str, Any]] | None" = None,
    **rule: "Any",
) -> "Plan":
    """Add a rule at the end of `chain`, unless the chain has it.

    Every other argument is an option of iptables: `dport: 22` is `--dport 22`, and a value that starts with `!` or
    `not ` is negated. `if`, `of`, `proto` and `connstate` stand for -i, -o, -p and --state. `rules` lists several
    rules. `save` is true, or a path, to store all rules for the next boot.
    """
    return _rules(host, "-A", name, {**rule, "table": table, "family": family}, rules)


@state("iptables.insert")
def insert(
    host: "Reader",
    name: str,
    table: str = "filter",
    family: str = "ipv4",
    rules: "list[dict[str, Any]] | None" = None,
    **rule: "Any",
) -> "Plan":
    """Add a rule at `position` (1 is first, -1 last), unless `chain` has it anywhere. See `iptables.append`."""
    return _rules(host, "-I", name, {**rule, "table": table, "family": family}, rules)


@state("iptables.delete")
def delete(
    host: "Reader",
    name: str,
    table: str = "filter",
    family: str = "ipv4",
    rules: "list[dict[str, Any]] | None" = None,
    **rule: "Any",
) -> "Plan":
    """Remove a rule; see `iptables.append`. With `position` alone, whatever rule is there, on every run."""
    return _rules(host, "-D", name, {**rule, "table": table, "family": family}, rules)


@state("iptables.chain_present")
def chain_present(host: "Reader", name: str, table: str = "filter", family: str = "ipv4") -> "Plan":
    """Make sure that the chain `name` exists."""
    rules = Table(host, table, family)
    if rules.policy(word(name, "name")):
        return Unchanged(f"the chain {name} exists")
    return _step(rules, name, ["-N", name], {rules.key("chain", name): "-"})


@state("iptables.chain_absent")
def chain_absent(host: "Reader", name: str, table: str = "filter", family: str = "ipv4") -> "Plan":
    """Empty the chain `name` and remove it. It fails, with its rules untouched, while another rule leads to it."""
    rules = Table(host, table, family)
    policy = rules.policy(word(name, "name"))
    if policy is None:
        return Unchanged(f"there is no chain {name}")
    if policy != "-":
        raise HostError(f"{name} is built in, and cannot be removed")
    for rule in rules.rules(None):
        if rule.endswith((f" -j {name}", f" -g {name}")):
            raise Missing(f"a rule still leads to the chain {name}: {rule}")
    effects = {rules.key("chain", name): None}
    return combine([_step(rules, name, [verb, name], effects) for verb in ("-F", "-X")], "")


@state("iptables.set_policy")
def set_policy(
    host: "Reader",
    name: str,
    chain: str,
    policy: str,
    table: str = "filter",
    family: str = "ipv4",
    save: "str | bool | None" = None,
) -> "Plan":
    """Set what a built-in chain does with packets that no rule decides: ACCEPT or DROP."""
    rules = Table(host, table, family)
    words = ["-P", word(chain, "chain"), word(policy, "policy")]
    steps = [] if rules.policy(chain) == policy else [_step(rules, name, words, {rules.key("chain", chain): policy})]
    return _finish(rules, steps, save, f"the policy of {chain} is {policy}")


@state("iptables.flush")
def flush(
    host: "Reader",
    name: str,
    table: str = "filter",
    family: str = "ipv4",
    chain: str = "",
    save: "str | bool | None" = None,
) -> "Plan":
    """Remove every rule of `chain`, or of the whole table."""
    rules = Table(host, table, family)
    words = ["-F", word(chain, "chain")] if chain else ["-F"]
    steps = [_step(rules, name, words, {rules.key("flushed", chain): True})] if rules.rules(chain) else []
    return _finish(rules, steps, save, f"{chain or table} has no rules")
