"""States for locales."""

from thin_runtime.common.errors import Missing
from thin_runtime.common.plans import Change, Unchanged, combine
from thin_runtime.common.registry import state
from thin_runtime.providers.rewrite import rewrite
from thin_runtime.providers.settings.assignments import assigning, booted_by_systemd, values_in
from thin_runtime.providers.settings.steps import acting, lines_of, running, text_of, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader, Writer

_LIST, _SUPPORTED = "/etc/locale.gen", "/usr/share/i18n/SUPPORTED"


def _normal(locale: str) -> str:
    """`de_DE.UTF-8 UTF-8` and `de_DE.utf8` are one locale."""
    name, at, modifier = locale.partition(" ")[0].partition("@")
    place, dot, codeset = name.partition(".")
    return place + dot + codeset.lower().replace("-", "") + at + modifier


def installed(host: "Reader") -> "list[str]":
    return lines_of(host.run(["locale", "-a"]).check().out)


def is_available(host: "Reader", name: str) -> bool:
    return ("locale", _normal(name)) in host.pending or _normal(name) in map(_normal, host.fact(installed))


def default_file(host: "Reader") -> str:
    return "/etc/default/locale" if host.grains.get("os_family") == "Debian" else "/etc/locale.conf"


def _generating(host: "Reader", name: str) -> "list[Change | None]":
    supported = [line.strip() for line in lines_of(host.files.text(_SUPPORTED))]
    entry = next((line for line in supported if _normal(line) == _normal(name)), None)
    changes: "dict[str, object]" = {"locale": name}
    effects = {("locale", _normal(name)): True}
    listed = host.files.text(_LIST)
    if listed is None or not host.which("locale-gen"):
        return [running(f"generate {name}", changes, _localedef(host, entry or name), effects=effects)]
    if entry is None:
        raise Missing(f"{_SUPPORTED} has no locale {name}")
    lines = lines_of(listed)
    if entry not in lines:  # Salt leaves a blank line after it; with the same here, both tools give the same file
        commented = [at for at, line in enumerate(lines) if line.lstrip("# \t").rstrip() == entry]
        at = commented[0] if commented else len(lines)
        lines[at : at + 1] = [entry, ""]
    # Debian's locale-gen would otherwise make every listed locale again, at over a second each.
    only_new = ["--keep-existing"] if host.grains.get("os_family") == "Debian" else []
    return [
        rewrite(host, _LIST, text_of(lines), changes),
        running(f"generate {name}", changes, ["locale-gen", *only_new], effects=effects),
    ]


def _localedef(host: "Reader", entry: str) -> "list[str]":
    name, _, charmap = entry.partition(" ")
    rest, at, modifier = word(name, "name").partition("@")
    place, _, codeset = rest.partition(".")
    if host.files.kind(f"/usr/share/i18n/locales/{place}{at}{modifier}") is None:
        raise Missing(f"the host has no source for the locale {name}: install its language pack, or the locale sources")
    charmap = charmap or ("UTF-8" if codeset.lower() in ("", "utf8") else codeset.upper())
    return ["localedef", "-i", place + at + modifier, "-f", charmap, name]


@state("locale.present")
def present(host: "Reader", name: str) -> "Plan":
    """Make sure that the locale `name`, such as `de_DE.UTF-8`, is generated."""
    return combine([] if is_available(host, name) else _generating(host, name), f"the locale {name} is available")


@state("locale.system")
def system(host: "Reader", name: str) -> "Plan":
    """Make `name` the host's default locale (LANG), for later logins. It is generated first if need be."""
    path = default_file(host)
    if values_in(host, path).get("LANG") == word(name, "name"):
        return Unchanged(f"the default locale is {name}")
    steps = _generating(host, name) if host.which("locale") and not is_available(host, name) else []
    return combine([*steps, _choosing(host, path, name)], "")


def _choosing(host: "Reader", path: str, name: str) -> "Change | None":
    edit = assigning(host, path, "LANG", f"LANG={name}", {"locale": name})
    if edit is None or not (booted_by_systemd(host) and host.which("localectl")):
        return edit
    others = [f"{key}={value}" for key, value in values_in(host, path).items() if key != "LANG"]

    def choose(writer: "Writer") -> None:
        # localectl also tells systemd, for the services that it starts later. Some systems forbid it.
        if not writer.change(["localectl", "set-locale", f"LANG={name}", *others]).ok:
            edit.apply(writer)

    return acting(f"set the default locale to {name}", edit.predicted, choose, edit.effects)
