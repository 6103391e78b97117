"""What the kernel has mounted, and whether that is what an entry of fstab asks for."""

import os

from thin_runtime.common.errors import Missing
from thin_runtime.common.text import to_bytes, to_text
from thin_runtime.providers.settings.fstab import VIRTUAL, options_of, unescaped
from thin_runtime.providers.settings.steps import lines_of, remembered

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Reader
    from thin_runtime.providers.accounts.lookup import Record

_TAGS = ("UUID", "LABEL", "PARTUUID", "PARTLABEL")
# Flags that the kernel always shows when they are set, each with the option that clears it.
_FLAGS = {
    "ro": "rw",
    "nosuid": "suid",
    "nodev": "dev",
    "noexec": "exec",
    "noatime": "atime",
    "nodiratime": "diratime",
    "sync": "async",
}
# The kernel negotiates these, shows them in another form, or takes them only at the first mount.
_NOT_COMPARED = (
    "rsize",
    "wsize",
    "vers",
    "nfsvers",
    "port",
    "addr",
    "subvol",
    "compress",
    "uid",
    "gid",
    "mode",
    "umask",
    "fmask",
    "dmask",
    "file_mode",
    "dir_mode",
    "nr_inodes",
    "hidepid",
    "pagesize",
    "context",
    "lowerdir",
    "upperdir",
    "workdir",
    "sec",
)
_UNITS = {"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}


def active(host: "Reader") -> "dict[str, Record]":
    """By folder. Where several lie on one folder, the top one."""
    found = {}
    for line in lines_of(host.files.text("/proc/self/mountinfo")):
        left, right = ([unescaped(field) for field in half.split(" ")] for half in line.split(" - ", 1))
        major, minor = left[2].split(":")
        found[left[4]] = {
            "device": right[1],
            "fstype": right[0],
            "opts": left[5].split(","),
            "superopts": right[2].split(","),
            "root": left[3],
            "major": major,
            "minor": minor,
        }
    return found


def real_path(path: str) -> str:
    return to_text(os.path.realpath(to_bytes(path)))


def mount_at(host: "Reader", folder: str) -> "Record | None":
    folder = real_path(folder)
    return remembered(host, ("mount", folder), lambda: host.fact(active).get(folder))


def swaps(host: "Reader") -> "dict[str, dict[str, str]]":
    rows = [line.split() for line in lines_of(host.files.text("/proc/swaps"))[1:]]
    return {unescaped(row[0]): dict(zip(("type", "size", "used", "priority"), row[1:])) for row in rows}


def device_path(host: "Reader", device: str) -> str:
    """Where a link, or a tag such as UUID=..., leads. Any other source stays as it is."""
    tag, _, value = device.partition("=")
    if tag.upper() not in _TAGS:
        return real_path(device) if device.startswith("/") and not device.startswith("//") else device
    value = value.strip('"')
    link = f"/dev/disk/by-{tag.lower()}/{value}"
    path = (
        link if host.files.kind(link) else host.run(["blkid", "-l", "-o", "device", "-t", f"{tag.upper()}={value}"]).out
    )
    if not path:
        raise Missing(f"no device has {device}")
    return real_path(path)


def probe(host: "Reader", path: str) -> "dict[str, str]":
    """What is on a device now, not what blkid remembers: TYPE, UUID, LABEL, PTTYPE and so on."""
    done = host.run(["blkid", "-p", "-o", "export", path])
    if done.retcode != 2 or done.err:  # 2 alone means that it found nothing
        done.check()
    return {key: value.replace("\\ ", " ") for key, _, value in (line.partition("=") for line in lines_of(done.out))}


def is_bind(entry: "Record") -> bool:
    return not {"bind", "rbind"}.isdisjoint(options_of(entry["opts"]))


def has_source(host: "Reader", mount: "Record", entry: "Record") -> bool:
    if mount["device"] == entry["device"] and mount["fstype"] == entry["fstype"]:
        return True
    if is_bind(entry):
        source, target = (host.files.status(entry[key], follow=True) for key in ("device", "name"))
        if source is None:
            raise Missing(f"{entry['device']} does not exist")
        return target is not None and os.path.samestat(source, target)
    if entry["fstype"] in VIRTUAL:  # its source is only a label, and to mount it anew would lose what it holds
        return bool(mount["fstype"] == entry["fstype"])
    wanted = device_path(
        host, entry["device"].rpartition("#")[2] if entry["fstype"].startswith("fuse") else entry["device"]
    )
    numbers = f"{mount['major']}:{mount['minor']}"
    backing = (host.files.text(f"/sys/dev/block/{numbers}/loop/backing_file") or "").rstrip("\n")
    if _plain(wanted) in map(_plain, (mount["device"], device_path(host, mount["device"]), backing)):
        return True
    if not wanted.startswith("/") or wanted.startswith("//"):
        return False
    status = host.files.status(wanted, follow=True)
    if status is None:
        raise Missing(f"{entry['device']} does not exist")
    return f"{os.major(status.st_rdev)}:{os.minor(status.st_rdev)}" == numbers


def _plain(source: str) -> str:
    return source.replace(":/", ":").rstrip("/")


def _pages(size: str) -> "int | str":
    """The size of a tmpfs, which the kernel rounds up to whole pages."""
    number, unit = (size[:-1], size[-1].lower()) if size[-1:] in tuple("%kmgtKMGT") else (size, "")
    if not number.isdigit():
        return size
    page = os.sysconf("SC_PAGE_SIZE")
    amount = (
        os.sysconf("SC_PHYS_PAGES") * page * int(number) // 100 if unit == "%" else int(number) * _UNITS.get(unit, 1)
    )
    return -(-amount // page)


def unmet(mount: "Record", options: "list[str]") -> "list[str]":
    """The options that the kernel shows not to be in force. Many it never shows; those are not judged."""
    shown = {*mount["opts"], *(option for option in mount["superopts"] if option != "rw")}
    values = dict(option.split("=", 1) for option in shown if "=" in option)
    cleared = {opposite: flag for flag, opposite in _FLAGS.items()}

    def is_unmet(option: str) -> bool:
        key, _, value = option.partition("=")
        if key == "size" and mount["fstype"] == "tmpfs":
            have, want = _pages(values.get(key, "50%")), _pages(value)
            return have != want and not (value.endswith("%") and key in values)  # of memory, which may have changed
        if value:
            return key not in _NOT_COMPARED and values.get(key, value) != value
        return option not in shown if option in _FLAGS else cleared.get(option) in shown

    return list(filter(is_unmet, options))
