"""Functions for mounted file systems, swap space and /etc/fstab."""

from thin_runtime.common.plans import Change, combine
from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.providers.settings import mounts
from thin_runtime.providers.settings.fstab import Fstab, entry_of, options_of
from thin_runtime.providers.settings.steps import carry_out, running
from thin_runtime.states.mount import FSTAB, making_folder, mounting, remounting, unmounting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.providers.accounts.lookup import Record


@function("mount.active", effect=READS)
def active(host: "Reader", extended: bool = False) -> "dict[str, Record]":
    """For each folder with a mount: its `device`, `fstype`, `opts` and `superopts`."""
    return mounts.active(host)


@function("mount.is_mounted", effect=READS)
def is_mounted(host: "Reader", name: str) -> bool:
    """Whether something is mounted on this folder."""
    return mounts.mount_at(host, name) is not None


@function("mount.swaps", effect=READS)
def swaps(host: "Reader") -> "dict[str, dict[str, str]]":
    """For each swap space in use: its `type`, `size`, `used` and `priority`."""
    return mounts.swaps(host)


@function("mount.fstab", effect=READS)
def fstab(host: "Reader", config: str = FSTAB) -> "dict[str, Record]":
    """For each folder in fstab: its `device`, `fstype`, `opts`, `dump` and `pass`."""
    return {
        entry["name"]: {
            "device": entry["device"],
            "fstype": entry["fstype"],
            "opts": options_of(entry["opts"]),
            "dump": entry["dump"],
            "pass": entry["pass_num"],
        }
        for entry in Fstab(host, config).entries.values()
    }


@function("mount.set_fstab", effect=WRITES)
def set_fstab(
    host: "Writer",
    name: str,
    device: str,
    fstype: str,
    opts: "str | list[str]" = "defaults",
    dump: int = 0,
    pass_num: int = 0,
    config: str = FSTAB,
    match_on: "str | list[str]" = "auto",
) -> str:
    """Add or update a line of fstab. Returns `new`, `change` or `present`."""
    step = Fstab(host, config).setting(entry_of(device, name, fstype, opts, dump, pass_num), match_on, "change")
    return str(step.predicted["persist"]) if step and carry_out(host, step) else "present"


@function("mount.rm_fstab", effect=WRITES)
def rm_fstab(host: "Writer", name: str, device: "str | None", config: str = FSTAB) -> bool:
    """Remove a line of fstab."""
    return _done(host, [Fstab(host, config).removing(name, device, "removed")])


@function("mount.mount", effect=WRITES)
def mount(
    host: "Writer",
    name: str,
    device: "str | None" = None,
    mkmnt: bool = False,
    fstype: str = "auto",
    opts: "str | list[str]" = "defaults",
    user: "str | None" = None,
) -> bool:
    """Mount `device` on the folder `name`; with no device, what fstab has for it."""
    step = mounting(entry_of(device, name, fstype or "auto", opts, 0, 0), user) if device else None
    return _done(host, [making_folder(host, name, mkmnt), step or running(f"mount {name}", {}, ["mount", "--", name])])


@function("mount.remount", effect=WRITES)
def remount(
    host: "Writer",
    name: str,
    device: str,
    mkmnt: bool = False,
    fstype: str = "auto",
    opts: "str | list[str]" = "defaults",
    user: "str | None" = None,
) -> bool:
    """Remount a folder with these options, or mount it if it is not mounted."""
    if not is_mounted(host, name):
        return mount(host, name, device, mkmnt, fstype, opts, user)
    return _done(host, remounting(entry_of(device, name, fstype or "auto", opts, 0, 0), user, "it was asked for"))


@function("mount.umount", effect=WRITES)
def umount(host: "Writer", name: str, user: "str | None" = None, lazy: bool = False) -> bool:
    """Unmount a folder. `lazy` detaches it although it is in use."""
    return _done(host, [unmounting(name, user, lazy=lazy)])


@function("mount.swapon", effect=WRITES)
def swapon(host: "Writer", name: str, priority: "int | None" = None) -> "Record":
    """Start to swap on a device or file. `new` is false if the host already did."""
    path = mounts.device_path(host, name)
    is_new = path not in swaps(host)
    if is_new:
        host.change(["swapon", *([] if priority is None else ["-p", str(priority)]), "--", path]).check()
    return {"stats": swaps(host).get(path), "new": is_new}


@function("mount.swapoff", effect=WRITES)
def swapoff(host: "Writer", name: str) -> bool:
    """Stop swapping on a device or file."""
    return _done(host, [running(f"stop swapping on {name}", {}, ["swapoff", "--", name])])


def _done(host: "Writer", steps: "list[Change | None]") -> bool:
    carry_out(host, combine(steps, ""))
    return True
