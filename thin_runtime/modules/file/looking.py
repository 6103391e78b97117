"""Functions that look at files and paths."""

import os
import stat

from thin_runtime.common.digests import digest_of
from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import PURE, READS, function
from thin_runtime.common.text import to_bytes, to_text
from thin_runtime.providers import owners

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.data import HostData
    from thin_runtime.host.access import Reader

_TYPES = {
    stat.S_IFDIR: "dir",
    stat.S_IFCHR: "char",
    stat.S_IFBLK: "block",
    stat.S_IFLNK: "link",
    stat.S_IFIFO: "pipe",
    stat.S_IFSOCK: "socket",
}


def expanded(path: object) -> str:
    return os.path.expanduser(str(path))


def status_of(host: "Reader", path: str, follow: bool = True) -> os.stat_result:
    """A dangling link stands for itself."""
    status = host.files.status(expanded(path), follow) or host.files.status(expanded(path))
    if status is None:
        raise HostError(f"{path} does not exist")
    return status


def type_of(status: "os.stat_result | None") -> "str | None":
    return None if status is None else _TYPES.get(stat.S_IFMT(status.st_mode), "file")


@function("file.basename", effect=PURE)
def basename(host: "HostData", path: str) -> str:
    """The last part of a path."""
    return os.path.basename(path)


@function("file.dirname", effect=PURE)
def dirname(host: "HostData", path: str) -> str:
    """A path without its last part."""
    return os.path.dirname(path)


@function("file.join", effect=PURE)
def join(host: "HostData", *parts: str) -> str:
    """The parts as one path."""
    return os.path.join(*parts)


@function("file.normpath", effect=PURE)
def normpath(host: "HostData", path: str) -> str:
    """A path without doubled slashes, `.` and `..`."""
    return os.path.normpath(path)


@function("file.pardir", effect=PURE)
def pardir(host: "HostData") -> str:
    """The name for a parent folder."""
    return os.pardir


@function("file.file_exists", effect=READS)
def file_exists(host: "Reader", path: str) -> bool:
    """Whether `path` is a regular file, or a link to one."""
    return host.files.kind(expanded(path), follow=True) == "file"


@function("file.directory_exists", effect=READS)
def directory_exists(host: "Reader", path: str) -> bool:
    """Whether `path` is a folder, or a link to one."""
    return host.files.kind(expanded(path), follow=True) == "directory"


@function("file.path_exists_glob", effect=READS)
def path_exists_glob(host: "Reader", path: str) -> bool:
    """Whether anything matches the glob."""
    from glob import iglob

    return any(iglob(to_bytes(expanded(path))))


@function("file.is_link", effect=READS)
def is_link(host: "Reader", path: str) -> bool:
    """Whether `path` is a symbolic link."""
    return host.files.kind(expanded(path)) == "link"


@function("file.is_hardlink", effect=READS)
def is_hardlink(host: "Reader", path: str) -> bool:
    """Whether `path` is a file with more than one name."""
    return file_exists(host, path) and status_of(host, path, False).st_nlink > 1


@function("file.is_blkdev", effect=READS)
def is_blkdev(host: "Reader", name: str) -> bool:
    """Whether `name` is a block device."""
    return type_of(host.files.status(expanded(name), follow=True)) == "block"


@function("file.is_chrdev", effect=READS)
def is_chrdev(host: "Reader", name: str) -> bool:
    """Whether `name` is a character device."""
    return type_of(host.files.status(expanded(name), follow=True)) == "char"


@function("file.is_fifo", effect=READS)
def is_fifo(host: "Reader", name: str) -> bool:
    """Whether `name` is a named pipe."""
    return type_of(host.files.status(expanded(name), follow=True)) == "pipe"


@function("file.access", effect=READS)
def access(host: "Reader", path: str, mode: str) -> bool:
    """Whether `path` exists (`f`), or can be read (`r`), written (`w`) or run (`x`)."""
    modes = {"f": os.F_OK, "r": os.R_OK, "w": os.W_OK, "x": os.X_OK}
    if mode not in modes:
        raise HostError(f"`mode` is one of f, r, w and x, not `{mode}`")
    return os.access(to_bytes(expanded(path)), modes[mode])


