"""Steps over the many entries of a folder."""

import os
import stat

from thin_runtime.common.errors import HostError, describe
from thin_runtime.common.patterns import matcher
from thin_runtime.common.plans import Change, Done, Failed
from thin_runtime.providers import paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable, Sequence

    from thin_runtime.common.plans import Changes, Effects, Outcome
    from thin_runtime.host.access import Reader, Writer


def by_path(folder: str, steps: "Sequence[tuple[str, Change]]") -> "Change | None":
    """One change from many, with each one's `changes` under its path. One that fails does not stop the others."""
    if not steps:
        return None
    predicted: "Changes" = {}
    effects: "Effects" = {}
    for path, step in steps:
        if step.predicted:
            predicted.setdefault(path, {}).update(step.predicted)
        effects.update(step.effects)

    def apply(writer: "Writer") -> "Outcome":
        from thin_runtime.host.files.drafts import Group

        group = writer.files.group = Group()
        try:
            changes, failures = _apply_each(writer, steps)
        finally:
            writer.files.group = None
            group.commit()
        for path, error in group.failures.items():
            changes.pop(path, None)
            failures.append(describe(error))
        if failures:
            return Failed("\n".join(failures[:20] + [f"and {len(failures) - 20} more"] * (len(failures) > 20)), changes)
        return Done(f"updated {_entries(len(changes))} of {folder}", changes)

    return Change(f"update {_entries(len(predicted))} of {folder}", predicted, apply, effects)


def _apply_each(writer: "Writer", steps: "Sequence[tuple[str, Change]]") -> "tuple[Changes, list[str]]":
    changes: "Changes" = {}
    failures: "list[str]" = []
    for path, step in steps:
        try:
            writer.sleep(0)  # the run may have been stopped, or the state run out of time
        except HostError as error:
            return changes, [str(error), *failures]
        try:
            outcome = step.apply(writer)
        except (HostError, OSError) as error:
            outcome = Failed(describe(error))
        if outcome.changes:
            changes.setdefault(path, {}).update(outcome.changes)
        if isinstance(outcome, Failed):
            failures.append(outcome.comment)
    return changes, failures


def _entries(count: int) -> str:
    return f"{count} entr{'y' if count == 1 else 'ies'}"


def remove_each(host: "Reader", folder: str, doomed: "Sequence[str]") -> "Change | None":
    """Remove files, links and empty folders, in this order."""
    if not doomed:
        return None
    host.files.vet(folder)

    def apply(writer: "Writer") -> "Outcome":
        removed: "list[str]" = []
        for path in doomed:
            try:
                writer.sleep(0)
                writer.files.remove_empty(path)
            except FileNotFoundError:
                continue
            except (HostError, OSError) as error:
                return Failed(describe(error), {"removed": removed} if removed else {})
            removed.append(path)
        return Done(f"removed {_entries(len(removed))} from {folder}", {"removed": removed} if removed else {})

    real = host.files.real_path(folder).rstrip("/")
    effects: "Effects" = {("path", real + path[len(folder.rstrip("/")) :]): None for path in doomed}
    return Change(f"remove {_entries(len(doomed))} from {folder}", {"removed": list(doomed)}, apply, effects)


def with_parents(kept: "Iterable[str]") -> "set[str]":
    found: "set[str]" = set()
    for path in kept:
        while path not in found:
            found.add(path)
            path = os.path.dirname(path)
    return found


def clean(
    host: "Reader", folder: str, own: "Iterable[str]", exclude_pat: "Any", replaced: "Iterable[str]" = ()
) -> "Change | None":
    """Remove all but `own` paths, what `exclude_pat` matches, and what the required file states manage.

    What is inside the `replaced` folders goes in another step.
    """
    if host.files.real_path(folder) == "/":
        raise HostError("`clean` is refused for /")
    kept, whole = _required_paths(host, folder)
    excluded, skipped = matcher(exclude_pat), set(replaced)
    found = []
    for path, status in host.files.walk(folder):
        if os.path.dirname(path) in whole or os.path.dirname(path) in skipped or excluded(path[len(folder) + 1 :]):
            kept.add(path)
            if stat.S_ISDIR(status.st_mode):
                whole.add(path)
        found.append(path)
    kept = with_parents([*kept, *own])
    return remove_each(host, folder, [path for path in reversed(found) if path not in kept])


def _required_paths(host: "Reader", folder: str) -> "tuple[set[str], set[str]]":
    """The paths of the file states that this one requires; and of those, the folders that are kept with all in them."""
    kept, whole = set(), set()
    for position in host.chunk.links.get("require", ()) if host.chunk else ():
        other = host.context.chunks[position]
        path = os.path.normpath(os.path.expanduser(str(other.arguments["name"])))
        if not other.function.startswith("file.") or not (path + "/").startswith(folder + "/"):
            continue
        kept.add(path)
        listings = [each for each in other.files.values() if isinstance(each, dict) and "files" in each]
        if other.function == "file.recurse":
            for listing in listings if other.arguments.get("merge") else listings[:1]:
                kept.update(f"{path}/{inner}" for part in ("files", "folders", "links") for inner in listing[part])
        else:
            whole.add(path)
    return kept, whole


def access_below(
    host: "Reader", folder: str, files: "Any", folders: "Any", depth: "int | None", follow: bool
) -> "list[tuple[str, Change]]":
    """Steps that give all below `folder` its Access. `follow` changes the targets of links, but does not enter them."""
    steps = []
    for path, status in host.files.walk(folder, depth):
        if follow and stat.S_ISLNK(status.st_mode):
            status = host.files.status(path, follow=True) or status
        access = folders if stat.S_ISDIR(status.st_mode) else files
        step = access and paths.set_access(host, path, status, access, follow and not stat.S_ISLNK(status.st_mode))
        if step:
            steps.append((path, step))
    return steps
