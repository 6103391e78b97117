"""States for `update-alternatives`, which chooses among programs that do the same job."""

from thin_runtime.common.errors import Missing
from thin_runtime.common.plans import Change, Unchanged
from thin_runtime.common.registry import state
from thin_runtime.providers.accounts.lookup import number_of
from thin_runtime.providers.settings.steps import lines_of, remembered, running, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Changes, Plan
    from thin_runtime.host.access import Reader

TOOL = "update-alternatives"


class Choices:
    """`priorities` has the registered paths. Unless `is_auto`, someone has chosen the `current` one."""

    def __init__(self, link: "str | None", priorities: "dict[str, int]", current: "str | None", is_auto: bool) -> None:
        self.link = link
        self.priorities = priorities
        self.is_auto = is_auto or current not in priorities
        self.current = current

    def changed(self, link: "str | None", priorities: "dict[str, int]", chosen: "str | None") -> "Choices":
        """As the tool would leave them."""
        if chosen in priorities:
            return Choices(link, priorities, chosen, False)
        best = max(priorities, key=lambda path: (priorities[path], path == self.current), default=None)
        return Choices(link, priorities, best, True)

    @property
    def chosen(self) -> "str | None":
        return None if self.is_auto else self.current


def current_path(host: "Reader", name: str) -> "str | None":
    link = f"/etc/alternatives/{word(name, 'name')}"
    return host.files.link_target(link) if host.files.kind(link) == "link" else None


def choices_of(host: "Reader", name: str) -> Choices:
    def load() -> Choices:
        # The one report that dpkg's tool and Red Hat's both give.
        lines = lines_of(host.run([TOOL, "--display", word(name, "name")]).out)
        ranked = [line for line in lines if line.startswith("/") and " priority " in line]
        priorities = {line.rpartition(" - ")[0]: int(line.split()[-1]) for line in ranked}
        links = [line.partition(" is ")[2] for line in lines if line.startswith(f"  link {name} is ")]
        is_auto = not lines or "auto" in lines[0].partition(" - ")[2]
        return Choices(links[0] if links else None, priorities, current_path(host, name), is_auto)

    return remembered(host, ("alternatives", name), load)


def _step(name: str, words: "list[str]", changes: "Changes", after: Choices) -> "Change":
    return running(f"run {TOOL} {' '.join(words)}", changes, [TOOL, *words], effects={("alternatives", name): after})


@state("alternatives.install")
def install(host: "Reader", name: str, link: str, path: str, priority: "int | str") -> "Plan":
    """Register `path` as a choice for `name`, whose link is `link`. In auto mode the highest `priority` wins."""
    now, rank = choices_of(host, name), number_of(priority, "priority") or 0
    if now.priorities.get(path) == rank and now.link in (None, link):
        return Unchanged(f"{path} is a choice for {name}")
    changes = {"name": name, "link": link, "path": path, "priority": priority}
    after = now.changed(link, {**now.priorities, path: rank}, now.chosen)
    return _step(name, ["--install", link, name, path, str(rank)], changes, after)


@state("alternatives.remove")
def remove(host: "Reader", name: str, path: str) -> "Plan":
    """Make sure that `path` is not a choice for `name`."""
    now = choices_of(host, name)
    if path not in now.priorities:
        return Unchanged(f"{path} is not a choice for {name}")
    after = now.changed(now.link, {each: rank for each, rank in now.priorities.items() if each != path}, now.chosen)
    return _step(name, ["--remove", name, path], {"path": after.current or ""}, after)


@state("alternatives.set")
def set_(host: "Reader", name: str, path: str) -> "Plan":
    """Make `name` lead to `path`, which must be one of its choices."""
    predicted = host.pending.get(("alternatives", name))
    if (predicted.current if predicted else current_path(host, name)) == path:
        return Unchanged(f"{name} leads to {path}")
    now = choices_of(host, name)
    if path not in now.priorities:
        raise Missing(f"{path} is not a choice for {name}")
    return _step(name, ["--set", name, path], {"path": path}, now.changed(now.link, now.priorities, path))


@state("alternatives.auto")
def auto(host: "Reader", name: str) -> "Plan":
    """Let `name` lead to the choice with the highest priority."""
    now = choices_of(host, name)
    if not now.priorities:
        raise Missing(f"there are no choices for {name}")
    if now.is_auto:
        return Unchanged(f"{name} is in auto mode")
    after = now.changed(now.link, now.priorities, None)
    return _step(name, ["--auto", name], {"result": after.current}, after)