@function("file.read", effect=READS)
def read(host: "Reader", path: str, binary: bool = False) -> "str | bytes":
    """A file's content. As text, its line ends become newlines."""
    from thin_runtime.common.frames import LARGEST_FROM_HOST

    if status_of(host, path).st_size > LARGEST_FROM_HOST:
        raise HostError(f"{path} is larger than {LARGEST_FROM_HOST >> 20} MB; `orch fetch` can copy it")
    data = host.files.read(expanded(path))
    return data if binary else to_text(data).replace("\r\n", "\n").replace("\r", "\n")


@function("file.seek_read", effect=READS)
def seek_read(host: "Reader", path: str, size: int, offset: int) -> bytes:
    """`size` bytes of a file, from `offset` on."""
    with open(to_bytes(expanded(path)), "rb", 0) as file:
        return os.pread(file.fileno(), int(size), int(offset))


@function("file.readdir", effect=READS)
def readdir(host: "Reader", path: str) -> "list[str]":
    """The names in a folder, after `.` and `..`."""
    if not directory_exists(host, path):
        raise HostError(f"{path} is not a folder")
    return [".", "..", *host.files.names(expanded(path))]


@function("file.readlink", effect=READS)
def readlink(host: "Reader", path: str, canonicalize: bool = False) -> str:
    """A link's target; with `canonicalize`, the path where it ends."""
    if not is_link(host, path):
        raise HostError(f"{path} is not a link")
    return (host.files.real_path if canonicalize else host.files.link_target)(expanded(path))


@function("file.stats", effect=READS)
def stats(host: "Reader", path: str, hash_type: "str | None" = None, follow_symlinks: bool = True) -> "dict[str, Any]":
    """A file's type, owner, mode, size and times; with `hash_type`, also its checksum."""
    status = status_of(host, path, follow_symlinks)
    return {
        **{name: getattr(status, f"st_{name}") for name in ("uid", "gid", "atime", "mtime", "ctime", "size")},
        **({"sum": get_hash(host, path, hash_type)} if hash_type else {}),
        "inode": status.st_ino,
        "user": owners.user_name(status.st_uid),
        "group": owners.group_name(status.st_gid),
        "mode": f"{stat.S_IMODE(status.st_mode):04o}",
        "type": type_of(status),
        "target": (host.files.real_path if follow_symlinks else os.path.abspath)(expanded(path)),
    }


@function("file.lstat", effect=READS)
def lstat(host: "Reader", path: str) -> "dict[str, Any]":
    """The system's record of a path, without following a link; empty if there is none."""
    status = host.files.status(expanded(path))
    fields = ("st_atime", "st_ctime", "st_gid", "st_mode", "st_mtime", "st_nlink", "st_size", "st_uid")
    return {field: getattr(status, field) for field in fields} if status else {}


@function("file.statvfs", effect=READS)
def statvfs(host: "Reader", path: str) -> "dict[str, int]":
    """The sizes and free room of the file system that holds `path`."""
    found = os.statvfs(to_bytes(expanded(path)))
    return {field: getattr(found, field) for field in dir(found) if field.startswith("f_") and field != "f_fsid"}


@function("file.diskusage", effect=READS)
def diskusage(host: "Reader", path: str) -> int:
    """The bytes in a file, or in all files below a folder."""
    if not directory_exists(host, path):
        return status_of(host, path).st_size
    found = (status for _, status in host.files.walk(expanded(path)) if not stat.S_ISDIR(status.st_mode))
    return sum({(status.st_dev, status.st_ino): status.st_size for status in found}.values())


@function("file.get_mode", effect=READS)
def get_mode(host: "Reader", path: str, follow_symlinks: bool = True) -> str:
    """A file's mode, as `0644`."""
    return f"{stat.S_IMODE(status_of(host, path, follow_symlinks).st_mode):04o}"


@function("file.get_uid", effect=READS)
def get_uid(host: "Reader", path: str, follow_symlinks: bool = True) -> int:
    """The ID of a file's owner."""
    return status_of(host, path, follow_symlinks).st_uid


@function("file.get_gid", effect=READS)
def get_gid(host: "Reader", path: str, follow_symlinks: bool = True) -> int:
    """The ID of a file's group."""
    return status_of(host, path, follow_symlinks).st_gid


@function("file.get_user", effect=READS)
def get_user(host: "Reader", path: str, follow_symlinks: bool = True) -> "str | int":
    """The name of a file's owner."""
    return owners.user_name(get_uid(host, path, follow_symlinks))


