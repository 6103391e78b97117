"""Functions for `update-alternatives`."""

from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.providers.settings.steps import carry_out, lines_of, word
from thin_runtime.states import alternatives
from thin_runtime.states.alternatives import TOOL, choices_of, current_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader, Writer


@function("alternatives.display", effect=READS)
def display(host: "Reader", name: str) -> str:
    """The tool's own report on `name`."""
    return host.run([TOOL, "--display", word(name, "name")]).check().out


@function("alternatives.show_current", effect=READS)
def show_current(host: "Reader", name: str) -> "str | bool":
    """The path that `name` leads to; False if there is none."""
    return current_path(host, name) or False


@function("alternatives.show_link", effect=READS)
def show_link(host: "Reader", name: str) -> "str | bool":
    """The generic link of `name`; False if it is not known."""
    stored = lines_of(host.files.text(f"/var/lib/alternatives/{word(name, 'name')}"))
    return choices_of(host, name).link or "".join(stored[1:2]) or False


@function("alternatives.check_exists", effect=READS)
def check_exists(host: "Reader", name: str, path: str) -> bool:
    """Whether `path` is a choice for `name`."""
    return path in choices_of(host, name).priorities


@function("alternatives.check_installed", effect=READS)
def check_installed(host: "Reader", name: str, path: str) -> bool:
    """Whether `name` leads to `path`."""
    return current_path(host, name) == path


@function("alternatives.install", effect=WRITES)
def install(host: "Writer", name: str, link: str, path: str, priority: int) -> str:
    """Register a choice. Returns the path that `name` leads to afterwards."""
    return _after(host, name, alternatives.install(host, name, link, path, priority))


@function("alternatives.remove", effect=WRITES)
def remove(host: "Writer", name: str, path: str) -> str:
    """Remove a choice. Returns the path that `name` leads to afterwards."""
    return _after(host, name, alternatives.remove(host, name, path))


@function("alternatives.set", effect=WRITES)
def set_(host: "Writer", name: str, path: str) -> str:
    """Make `name` lead to `path`."""
    return _after(host, name, alternatives.set_(host, name, path))


@function("alternatives.auto", effect=WRITES)
def auto(host: "Writer", name: str) -> str:
    """Let the highest priority win. Returns the path that `name` leads to afterwards."""
    return _after(host, name, alternatives.auto(host, name))


def _after(host: "Writer", name: str, plan: "Plan") -> str:
    carry_out(host, plan)
    return current_path(host, name) or ""
