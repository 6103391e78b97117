"""Writing an archive's members. Each file appears whole or not at all, so a cut run is taken up by the next."""

import os

from thin_runtime.common.errors import HostError, Missing
from thin_runtime.providers.archive.listing import selected
from thin_runtime.providers.owners import gid_of, new_mode, uid_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.providers.archive.reading import Archive, Member
    from thin_runtime.providers.archive.selection import Selection


class Bounds:
    """Says where a member's path really leads. A link that is there may be passed only if it stays in the target."""

    def __init__(self, host: "Reader", target: str) -> None:
        self._files = host.files
        self._target = target
        self._root = host.files.real_path(target).rstrip("/")
        self._folders = {"": self._root}

    def folder(self, path: str) -> str:
        if path not in self._folders:
            real = self._files.real_path(f"{self._root}/{path}")
            if not (real + "/").startswith(self._root + "/"):
                raise HostError(f"{self._target}/{path} leads through a link to {real}, which is outside the target")
            self._folders[path] = real.rstrip("/")
        return self._folders[path]

    def place(self, path: str) -> str:
        folder, _, name = path.rpartition("/")
        return f"{self.folder(folder)}/{name}"


class Unpacking:
    """`uid` and `gid` take the place of the archive's owners. `written` lists the members so far."""

    def __init__(
        self, writer: "Writer", target: str, selection: "Selection", uid: "int | None" = None, gid: "int | None" = None
    ) -> None:
        self._writer = writer
        self._files = writer.files
        self._selection = selection
        self._bounds = Bounds(writer, target)
        self._given = (uid, gid)
        self._umask = 0o7777 & ~new_mode(writer, 0o777)
        self._there = {self._bounds.folder("")}
        self._made: "dict[str, Member | None]" = {}
        self._ids: "dict[object, int | None]" = {}
        self.written: "list[str]" = []

    def run(self, archive: "Archive", target_is_new: bool = False) -> None:
        """A new target takes the owner and mode of the member `./`, if there is one."""
        if target_is_new:
            self._made[self._bounds.folder("")] = None
        for path, member in selected(archive, self._selection):
            if member.kind == "directory":
                self._make_folder(self._bounds.folder(path), member)
            elif not self._put(self._bounds.place(path), member):
                continue
            self.written += [path] if path else []
        for folder, member_or_none in sorted(self._made.items(), reverse=True):  # a folder's mode may shut us out
            if member_or_none is not None:
                self._files.set_access(folder, self._mode(member_or_none), *self._owner(member_or_none))
                self._date(folder, member_or_none)
        if self._writer.which("sync"):  # once for all new files: one at a time takes several times as long
            self._writer.change(["sync", "-f", self._bounds.folder("") or "/"])

    def _make_folder(self, folder: str, member: "Member | None" = None) -> None:
        """One that was there keeps its owner and mode."""
        if folder not in self._there:
            if self._files.kind(folder) is None:
                self._make_folder(folder.rpartition("/")[0])
                mode = self._mode(member) | 0o700 if member else None
                self._files.make_directory(folder, mode, False, *(self._owner(member) if member else self._given))
                self._made[folder] = member
            self._there.add(folder)
        elif member and folder in self._made:
            self._made[folder] = member

    def _put(self, place: str, member: "Member") -> bool:
        self._make_folder(place.rpartition("/")[0])
        replacing = self._files.kind(place) is not None
        if replacing and "keep_old" in self._selection.switches:
            return False
        if member.kind == "link":
            self._files.symlink(place, member.target, *self._owner(member))
        elif member.kind == "hardlink":
            original = self._bounds.place(self._selection.renamed(member.target))
            if self._files.kind(original) != "file":
                raise HostError(f"the archive's hard link `{member.name}` does not lead to a file")
            self._files.hardlink(place, original)
        else:
            uid, gid = self._owner(member)
            uid = os.geteuid() if uid is None else uid  # and not the owner of a file that it replaces
            self._files.write(place, member.pieces(), self._mode(member), uid, gid, follow=False, durable=replacing)
            self._date(place, member)
        return True

    def _mode(self, member: "Member") -> int:
        switches, is_folder = self._selection.switches, member.kind == "directory"
        if member.mode is None or "own_modes" in switches:
            return (0o777 if is_folder else 0o666) & ~self._umask
        return member.mode & ~self._umask if "own_umask" in switches else member.mode

    def _owner(self, member: "Member") -> "tuple[int | None, int | None]":
        uid, gid = self._given
        if member.owner is None or os.geteuid() != 0 or "own_owner" in self._selection.switches:
            return uid, gid
        return (
            self._id(uid_of, *member.owner[:2]) if uid is None else uid,
            self._id(gid_of, *member.owner[2:]) if gid is None else gid,
        )

    def _id(self, look_up: "Callable[[Reader, str], int | None]", name: str, number: int) -> int:
        """As tar does: by name if the host knows it, and otherwise the archive's number."""
        if (look_up, name) not in self._ids:
            try:
                numeric = "numeric_owner" in self._selection.switches
                self._ids[look_up, name] = None if numeric else look_up(self._writer, name)
            except Missing:
                self._ids[look_up, name] = None
        found = self._ids[look_up, name]
        return number if found is None else found

    def _date(self, place: str, member: "Member") -> None:
        if member.mtime is not None and "own_time" not in self._selection.switches:
            self._files.set_times(place, (member.mtime, member.mtime), follow=False)
