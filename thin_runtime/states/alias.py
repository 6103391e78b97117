"""States for mail aliases, in /etc/aliases or the file that the option `aliases.file` names."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Unchanged, combine
from thin_runtime.common.registry import state
from thin_runtime.providers.rewrite import rewrite
from thin_runtime.providers.settings.steps import lines_of, one_line, option_of, remembered, running, text_of, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader


class Alias:
    """One entry, with the indented lines that continue it. A comment or a blank line has no name."""

    def __init__(self, lines: "list[str]") -> None:
        self.lines = lines
        name, colon, rest = " ".join(line.strip() for line in lines).partition(":")
        self.name = name.strip() if colon and not name.startswith("#") else None
        target, mark, comment = (rest, "", "") if '"' in rest else rest.partition(" #")
        self.target, self.comment = target.strip(), mark + comment


def aliases_of(host: "Reader") -> "tuple[str, list[Alias]]":
    path = option_of(host, "aliases.file") or "/etc/aliases"
    text = host.files.text(path) or ""
    return path, remembered(host, ("parsed aliases", text), lambda: _parsed(text))


def _parsed(text: str) -> "list[Alias]":
    groups: "list[list[str]]" = []
    for line in lines_of(text):
        if groups and line[:1].isspace() and line.strip()[:1] not in "#" and Alias(groups[-1][:1]).name:
            groups[-1].append(line)
        else:
            groups.append([line])
    return [Alias(lines) for lines in groups]


def _set(host: "Reader", name: str, target: "str | None") -> "Plan":
    path, aliases = aliases_of(host)
    old = [alias for alias in aliases if alias.name == name]
    if [alias.target for alias in old] == as_list(target):
        return Unchanged(f"the alias {name} is as wanted")
    kept = [alias for alias in aliases if alias not in old]
    if target:
        new = Alias([f"{name}: {target}{old[0].comment if old else ''}"])
        kept.insert(aliases.index(old[0]) if old else len(kept), new)
    text = text_of(line for alias in kept for line in alias.lines)
    rebuild = running("run newaliases", {}, ["newaliases"]) if host.which("newaliases") else None
    return combine([rewrite(host, path, text, {"alias": name}), rebuild], "")


@state("alias.present")
def present(host: "Reader", name: str, target: "str | list[str]") -> "Plan":
    """Send mail for `name` to `target`. After a change `newaliases` runs, if it is installed."""
    text = one_line(", ".join(map(str, as_list(target))), "target").strip()
    if not text or ":" in word(name, "name"):
        raise HostError("an alias needs a target, and a name without a colon")
    return _set(host, str(name), text)


@state("alias.absent")
def absent(host: "Reader", name: str) -> "Plan":
    """Remove the alias `name`."""
    return _set(host, str(name), None)
