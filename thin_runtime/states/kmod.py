"""States for kernel modules."""

import os

from thin_runtime.common.binding import as_list
from thin_runtime.common.plans import Change, combine
from thin_runtime.common.registry import state
from thin_runtime.providers.rewrite import rewrite
from thin_runtime.providers.settings.assignments import booted_by_systemd
from thin_runtime.providers.settings.steps import lines_of, remembered, rewrite_in_folder, running, text_of, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader


def kernel_name(module: str) -> str:
    """The first word of a line. The kernel takes - and _ for the same."""
    return "".join(module.split()[:1]).replace("-", "_")


def boot_file(host: "Reader") -> str:
    # Salt's name, so that what it made persistent can be removed again.
    return "/etc/modules-load.d/salt_managed.conf" if booted_by_systemd(host) else "/etc/modules"


def is_loaded(host: "Reader", module: str) -> bool:
    name = kernel_name(module)
    return remembered(host, ("module", name), lambda: host.files.kind(f"/sys/module/{name}/initstate") is not None)


def _built_in(host: "Reader") -> "set[str]":
    paths = lines_of(host.files.text(f"/lib/modules/{os.uname().release}/modules.builtin"))
    return {kernel_name(os.path.basename(path).partition(".ko")[0]) for path in paths}


def _modprobe(module: str, load: bool) -> "Change":
    command = ["modprobe", module] if load else ["modprobe", "-r", module]
    changes, effects = {module: "loaded" if load else "removed"}, {("module", kernel_name(module)): load}
    return running(f"{'load' if load else 'unload'} {module}", changes, command, effects=effects)


@state("kmod.present")
def present(host: "Reader", name: str, persist: bool = False, mods: "list[str] | None" = None) -> "Plan":
    """Load the kernel module `name`, or those in `mods`; with `persist`, at each boot too.

    A module that is built into the kernel counts as loaded.
    """
    modules = [word(module, "name") for module in as_list(mods or name)]
    lacking = [each for each in modules if not is_loaded(host, each) and kernel_name(each) not in host.fact(_built_in)]
    steps: "list[Change | None]" = [_modprobe(module, load=True) for module in lacking]
    lines = lines_of(host.files.text(boot_file(host))) if persist else []
    unlisted = [module for module in modules if kernel_name(module) not in map(kernel_name, lines)]
    if persist and unlisted:
        kept = [line for line in lines if line.lstrip("# \t") not in unlisted]
        steps.append(
            rewrite_in_folder(host, boot_file(host), text_of(kept + unlisted), dict.fromkeys(unlisted, "loaded"))
        )
    return combine(steps, f"the kernel has {', '.join(modules)}")


@state("kmod.absent")
def absent(
    host: "Reader", name: str, persist: bool = False, comment: bool = True, mods: "list[str] | None" = None
) -> "Plan":
    """Unload the kernel module `name`, or those in `mods`.

    `persist` also stops them from being loaded at boot: their lines are commented out, or without `comment`, removed.
    """
    modules = [word(module, "name") for module in as_list(mods or name)]
    steps: "list[Change | None]" = [_modprobe(module, load=False) for module in modules if is_loaded(host, module)]
    lines = lines_of(host.files.text(boot_file(host))) if persist else []
    listed = [line for line in lines if kernel_name(line) in map(kernel_name, modules)]
    if listed:
        kept = [f"#{line}" if line in listed else line for line in lines if comment or line not in listed]
        steps.append(rewrite(host, boot_file(host), text_of(kept), {line.split()[0]: "removed" for line in listed}))
    return combine(steps, f"the kernel has not loaded {', '.join(modules)}")
