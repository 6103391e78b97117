"""Functions for kernel modules."""

from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.providers.settings.steps import carry_out, lines_of, word
from thin_runtime.states import kmod

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Reader, Writer


@function("kmod.mod_list", effect=READS)
def mod_list(host: "Reader", only_persist: bool = False) -> "list[str]":
    """The modules that are loaded, or with `only_persist`, those that were set to load at boot."""
    if not only_persist:
        return [name for name in host.files.names("/sys/module") if kmod.is_loaded(host, name)]
    names = map(kmod.kernel_name, lines_of(host.files.text(kmod.boot_file(host))))
    return sorted({name for name in names if name and not name.startswith("#")})


@function("kmod.is_loaded", effect=READS)
def is_loaded(host: "Reader", mod: str) -> bool:
    """Whether the module is loaded."""
    return kmod.is_loaded(host, mod)


@function("kmod.check_available", effect=READS)
def check_available(host: "Reader", mod: str) -> bool:
    """Whether the module could be loaded."""
    return host.run(["modprobe", "-n", word(mod, "mod")]).ok


@function("kmod.load", effect=WRITES)
def load(host: "Writer", mod: str, persist: bool = False) -> "list[str]":
    """Load a module. Returns a list with its name if anything changed."""
    return [mod] if carry_out(host, kmod.present(host, mod, persist)) else []


@function("kmod.remove", effect=WRITES)
def remove(host: "Writer", mod: str, persist: bool = False, comment: bool = True) -> "list[str]":
    """Unload a module. Returns a list with its name if anything changed."""
    return [mod] if carry_out(host, kmod.absent(host, mod, persist, comment)) else []
