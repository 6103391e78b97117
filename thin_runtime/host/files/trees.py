"""Changes to a place that may be a whole tree: its owner and mode, and copying or moving it."""

import errno
import os
import stat

from thin_runtime.common.errors import HostError
from thin_runtime.host.files.drafts import Draft
from thin_runtime.host.files.places import Place, pinned
from thin_runtime.host.files.reader import pieces_of


def set_access(place: Place, mode: "int | None", uid: "int | None", gid: "int | None") -> None:
    if mode is None and uid is None and gid is None:
        return
    entry = place.open(os.O_PATH)
    try:
        old = os.fstat(entry)
        _refuse_planted_hard_link(place, old)
        owner = (old.st_uid if uid is None else uid, old.st_gid if gid is None else gid)
        new_owner = owner != (old.st_uid, old.st_gid)
        exact = None if stat.S_ISLNK(old.st_mode) else pinned(entry)
        name, folder = (exact, None) if exact else (place.name, place.folder)
        if stat.S_ISLNK(old.st_mode):
            mode = None
        elif mode is None and old.st_mode & (stat.S_ISUID | stat.S_ISGID) and old.st_uid in (0, os.geteuid()):
            mode = stat.S_IMODE(old.st_mode)  # chown clears these bits; on another user's file that is as well
        elif mode is not None and new_owner:
            os.chmod(name, mode & old.st_mode & 0o777, dir_fd=folder)  # the new group never has the old one's rights
        if new_owner:
            os.chown(name, *owner, dir_fd=folder, follow_symlinks=exact is not None)
        if mode is not None:
            os.chmod(name, mode, dir_fd=folder)
    finally:
        os.close(entry)


def _refuse_planted_hard_link(place: Place, status: os.stat_result) -> None:
    """Unless the kernel forbids it, any user can give another's file a second name in a folder of their own."""
    if status.st_nlink < 2 or stat.S_ISDIR(status.st_mode):
        return
    folder = os.fstat(place.folder)
    if folder.st_uid in (0, os.geteuid(), status.st_uid) and not folder.st_mode & stat.S_IWOTH:
        return
    with open("/proc/sys/fs/protected_hardlinks", "rb") as setting:
        if setting.read(1) == b"0":
            raise HostError(f"{place.path} may be a hard link that another user made; set fs.protected_hardlinks to 1")


def displace(old: Place, new: Place) -> None:
    """Rename. What a rename cannot replace is set aside first, and removed only once the rename has worked."""
    try:
        return old.move_to(new)
    except OSError as error:
        if error.errno not in (errno.EISDIR, errno.ENOTDIR, errno.ENOTEMPTY, errno.EEXIST):
            raise
    aside = new.draft.draft
    aside.remove()
    new.move_to(aside)
    try:
        old.move_to(new)
    except OSError:
        aside.move_to(new)
        raise
    return aside.remove()


def copy_whole(old: Place, new: Place, mode: "int | None", uid: "int | None", gid: "int | None") -> None:
    """The copy appears only when it is complete, so a later run never takes half of one for the whole."""
    status, there = old.status(), new.status()
    if status is not None and stat.S_ISREG(status.st_mode) and (there is None or stat.S_ISREG(there.st_mode)):
        return _copy(old, new, mode, uid, gid)
    draft = new.draft
    draft.remove()
    try:
        _copy(old, draft, mode, uid, gid)
        return displace(draft, new)
    finally:
        draft.remove()


def _copy(old: Place, new: Place, mode: "int | None", uid: "int | None", gid: "int | None") -> None:
    status = os.stat(old.name, dir_fd=old.folder, follow_symlinks=False)
    mode = stat.S_IMODE(status.st_mode) if mode is None else mode
    as_root = os.geteuid() == 0
    owner = (status.st_uid if uid is None and as_root else uid, status.st_gid if gid is None and as_root else gid)
    if owner[0] not in (None, status.st_uid) and mode == stat.S_IMODE(status.st_mode) and stat.S_ISREG(status.st_mode):
        mode &= ~(stat.S_ISUID | stat.S_ISGID)  # one user's program must not come to run as another
    if stat.S_ISREG(status.st_mode):
        Draft.filled(new, pieces_of(old.open(os.O_RDONLY | os.O_NONBLOCK), old.path), mode, *owner).commit()
    else:
        if stat.S_ISLNK(status.st_mode):
            os.symlink(os.readlink(old.name, dir_fd=old.folder), new.name, dir_fd=new.folder)
        elif stat.S_ISDIR(status.st_mode):
            os.mkdir(new.name, 0o700, dir_fd=new.folder)
            with Place(new.open(os.O_PATH | os.O_DIRECTORY), b".", new.path) as inside:
                for child in old.children():
                    _copy(child, inside.beside(child.name), None, uid, gid)
        else:
            os.mknod(new.name, stat.S_IFMT(status.st_mode) | 0o600, status.st_rdev, dir_fd=new.folder)
        set_access(new, mode, *owner)
    os.utime(new.name, ns=(status.st_atime_ns, status.st_mtime_ns), dir_fd=new.folder, follow_symlinks=False)
