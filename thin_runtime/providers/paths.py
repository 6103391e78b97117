"""The small steps that the file states are made of. Each gives a Change, or None if there is nothing to do."""

import os

from thin_runtime.common.errors import HostError, Missing
from thin_runtime.common.plans import Change, Done
from thin_runtime.providers.owners import Access, new_mode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from thin_runtime.common.plans import Changes, Effects
    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.host.files import FileWriter


def absolute(name: object) -> str:
    """A state's path, with `~` expanded and without a final slash."""
    path = os.path.expanduser(str(name))
    if not path.startswith("/") or "\0" in path:
        raise HostError(f"`{name}` is not an absolute path")
    return path.rstrip("/") or "/"


def step(
    action: str, done: str, changes: "Changes", effects: "Effects", work: "Callable[[FileWriter], object]"
) -> Change:
    """A change whose outcome is known beforehand."""

    def apply(writer: "Writer") -> Done:
        work(writer.files)
        return Done(done, changes)

    return Change(action, changes, apply, effects)


def make_parents(host: "Reader", path: str, makedirs: bool, access: "Access | None" = None) -> "Change | None":
    """Make the missing folders above `path`, all with `access`. Raises Missing if they may not be made."""
    missing = []
    folder = os.path.dirname(path)
    while host.files.kind(folder, follow=True) != "directory":
        if host.files.kind(folder) is not None:
            raise Missing(f"{folder} is not a folder")
        if not makedirs:
            raise Missing(f"the folder {folder} does not exist; `makedirs: true` would make it")
        missing.append(folder)
        folder = os.path.dirname(folder)
    return make_folders(host, missing[::-1], access or Access(host), {}) if missing else None


def make_folders(host: "Reader", folders: "list[str]", access: Access, changes: "Changes") -> Change:
    """Make new folders, in this order."""
    host.files.vet(folders[0], follow=False)
    mode = access.mode
    if mode is None and host.chunk and "umask" in host.chunk.arguments:
        mode = new_mode(host, 0o777)
    effects: "Effects" = {}
    for folder in folders:
        bits = new_mode(host, 0o777) if mode is None else mode
        effects.update(host.files.forecast.directory(folder, bits, access.uid, access.gid))

    def make(files: "FileWriter") -> None:
        for folder in folders:
            files.make_directory(folder, mode, True, access.uid, access.gid)

    return step(f"make the folder {folders[-1]}", f"made the folder {folders[-1]}", changes, effects, make)


def set_access(host: "Reader", path: str, status: os.stat_result, access: Access, follow: bool) -> "Change | None":
    """Give what is at `path`, which has this status, its owner and mode."""
    changes = access.differences(status)
    if not changes:
        return None
    host.files.vet(path, follow)
    bits = (access.mode, access.uid, access.gid)
    what = f"set the {' and '.join(changes)} of {path}"
    effects = host.files.forecast.access(path, *bits, follow)
    return step(what, what, changes, effects, lambda files: files.set_access(path, *bits, follow))


def remove(host: "Reader", path: str, changes: "Changes") -> Change:
    host.files.vet(path, follow=False)
    effects = host.files.forecast.removal(path)
    return step(f"remove {path}", f"removed {path}", changes, effects, lambda files: files.remove(path))


def move(host: "Reader", source: str, path: str, changes: "Changes") -> Change:
    """Whatever is at `path` is replaced."""
    for each in (source, path):
        host.files.vet(each, follow=False)
    effects = {**host.files.forecast.copy(path, source), **host.files.forecast.removal(source)}
    words = f"{source} to {path}"
    return step(f"move {words}", f"moved {words}", changes, effects, lambda files: files.move(source, path))


def move_aside(host: "Reader", path: str, backupname: str, force: bool, changes: "Changes") -> Change:
    """`backupname` is an absolute path, or a name in the same folder. `force` replaces what has that name."""
    backup = absolute(backupname) if "/" in backupname else os.path.join(os.path.dirname(path), backupname)
    if backup == path or path.startswith(backup + "/") or backupname in ("", ".", ".."):
        raise HostError(f"`backupname` must be another place than {path}")
    if host.files.kind(backup) is not None and not force:
        raise Missing(f"{path} cannot be moved aside, since {backup} exists; `force: true` would replace that")
    return move(host, path, backup, changes)


def refuse_nesting(host: "Reader", source: str, path: str) -> None:
    one, other = (
        os.path.join(host.files.real_path(os.path.dirname(each)), os.path.basename(each), "") for each in (source, path)
    )
    if one.startswith(other) or other.startswith(one):
        raise HostError(f"{source} and {path} are the same, or one is inside the other")


def touch(host: "Reader", path: str, atime: "int | str | None", mtime: "int | str | None") -> Change:
    import time

    try:
        wanted = [None if given is None else float(given) for given in (atime, mtime)]
    except (TypeError, ValueError):
        raise HostError("`atime` and `mtime` are seconds since 1970") from None
    status, timed = host.files.status(path, follow=True), wanted != [None, None]
    host.files.vet(path)
    mode = new_mode(host, 0o666)

    def work(files: "FileWriter") -> None:
        if status is None:
            files.write(path, b"", mode)
        accessed, modified = (time.time() if given is None else given for given in wanted)
        files.set_times(path, (accessed, modified) if timed else None)

    if status is not None:
        return step(f"touch {path}", f"touched {path}", {"touched": path}, {}, work)
    effects = host.files.forecast.file(path, list, 0, mode)
    return step(f"make {path}", f"made {path}", {"new": path}, effects, work)