@function("file.get_group", effect=READS)
def get_group(host: "Reader", path: str, follow_symlinks: bool = True) -> "str | int":
    """The name of a file's group."""
    return owners.group_name(get_gid(host, path, follow_symlinks))


@function("file.uid_to_user", effect=READS)
def uid_to_user(host: "Reader", uid: int) -> "str | int":
    """A user's name, or the ID if it has none."""
    return owners.user_name(int(uid))


@function("file.gid_to_group", effect=READS)
def gid_to_group(host: "Reader", gid: int) -> "str | int":
    """A group's name, or the ID if it has none."""
    return owners.group_name(int(gid))


@function("file.user_to_uid", effect=READS)
def user_to_uid(host: "Reader", user: "str | int | None") -> "int | str | None":
    """A user's ID; empty if there is no such user."""
    try:
        return os.geteuid() if user is None else owners.uid_of(host, user)
    except HostError:
        return ""


@function("file.group_to_gid", effect=READS)
def group_to_gid(host: "Reader", group: "str | int | None") -> "int | str | None":
    """A group's ID; empty if there is no such group."""
    try:
        return "" if group is None else owners.gid_of(host, group)
    except HostError:
        return ""


@function("file.get_hash", "file.get_sum", effect=READS)
def get_hash(host: "Reader", path: str, form: str = "sha256", chunk_size: int = 65536) -> str:
    """A file's checksum. `chunk_size` has no effect."""
    from hashlib import algorithms_available

    if form not in algorithms_available:
        raise HostError(f"`{form}` is not a kind of checksum")
    return digest_of(host.files.pieces(expanded(path)), form)


@function("file.check_hash", effect=READS)
def check_hash(host: "Reader", path: str, file_hash: str) -> bool:
    """Whether a file has this checksum, which may be given as `type=hash`."""
    from thin_runtime.host.sources.checks import parse_hash

    kind, value = parse_hash(str(file_hash))
    return get_hash(host, path, kind) == value


@function("file.get_source_sum", effect=READS)
def get_source_sum(
    host: "Reader",
    file_name: str = "",
    source: str = "",
    source_hash: "str | None" = None,
    source_hash_name: "str | None" = None,
    verify_ssl: bool = True,
) -> "dict[str, str]":
    """The checksum that `source_hash` stands for."""
    expected = host.sources.expected_hash(source, source_hash, source_hash_name, verify_ssl, file_name)
    return {"hash_type": expected[0], "hsum": expected[1]} if expected else {}


@function("file.get_diff", effect=READS)
def get_diff(host: "Reader", file1: str, file2: str, show_filenames: bool = True) -> str:
    """A unified diff of two files, each on the host or in the tree."""
    from thin_runtime.providers.diffs import LARGEST, unified

    old, new = (host.sources.open(name, skip_verify=True).read_if_small(16 * LARGEST) for name in (file1, file2))
    if old is None or new is None:
        raise HostError(f"files of more than {16 * LARGEST >> 20} MB are not compared")
    diff = "" if old == new else unified(to_text(old), to_text(new))
    return diff.replace("--- \n+++ \n", f"--- {file1}\n+++ {file2}\n", 1) if show_filenames else diff


@function("file.lsattr", effect=READS)
def lsattr(host: "Reader", path: str) -> "dict[str, list[str]]":
    """A file's flags, in chattr's letters."""
    from thin_runtime.providers.file_checks import attributes_of

    return {path: list(attributes_of(host, expanded(path)))}


@function("file.get_selinux_context", effect=READS)
def get_selinux_context(host: "Reader", path: str) -> str:
    """A file's SELinux label."""
    from thin_runtime.providers.file_checks import label_of

    return ":".join(filter(None, label_of(expanded(path))))


@function("file.list_backups", "file.list_backup", effect=READS)
def list_backups(host: "Reader", path: str, limit: "int | None" = None) -> "dict[int, dict[str, Any]]":
    """The copies that `backup: minion` kept of a file, newest first. Times are in UTC."""
    from thin_runtime.providers.wholefile import backups_of

    return {
        number: {"Backup Time": when, "Location": copy, "Size": status_of(host, copy).st_size}
        for number, (when, copy) in enumerate(backups_of(host, expanded(path))[:limit])
    }
