"""The state that puts a file system on a device."""

from thin_runtime.common.errors import HostError, Missing
from thin_runtime.common.plans import Unchanged
from thin_runtime.common.registry import state
from thin_runtime.providers.settings.mounts import device_path, probe
from thin_runtime.providers.settings.steps import remembered, running, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader

_FORCING = {"ext2": "-F", "ext3": "-F", "ext4": "-F", "xfs": "-f", "btrfs": "-f", "f2fs": "-f", "swap": "-f"}


def _options(
    fs_type: str, inode_size: "int | None", lazy: "int | None", fat: "int | None", discard: bool
) -> "list[str]":
    words = []
    if fs_type.startswith("ext"):
        extended = ([] if lazy is None else [f"lazy_itable_init={int(lazy)}"]) + ([] if discard else ["nodiscard"])
        words += ["-i", str(inode_size)] if inode_size else []
        words += ["-E", ",".join(extended)] if extended else []
    elif fs_type == "xfs":
        words += (["-i", f"size={inode_size}"] if inode_size else []) + ([] if discard else ["-K"])
    elif fs_type.endswith("fat") and fat:
        words += ["-F", str(fat)]
    return words


@state("blockdev.formatted")
def formatted(
    host: "Reader",
    name: str,
    fs_type: str = "ext4",
    force: bool = False,
    inode_size: "int | None" = None,
    lazy_itable_init: "int | None" = None,
    fat: "int | None" = None,
    discard: bool = True,
) -> "Plan":
    """Make sure that the device `name` holds a file system of this type.

    A device that holds anything else, such as another file system or a partition table, is overwritten only with
    `force`.
    """
    path = device_path(host, word(name, "name"))
    if host.files.kind(path) is None:
        raise Missing(f"{name} does not exist")
    found = remembered(host, ("device", path), lambda: probe(host, path))
    old = found.get("TYPE") or found.get("PTTYPE", "")
    if old == word(fs_type, "fs_type"):
        return Unchanged(f"{name} holds {fs_type}")
    if old and not force:
        raise HostError(f"{name} holds {old}, not {fs_type}: `force: true` would destroy it")
    command = [
        "mkswap" if fs_type == "swap" else f"mkfs.{fs_type}",
        *_options(fs_type, inode_size, lazy_itable_init, fat, discard),
    ]
    command += [_FORCING[fs_type], path] if force and fs_type in _FORCING else [path]
    effects = {("device", path): {"TYPE": fs_type}}
    return running(f"format {name} with {fs_type}", {"old": old, "new": fs_type}, command, effects=effects)
