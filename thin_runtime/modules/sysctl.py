"""Functions for kernel parameters."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.providers.settings.assignments import values_in
from thin_runtime.providers.settings.steps import carry_out, lines_of
from thin_runtime.states.sysctl import assignment, default_file, live_value, present, text_of_value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Reader, Writer


@function("sysctl.get", effect=READS)
def get(host: "Reader", name: str) -> str:
    """The running kernel's value."""
    value = live_value(host, name)
    if value is None:
        raise HostError(f"the kernel has no parameter {name}")
    return value


@function("sysctl.show", effect=READS)
def show(host: "Reader", config_file: "str | None" = None) -> "dict[str, str]":
    """Every parameter of the running kernel, or those that `config_file` sets."""
    if config_file:
        return values_in(host, config_file)
    pairs = (line.partition(" =") for line in lines_of(host.run(["sysctl", "-a"]).out))
    return {name: value.strip() for name, _, value in pairs}


@function("sysctl.default_config", effect=READS)
def default_config(host: "Reader") -> str:
    """The file that `sysctl.persist` writes unless it is given another."""
    return default_file(host)


@function("sysctl.assign", effect=WRITES)
def assign(host: "Writer", name: str, value: "str | int") -> "dict[str, str]":
    """Set a parameter until the next boot."""
    carry_out(host, assignment(name, value))
    return {name: text_of_value(value)}


@function("sysctl.persist", effect=WRITES)
def persist(host: "Writer", name: str, value: "str | int", config: "str | None" = None) -> str:
    """Set a parameter now and for the next boot. Returns `Updated` or `Already set`."""
    return "Updated" if carry_out(host, present(host, name, value, config)) else "Already set"
