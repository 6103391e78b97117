"""Functions for iptables. A `rule` is its options as text, such as `-p tcp --dport 22 -j ACCEPT`."""

from shlex import quote, split

from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.providers.settings.iptables import Table, rule_words
from thin_runtime.providers.settings.steps import carry_out, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader, Writer


def _change(host: "Writer", table: str, family: str, *words: str) -> bool:
    return host.change(Table(host, table, family).command(*words)).check().ok


@function("iptables.version", effect=READS)
def version(host: "Reader", family: str = "ipv4") -> str:
    """The version of iptables."""
    return host.run([Table(host, "filter", family).program, "--version"]).check().out.split()[1]


@function("iptables.build_rule", effect=READS)
def build_rule(
    host: "Reader",
    table: str = "filter",
    chain: "str | None" = None,
    command: "str | None" = None,
    position: "int | str" = "",
    full: bool = False,
    family: str = "ipv4",
    **rule: "Any",
) -> str:
    """The text of the rule that the arguments of `iptables.append` give; with `full`, of the whole command."""
    words = rule_words(rule)
    if full:
        if not (chain and command):
            raise HostError("`full` needs `chain` and `command`")
        words = Table(host, table, family).command(f"-{command}", chain, *str(position).split(), *words)
    return " ".join(each if each == "!" else quote(each) for each in words)


@function("iptables.check", effect=READS)
def check(host: "Reader", table: str = "filter", chain: str = "", rule: str = "", family: str = "ipv4") -> bool:
    """Whether the chain has the rule."""
    return Table(host, table, family).has(word(chain, "chain"), split(rule))


@function("iptables.check_chain", effect=READS)
def check_chain(host: "Reader", table: str = "filter", chain: str = "", family: str = "ipv4") -> bool:
    """Whether the chain exists."""
    return get_policy(host, table, chain, family) is not None


@function("iptables.get_policy", effect=READS)
def get_policy(host: "Reader", table: str = "filter", chain: str = "", family: str = "ipv4") -> "str | None":
    """The chain's policy: `-` if it is not built in, and None if there is no such chain."""
    return Table(host, table, family).policy(word(chain, "chain"))


@function("iptables.set_policy", effect=WRITES)
def set_policy(host: "Writer", table: str = "filter", chain: str = "", policy: str = "", family: str = "ipv4") -> bool:
    """Set the chain's policy."""
    return _change(host, table, family, "-P", chain, policy)


@function("iptables.new_chain", effect=WRITES)
def new_chain(host: "Writer", table: str = "filter", chain: str = "", family: str = "ipv4") -> bool:
    """Make a chain."""
    return _change(host, table, family, "-N", word(chain, "chain"))


@function("iptables.delete_chain", effect=WRITES)
def delete_chain(host: "Writer", table: str = "filter", chain: str = "", family: str = "ipv4") -> bool:
    """Remove an empty chain."""
    return _change(host, table, family, "-X", word(chain, "chain"))


@function("iptables.append", effect=WRITES)
def append(host: "Writer", table: str = "filter", chain: str = "", rule: str = "", family: str = "ipv4") -> bool:
    """Add a rule at the end of the chain, unless the chain has it."""
    return check(host, table, chain, rule, family) or _change(host, table, family, "-A", chain, *split(rule))


@function("iptables.insert", effect=WRITES)
def insert(
    host: "Writer", table: str = "filter", chain: str = "", position: int = 1, rule: str = "", family: str = "ipv4"
) -> bool:
    """Add a rule at `position`, unless the chain has it."""
    return check(host, table, chain, rule, family) or _change(
        host, table, family, "-I", chain, str(position), *split(rule)
    )


@function("iptables.delete", effect=WRITES)
def delete(
    host: "Writer", table: str, chain: str = "", position: "int | None" = None, rule: str = "", family: str = "ipv4"
) -> bool:
    """Remove this rule, or the one at `position`."""
    return _change(host, table, family, "-D", word(chain, "chain"), *split(str(position or rule)))


@function("iptables.flush", effect=WRITES)
def flush(host: "Writer", table: str = "filter", chain: str = "", family: str = "ipv4") -> bool:
    """Remove every rule of the chain, or of the whole table."""
    return _change(host, table, family, "-F", *chain.split())


@function("iptables.save", effect=WRITES)
def save(host: "Writer", filename: "str | None" = None, family: str = "ipv4") -> bool:
    """Store all rules for the next boot."""
    table = Table(host, "filter", family)
    return carry_out(host, table.saving(table.save_file(filename or True)))
