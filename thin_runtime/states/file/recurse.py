"""The state that copies a folder of the tree."""

import os

from thin_runtime.common.binding import as_list
from thin_runtime.common.digests import WORTH_OPENSSL, new_hash
from thin_runtime.common.errors import HostError
from thin_runtime.common.patterns import selector
from thin_runtime.common.plans import Change, combine
from thin_runtime.common.registry import state
from thin_runtime.host.files.reader import kind_of
from thin_runtime.host.sources import Sources
from thin_runtime.host.sources.delivery import Queue
from thin_runtime.providers import folders, paths
from thin_runtime.providers.owners import Access, mode_of
from thin_runtime.providers.wholefile import WholeFile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from thin_runtime.common.plans import Outcome, Plan
    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.host.sources import Content


@state("file.recurse", ignores=("env", "keep_source", "win_owner", "win_perms", "win_deny_perms", "win_inheritance"))
def recurse(
    host: "Reader",
    name: str,
    source: "str | list[str]",
    merge: bool = False,
    include_pat: "str | list[str] | None" = None,
    exclude_pat: "str | list[str] | None" = None,
    maxdepth: "int | None" = None,
    include_empty: bool = False,
    keep_symlinks: bool = False,
    force_symlinks: bool = False,
    clean: bool = False,
    replace: bool = True,
    user: "str | int | None" = None,
    owner: "str | int | None" = None,
    group: "str | int | None" = None,
    dir_mode: "str | int | None" = None,
    file_mode: "str | int | None" = None,
    sym_mode: "str | int | None" = None,
    template: "str | None" = None,
    context: "dict[str, Any] | None" = None,
    defaults: "dict[str, Any] | None" = None,
    backup: "str | bool | None" = None,
    show_changes: bool = True,
    makedirs: bool = True,
    **variables: "Any",
) -> "Plan":
    """Make sure that the folder `name` holds the files of the tree's folder `source`. Only what differs is sent.

    Of a list of sources the first that exists counts; with `merge` all do, and the first wins. `include_pat` and
    `exclude_pat` are globs, or regular expressions after `E@`, on paths inside the source. `include_empty` also
    makes empty folders. `keep_symlinks` copies links as links, and `force_symlinks` lets them replace files.
    `file_mode: keep` takes each file's mode from the tree. `template` renders every file.

    `clean` removes all else, but for what `exclude_pat` matches and what the required file states manage.
    Missing folders above `name` are always made. A folder that exists keeps its owner and mode unless the source
    has a file directly in it.
    """
    if "mode" in variables:
        raise HostError("file.recurse takes `file_mode` and `dir_mode`, not `mode`")
    root, user, keep_mode = paths.absolute(name), owner if user is None else user, str(file_mode).lower() == "keep"
    sources = Sources(host, {**host.arguments, "template": template})
    takes = selector(include_pat, exclude_pat, maxdepth)
    layout = _Layout(root, sources, [str(each) for each in as_list(source)], merge, takes, include_empty)
    for_folders = Access(host, user, group, dir_mode)
    for_files = for_folders.with_mode(None if keep_mode else mode_of(file_mode))
    update = _Update(host, root, clean)
    parents = paths.make_parents(host, root, True, for_folders)
    for folder in layout.folders:
        update.folder(folder, for_folders, folder in layout.managed)
    update.files(sources, layout.files, for_files, keep_mode, replace, backup)
    for path, target in layout.links.items():
        update.link(path, target, user, group, force_symlinks)
    cleaning = None
    if clean and root not in update.fresh:
        cleaning = folders.clean(
            host, root, [*layout.folders, *layout.files, *layout.links], exclude_pat, update.replaced
        )
    return combine([parents, folders.by_path(root, update.steps), cleaning], f"{root} is as wanted")


