"""States that copy and move what is on the host already."""

import os
import stat

from thin_runtime.common.plans import Unchanged, combine
from thin_runtime.common.registry import state
from thin_runtime.providers import paths
from thin_runtime.providers.owners import Access
from thin_runtime.providers.paths import absolute
from thin_runtime.states.file.entries import link_access

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader


@state("file.copy")
def copy(
    host: "Reader",
    name: str,
    source: str,
    force: bool = False,
    makedirs: bool = False,
    preserve: bool = False,
    user: "str | int | None" = None,
    owner: "str | int | None" = None,
    group: "str | int | None" = None,
    mode: "str | int | None" = None,
    dir_mode: "str | int | None" = None,
    subdir: bool = False,
) -> "Plan":
    """Copy the host's file or folder `source` to `name`, unless something is there. With `force` it always copies.

    `preserve` overrules `user`, `group` and `mode`: a folder's copy keeps all owners and modes, and a file's copy,
    as in Salt, only its mode. With `subdir`, a folder at `name` gets the copy inside it.
    """
    path, origin = absolute(name), absolute(source)
    status = host.files.status(origin, follow=True)
    if status is None:
        raise host.files.absence(origin, f"{origin} does not exist")
    if subdir and host.files.kind(path, follow=True) == "directory":
        path = os.path.join(path, os.path.basename(origin))
    if host.files.kind(path) is not None and not force:
        return Unchanged(f"{path} exists, and is not to be overwritten")
    paths.refuse_nesting(host, host.files.real_path(origin), path)
    access = (
        Access(host, status.st_uid, status.st_gid)
        if preserve
        else link_access(host, owner if user is None else user, group, mode)
    )
    folders = access.with_mode(stat.S_IMODE(status.st_mode) if access.mode is None else access.mode).for_parents(
        dir_mode
    )
    host.files.vet(origin)
    host.files.vet(path, follow=False)
    bits = (access.mode, access.uid, access.gid)
    if preserve:
        bits = (None, None, None) if stat.S_ISDIR(status.st_mode) else (None, os.geteuid(), os.getegid())
    words, effects = f"{origin} to {path}", host.files.forecast.copy(path, origin, *bits, follow=True)
    copying = paths.step(
        f"copy {words}", f"copied {words}", {path: origin}, effects, lambda files: files.copy(origin, path, *bits)
    )
    return combine([paths.make_parents(host, path, makedirs, folders), copying], "")


@state("file.rename")
def rename(host: "Reader", name: str, source: str, force: bool = False, makedirs: bool = False) -> "Plan":
    """Move `source`, if it exists, to `name`. Only `force` replaces something that is there."""
    path, origin = absolute(os.path.expandvars(str(name))), absolute(os.path.expandvars(str(source)))
    if host.files.kind(origin) is None:
        return Unchanged(f"{origin} has been moved already")
    if host.files.kind(path) is not None and not force:
        return Unchanged(f"{path} exists, and is not to be overwritten")
    paths.refuse_nesting(host, origin, path)
    return combine([paths.make_parents(host, path, makedirs), paths.move(host, origin, path, {path: origin})], "")
