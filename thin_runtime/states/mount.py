"""States for mounted file systems, swap space and /etc/fstab."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError, Missing
from thin_runtime.common.plans import Change, Done, Unchanged, combine
from thin_runtime.common.registry import state, watcher
from thin_runtime.providers.settings.fstab import Fstab, entry_of, options_of
from thin_runtime.providers.settings.mounts import (
    device_path,
    has_source,
    is_bind,
    mount_at,
    probe,
    real_path,
    swaps,
    unmet,
)
from thin_runtime.providers.settings.steps import remembered, running

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Effects, Plan
    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.providers.accounts.lookup import Record

FSTAB = "/etc/fstab"
_CANNOT_REMOUNT = ("nfs", "cvfs", "fuse")


def _effects(entry: "Record") -> "Effects":
    mount = {**entry, "opts": options_of(entry["opts"]), "superopts": [], "major": "", "minor": ""}
    return {("mount", real_path(entry["name"])): mount}


def making_folder(host: "Reader", folder: str, mkmnt: bool) -> "Change | None":
    if host.files.kind(folder, follow=True):
        return None
    if not mkmnt:
        raise Missing(f"the folder {folder} does not exist: `mkmnt: true` makes it")

    def apply(writer: "Writer") -> Done:
        writer.files.make_directory(folder, parents=True)
        return Done(f"made {folder}", {"folder": folder})

    return Change(f"make {folder}", {"folder": folder}, apply, {("path", folder): "directory"})


def _mount_command(entry: "Record", options: "list[str]") -> "list[str]":
    if any(option.startswith(("password=", "pass=", "secret=")) for option in options):
        raise HostError("a password in `opts` would show in the process list: use `credentials=` or `secretfile=`")
    return ["mount", "-t", entry["fstype"], "-o", ",".join(options), "--", entry["device"], entry["name"]]


def mounting(entry: "Record", user: "str | None") -> Change:
    command = _mount_command(entry, options_of(entry["opts"]))
    return running(f"mount {entry['name']}", {"mount": True}, command, effects=_effects(entry), user=user)


def unmounting(folder: str, user: "str | None", why: "str | bool" = True, lazy: bool = False) -> Change:
    command = ["umount", *(["-l"] if lazy else []), real_path(folder)]
    return running(
        f"unmount {folder}", {"umount": why}, command, effects={("mount", real_path(folder)): None}, user=user
    )


def remounting(entry: "Record", user: "str | None", why: str) -> "list[Change | None]":
    if entry["fstype"].startswith(_CANNOT_REMOUNT):
        return [unmounting(entry["name"], user, f"mounted anew because {why}"), mounting(entry, user)]
    command = _mount_command(entry, ["remount", *options_of(entry["opts"])])
    changes = {"umount": f"remounted because {why}"}
    return [running(f"remount {entry['name']}", changes, command, effects=_effects(entry), user=user)]


def _differing(mount: "Record", entry: "Record", stored: "Record | None", hidden: "list[str]") -> "list[str]":
    """Options that the kernel does not show count as changed when fstab has others for this folder."""
    options = options_of(entry["opts"])
    differing = set(unmet(mount, options))
    if stored and stored["name"] == entry["name"]:
        differing |= set(options) ^ set(options_of(stored["opts"]))
    never_in_force = ("defaults", "auto", "noauto", "nofail", "_netdev", "comment", *hidden)
    return sorted(
        option
        for option in differing
        if not option.startswith("x-")
        and option not in never_in_force
        and option.partition("=")[0] not in never_in_force
    )


def _is_named(mount: "Record", patterns: "list[str] | None") -> bool:
    if not patterns:
        return False
    import re

    return any(re.match(pattern, mount["device"]) for pattern in as_list(patterns))


@state("mount.mounted", ignores=("extra_mount_translate_options", "bind_mount_copy_active_opts"))
def mounted(
    host: "Reader",
    name: str,
    device: str,
    fstype: str,
    mkmnt: bool = False,
    opts: "str | list[str]" = "defaults",
    dump: "int | str" = 0,
    pass_num: "int | str" = 0,
    config: str = FSTAB,
    persist: bool = True,
    mount: bool = True,
    user: "str | None" = None,
    match_on: "str | list[str]" = "auto",
    device_name_regex: "list[str] | None" = None,
    hidden_opts: "str | list[str] | None" = None,
    extra_mount_invisible_options: "list[str] | None" = None,
    extra_mount_invisible_keys: "list[str] | None" = None,
    extra_mount_ignore_fs_keys: "dict[str, list[str]] | None" = None,
) -> "Plan":
    """Mount `device` on the folder `name`, and with `persist` keep it in fstab. A watched change remounts it.

    `mkmnt` makes the folder. If another device is mounted there it is unmounted first, unless it matches one of
    `device_name_regex`. Changed `opts` cause a remount, but for those that `hidden_opts` and the `extra_mount_`
    arguments name. `match_on` names the fields by which the line of fstab is found. fstab is written only after
    the mount has succeeded, so a mistake does not stop the next boot.
    """
    entry = entry_of(device, name, fstype, opts, dump, pass_num)
    fstab = Fstab(host, config) if persist else None
    current = mount_at(host, name)
    steps: "list[Change | None]" = []
    if current is None and (mount or mkmnt):
        steps = [making_folder(host, entry["name"], mkmnt), mounting(entry, user) if mount else None]
    elif current and mount and not (_is_named(current, device_name_regex) or has_source(host, current, entry)):
        steps = [unmounting(name, user, f"{current['device']} was mounted, not {device}"), mounting(entry, user)]
    elif current and mount:
        at = fstab.place_of(entry, match_on) if fstab else None
        hidden = options_of(hidden_opts) + as_list(extra_mount_invisible_options) + as_list(extra_mount_invisible_keys)
        hidden += (extra_mount_ignore_fs_keys or {}).get(fstype, []) + (["bind", "rbind"] if is_bind(entry) else [])
        differing = _differing(current, entry, fstab.entries[at] if fstab and at is not None else None, hidden)
        steps = remounting(entry, user, f"options ({','.join(differing)}) changed") if differing else []
    return combine([*steps, fstab.setting(entry, match_on) if fstab else None], f"{name} is as wanted")


@watcher("mount.mounted")
def remount(
    host: "Reader",
    name: str,
    device: str,
    fstype: str,
    opts: "str | list[str]" = "defaults",
    mount: bool = True,
    user: "str | None" = None,
) -> "Plan":
    """Remount the folder."""
    steps = remounting(entry_of(device, name, fstype, opts, 0, 0), user, "a watched state changed")
    return combine(steps if mount else [], f"{name} is not to be mounted")


@state("mount.unmounted")
def unmounted(
    host: "Reader",
    name: str,
    device: "str | None" = None,
    config: str = FSTAB,
    persist: bool = False,
    user: "str | None" = None,
) -> "Plan":
    """Make sure that nothing, or not `device`, is mounted on the folder `name`. `persist` removes it from fstab."""
    current = mount_at(host, name)
    is_meant = current is not None and (not device or _is_from(host, current, name, device))
    removal = Fstab(host, config).removing(name, device or None, "purged") if persist else None
    return combine([unmounting(name, user) if is_meant else None, removal], f"{name} is not mounted")


def _is_from(host: "Reader", mount: "Record", folder: str, device: str) -> bool:
    is_folder = device.startswith("/") and host.files.kind(device, follow=True) == "directory"
    try:
        return has_source(host, mount, entry_of(device, folder, "auto", "bind" if is_folder else None, 0, 0))
    except Missing:
        return False


@state("mount.swap")
def swap(host: "Reader", name: str, persist: bool = True, config: str = FSTAB) -> "Plan":
    """Swap on the device or file `name`, which `mkswap` has prepared, and with `persist` keep it in fstab."""
    path = device_path(host, name)
    steps: "list[Change | None]" = []
    if not remembered(host, ("swap", path), lambda: path in map(real_path, swaps(host))):
        steps.append(running(f"swap on {name}", {"swap": name}, ["swapon", "--", path], effects={("swap", path): True}))
    if persist:
        fstab, entry = Fstab(host, config), entry_of(name, "none", "swap", None, 0, 0)
        at = fstab.place_of(entry, "auto")
        if at is None or fstab.entries[at]["fstype"] != "swap":  # a line that is there keeps its options
            steps.append(fstab.setting(entry))
    return combine(steps, f"the host swaps on {name}")


def _spelt(host: "Reader", device: str, mount_by: "str | None") -> str:
    tag = (mount_by or "").upper()
    if not tag or device.startswith(f"{tag}="):
        return device
    path = device_path(host, device)
    if tag == "DEVICE":
        return device if device.startswith("/") else path
    found = probe(host, path) if host.files.kind(path) else {}
    value = found.get(tag) or found.get({"PARTUUID": "PART_ENTRY_UUID", "PARTLABEL": "PART_ENTRY_NAME"}.get(tag, ""))
    if not value:
        raise Missing(f"{device} has no {tag}")
    return f"{tag}={value}"


@state("mount.fstab_present", ignores=("fs_mount",))
def fstab_present(
    host: "Reader",
    name: str,
    fs_file: str,
    fs_vfstype: str,
    fs_mntops: "str | list[str]" = "defaults",
    fs_freq: "int | str" = 0,
    fs_passno: "int | str" = 0,
    mount_by: "str | None" = None,
    config: str = FSTAB,
    mount: bool = True,
    match_on: "str | list[str]" = "auto",
    not_change: bool = False,
) -> "Plan":
    """Keep a line in fstab for the device `name` and the folder `fs_file`.

    `mount_by` (`device`, `uuid`, `label`, `partuuid` or `partlabel`) is how the line names the device. `mount`
    mounts it when the line is new. `not_change` leaves a line that is already there as it is.
    """
    entry = entry_of(_spelt(host, name, mount_by), fs_file, fs_vfstype, fs_mntops, fs_freq, fs_passno)
    fstab = Fstab(host, config)
    is_new = fstab.place_of(entry, match_on) is None
    mounts_now = is_new and mount and fs_vfstype != "swap" and mount_at(host, fs_file) is None
    steps = [mounting(entry, None) if mounts_now else None, fstab.setting(entry, match_on, "change")]
    return combine(steps if is_new or not not_change else [], f"{config} has {fs_file}")


@state("mount.fstab_absent")
def fstab_absent(host: "Reader", name: str, fs_file: str, mount_by: "str | None" = None, config: str = FSTAB) -> "Plan":
    """Remove the line of fstab for the device `name` and the folder `fs_file`. Nothing is unmounted."""
    removal = Fstab(host, config).removing(fs_file, _spelt(host, name, mount_by), "removed")
    return removal or Unchanged(f"{config} does not have {name} on {fs_file}")