class _Layout:
    """What the sources put where. The controller has left out what `takes` refuses, if it knew of the state."""

    def __init__(
        self,
        root: str,
        sources: Sources,
        addresses: "list[str]",
        merge: bool,
        takes: "Callable[[str], bool]",
        include_empty: bool,
    ) -> None:
        if not all(address.startswith("salt://") for address in addresses):
            raise HostError("the `source` of file.recurse must be a salt:// folder")
        listings = [(address, sources.folder(address)) for address in addresses]
        found = [(address, listing) for address, listing in listings if listing is not None]
        if not found:
            raise HostError(f"there is no folder {' or '.join(addresses)}")
        self.files: "dict[str, tuple[str, Any]]" = {}
        self.links: "dict[str, str]" = {}
        self._folders = {root}
        self._takes = takes
        self.managed: "set[str]" = set()  # the folders that get their owner and mode even if they exist
        for address, listing in found if merge else found[:1]:
            self._add(root.rstrip("/"), address, listing if include_empty else {**listing, "folders": []})
        self.folders = sorted(self._folders)
        self.managed.update(path.rpartition("/")[0] for path in self.files)

    def _add(self, root: str, address: str, listing: "dict[str, Any]") -> None:
        base, mark, query = address.partition("?")
        for inner, description in listing["files"].items():
            if self._takes(inner) and self._claim(f"{root}/{inner}"):
                self.files[f"{root}/{inner}"] = f"{base.rstrip('/')}/{inner}{mark}{query}", description
        for inner, target in listing["links"].items():
            if self._takes(inner) and self._claim(f"{root}/{inner}"):
                self.links[f"{root}/{inner}"] = target
        for inner in filter(self._takes, listing["folders"]):
            if self._claim(f"{root}/{inner}"):
                self._folders.add(f"{root}/{inner}")
            self.managed.add(f"{root}/{inner}")

    def _claim(self, path: str) -> bool:
        """Add the folders above a path, unless an earlier source has taken it or has a file in their place."""
        above, at = [], path
        while at not in self._folders:
            if at in self.files or at in self.links:
                return False
            above.append(at)
            at = at.rpartition("/")[0] or "/"
        self._folders.update(above[1:])
        return bool(above)


class _Update:
    """Gathers the steps. `fresh` folders will be new, and `replaced` ones give way to a file."""

    def __init__(self, host: "Reader", root: str, clean: bool) -> None:
        self._host = host
        self._root = root
        self._clean = clean
        self.steps: "list[tuple[str, Change]]" = []
        self.fresh: "set[str]" = set()
        self.replaced: "list[str]" = []

    def _add(self, path: str, *steps: "Change | None") -> None:
        self.steps += [(path, step) for step in steps if step is not None]

    def folder(self, path: str, access: Access, managed: bool) -> None:
        host = self._host
        status = (
            None if os.path.dirname(path) in self.fresh else host.files.status(path, True) or host.files.status(path)
        )
        if status is not None and kind_of(status) == "directory":
            return self._add(path, paths.set_access(host, path, status, access, follow=True) if managed else None)
        if status is not None:
            if not self._clean or path == self._root:
                raise HostError(f"{path} is not a folder")
            self._add(path, paths.remove(host, path, {"diff": "Replaced file with a directory"}))
        self.fresh.add(path)
        return self._add(path, paths.make_folders(host, [path], access, {path: {"directory": "new"}}))

    def files(
        self,
        sources: Sources,
        files: "dict[str, tuple[str, Any]]",
        access: Access,
        keep_mode: bool,
        replace: bool,
        backup: "Any",
    ) -> None:
        host = self._host
        if len(files) * 4096 > WORTH_OPENSSL:
            new_hash()  # loads the faster hash
        differing = []
        for path, (address, description) in files.items():
            status = host.files.status(path, follow=True)
            if kind_of(status) == "directory" and self._clean and replace:
                self.replaced.append(path)
                self._add(path, paths.remove(host, path, {"diff": "Replaced directory with a new file"}))
                status = None
            content = sources.from_tree(address, description, path) if replace or status is None else None
            wanted = access.with_mode(content.mode) if keep_mode and content else access
            if status is not None and (content is None or content.is_at(host.files, path, status)):
                self._add(path, paths.set_access(host, path, status, wanted, follow=True))
            elif content is not None:
                differing.append((path, wanted, content, status))
        self._write(differing, backup)

    def _write(self, differing: "list[tuple[str, Access, Content, os.stat_result | None]]", backup: "Any") -> None:
        """Content is fetched in groups: while planning what a diff needs, and while applying the rest."""
        diffed = Queue([content for _, _, content, status in differing if status is not None])
        written = Queue([content for _, _, content, _ in differing])
        for path, access, content, status in differing:
            if status is not None:
                diffed.advance(self._host, content)
            write = WholeFile(self._host, path, access, backup=backup, absent=status is None).write(content)
            self._add(path, _fetched_first(written, content, write))

    def link(self, path: str, target: str, user: "Any", group: "Any", force: bool) -> None:
        from thin_runtime.states.file.entries import link_access, symlink_steps

        access = link_access(self._host, user, group, None)
        self._add(path, *symlink_steps(self._host, path, target, access, force))


def _fetched_first(queue: "Queue", content: "Content", write: Change) -> Change:
    def apply(writer: "Writer") -> "Outcome":
        queue.advance(writer, content)
        return write.apply(writer)

    return Change(write.action, write.predicted, apply, write.effects)
