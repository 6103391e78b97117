"""iptables and ip6tables: rules from Salt's arguments, and the tables as they stand."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Change, combine
from thin_runtime.common.text import to_text
from thin_runtime.providers.settings.steps import acting, carry_out, lines_of, remembered, rewrite_in_folder, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping

    from thin_runtime.host.access import Reader, Writer

_SAVE_FILES = {
    "Debian": ("/etc/iptables/rules.v4", "/etc/iptables/rules.v6"),
    "RedHat": ("/etc/sysconfig/iptables", "/etc/sysconfig/ip6tables"),
    "Arch": ("/etc/iptables/iptables.rules", "/etc/iptables/ip6tables.rules"),
    "Alpine": ("/etc/iptables/rules-save", "/etc/iptables/rules6-save"),
    "Gentoo": ("/var/lib/iptables/rules-save", "/var/lib/ip6tables/rules-save"),
}
_ALIASES = {
    "if": "i",
    "of": "o",
    "proto": "p",
    "protocol": "p",
    "target": "jump",
    "j": "jump",
    "name_": "name",
    "connstate": "state",
    "set": "match-set",
}
_IMPLIED_MATCHES = {"state": "state", "dports": "multiport", "sports": "multiport", "comment": "comment"}
_FIRST = ("i", "o", "p", "match", "match-set", "state", "dport", "sport", "dports", "sports", "comment")
# Options of targets, which iptables knows only after --jump.
_TARGET_PREFIXES = (
    "to",
    "set-",
    "log-",
    "nflog-",
    "ulog-",
    "queue-",
    "ttl-set",
    "ttl-inc",
    "ttl-dec",
    "hl-set",
    "hl-inc",
    "hl-dec",
    "hmark-",
    "led-",
    "on-",
    "and-",
    "or-",
    "xor-",
    "save-",
    "restore",
    "reject-",
    "random",
    "clamp-",
    "tproxy-",
    "add-set",
    "del-set",
    "map-",
    "zone",
    "checksum-",
)
_TARGET_OPTIONS = (
    "persistent",
    "notrack",
    "helper",
    "ctevents",
    "expevents",
    "timeout",
    "exist",
    "gateway",
    "mask",
    "nfmask",
    "ctmask",
    "mss",
    "wscale",
    "timestamp",
    "sack-perm",
    "selctx",
    "strip-options",
    "src-pfx",
    "dst-pfx",
    "ecn-tcp-remove",
    "type",
    "label",
)
_TEXTS = ("comment", "log-prefix", "nflog-prefix", "ulog-prefix")
_NO_SUCH_RULE, _BAD_RULE = 1, 2


def _rank(key: str) -> int:
    if key in _FIRST:
        return _FIRST.index(key)
    is_for_target = key in _TARGET_OPTIONS or (key.startswith(_TARGET_PREFIXES) and key != "tos")
    return len(_FIRST) + (1 if key == "jump" else 2 if is_for_target else 0)


def _option(key: str, value: "Any") -> "list[str]":
    from shlex import split

    flag = f"-{key}" if len(key) == 1 else f"--{key}"
    if key in _TEXTS:
        return [flag, str(value)]
    items = [str(item).strip() for item in as_list(None if value is True else value)]
    bare = [item[1:] if item.startswith("!") else item[4:] if item.startswith("not ") else item for item in items]
    return [*(["!"] if bare != items else []), flag, *split(",".join(item.strip() for item in bare))]


def rule_words(given: "Mapping[str, Any]") -> "list[str]":
    """Matches stand in the order in which Salt puts them, or iptables would not know a rule that Salt added."""
    aliases = {**_ALIASES, "proto": "proto"} if given.get("match") == "policy" else _ALIASES
    options = {aliases.get(key, key): value for key, value in given.items() if value is not False}
    matches = [match.strip() for match in ",".join(as_list(options.get("match"))).split(",") if match.strip()]
    words: "list[str]" = []
    for key in sorted(options, key=_rank):
        if key == "match":
            for match in matches:
                words += _option("m", match)
                words += (
                    _option("name", options["name"])
                    if "name" in options and match in ("recent", "quota2", "pknock")
                    else []
                )
        elif key == "match-set":
            words += [part for each in as_list(options[key]) for part in ("-m", "set", *_option(key, each))]
        elif key != "name" or "--name" not in words:
            if key in _IMPLIED_MATCHES and _IMPLIED_MATCHES[key] not in matches:
                matches.append(_IMPLIED_MATCHES[key])
                words += ["-m", matches[-1]]
            words += _option(key, options[key])
    return words


def _essence(saved: str) -> "list[str]":
    """Without the dates and the packet counts."""
    lines = [line for line in lines_of(saved) if not line.startswith("#")]
    return [line.rpartition(" [")[0] if line.startswith(":") else line for line in lines]


class Table:
    def __init__(self, host: "Reader", name: str, family: str) -> None:
        if family not in ("ipv4", "ipv6"):
            raise HostError(f"`family` must be ipv4 or ipv6, not {family}")
        self._host = host
        self._name = word(name, "table")
        self._is_v6 = family == "ipv6"
        self.program = "ip6tables" if self._is_v6 else "iptables"

    def command(self, *words: str) -> "list[str]":
        return [self.program, "--wait", "-t", self._name, *words]

    def key(self, *about: str) -> "tuple[str, str]":
        """Under which a dry run notes what it would have changed."""
        return self.program, " ".join((self._name, *about))

    def listing(self) -> "list[str]":
        return remembered(self._host, self.key(), lambda: lines_of(self._host.run(self.command("-S")).check().out))

    def policy(self, chain: str) -> "str | None":
        """`-` for a chain that a user made, and None if there is no such chain."""

        def load() -> "str | None":
            declared = (line.split() + ["-"] for line in self.listing() if line.startswith(("-P ", "-N ")))
            return next((fields[2] for fields in declared if fields[1] == chain), None)

        return remembered(self._host, self.key("chain", chain), load)

    def rules(self, chain: "str | None") -> "list[str]":
        return [line for line in self.listing() if line.startswith(f"-A {chain} " if chain else "-A ")]

    def has(self, chain: str, words: "list[str]") -> bool:
        """Only iptables can tell: it prints a rule in other words than it was given."""
        pending = self._host.pending
        if self.key("rule", chain, *words) in pending:
            return bool(pending[self.key("rule", chain, *words)])
        if self.key("flushed", chain) in pending or self.key("flushed", "") in pending:
            return False
        done = self._host.run(self.command("-C", chain, *words))
        if done.retcode not in (_NO_SUCH_RULE, _BAD_RULE):  # to add a bad rule then fails with the tool's words
            done.check()
        return done.ok

    def save_file(self, save: "str | bool") -> str:
        if isinstance(save, str):
            return save
        files = _SAVE_FILES.get(self._host.grains.get("os_family", ""))
        if files is None:
            raise HostError("this system has no usual file for rules: give `save` a path")
        return files[self._is_v6]

    def _dump(self, host: "Reader") -> str:
        return to_text(host.run([f"{self.program}-save"]).check().stdout)

    def is_saved(self, path: str) -> bool:
        if self._host.pending.get((self.program, path)):
            return True
        live = remembered(self._host, (self.program, "all"), lambda: self._dump(self._host))
        return _essence(live) == _essence(self._host.files.text(path) or "")

    def saving(self, path: str) -> "Change":
        def save(writer: "Writer") -> None:
            text = self._dump(writer)
            carry_out(writer, combine([rewrite_in_folder(writer, path, text, {"saved": path})], ""))

        return acting(f"save the rules in {path}", {"saved": path}, save, {(self.program, path): True})
