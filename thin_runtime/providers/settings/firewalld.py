"""firewalld's permanent configuration. `firewall-cmd` is slow to start, so each call asks or does as much as it can."""

from thin_runtime.common.errors import HostError, Missing
from thin_runtime.providers.settings.steps import lines_of, remembered

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Reader

TOOL = "firewall-cmd"
_NOT_RUNNING = 252


def ask(host: "Reader", *words: str) -> str:
    def load() -> str:
        done = host.run([TOOL, *words])
        if done.retcode == _NOT_RUNNING or "DBUS_ERROR" in done.err:
            raise Missing(f"firewalld is not running: {done.err or done.out}")
        return done.check().out

    return remembered(host, ("firewalld", " ".join(words)), load)


def details(host: "Reader", kind: str, name: str) -> "dict[str, list[str]] | None":
    """The settings of a `zone` or `service`, by the words that firewall-cmd prints; None if there is none."""
    if ("firewalld " + kind, name) in host.pending:
        return dict(host.pending["firewalld " + kind, name])
    if name not in ask(host, "--permanent", f"--get-{kind}s").split():
        return None
    found: "dict[str, list[str]]" = {}
    key = ""
    for line in lines_of(ask(host, "--permanent", f"--info-{kind}={name}"))[1:]:
        if line.startswith("\t"):  # rich rules and forwarded ports have a line each
            found[key] += [line.strip()] if line.strip() else []
        elif line.strip():
            key, _, rest = line.strip().partition(":")
            found[key] = rest.split()
    return found


def forwarding(text: str) -> str:
    """From Salt's `PORT:TO_PORT:PROTOCOL[:TO_ADDRESS]` to firewalld's form."""
    parts = str(text).split(":", 3)
    if len(parts) < 3:
        raise HostError(f"`{text}` is not PORT:TO_PORT:PROTOCOL, with or without :TO_ADDRESS")
    return f"port={parts[0]}:proto={parts[2]}:toport={parts[1]}:toaddr={''.join(parts[3:])}"


def as_stored(host: "Reader", zone: str, rule: str, stored: "list[str]") -> str:
    """The stored rich rule that means the same as `rule`, or else `rule`. firewalld adds quotes and reorders."""
    from shlex import split

    words = split(rule)
    for other in stored:
        if split(other) == words:
            return other
    alike = [other for other in stored if sorted(split(other)) == sorted(words)]
    if alike and host.run([TOOL, "--permanent", f"--zone={zone}", f"--query-rich-rule={rule}"]).ok:
        return alike[0]
    return rule
