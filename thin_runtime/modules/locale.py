"""Functions for locales."""

from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.providers.settings.assignments import values_in
from thin_runtime.providers.settings.steps import carry_out
from thin_runtime.states.locale import default_file, installed, is_available, present, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Reader, Writer


@function("locale.list_avail", effect=READS)
def list_avail(host: "Reader") -> "list[str]":
    """The locales that are generated."""
    return installed(host)


@function("locale.avail", effect=READS)
def avail(host: "Reader", locale: str) -> bool:
    """Whether a locale is generated."""
    return is_available(host, locale)


@function("locale.get_locale", effect=READS)
def get_locale(host: "Reader") -> str:
    """The host's default locale; empty if it has none."""
    return values_in(host, default_file(host)).get("LANG", "")


@function("locale.set_locale", effect=WRITES)
def set_locale(host: "Writer", locale: str) -> bool:
    """Set the host's default locale."""
    carry_out(host, system(host, locale))
    return True


@function("locale.gen_locale", effect=WRITES)
def gen_locale(host: "Writer", locale: str) -> bool:
    """Generate a locale."""
    carry_out(host, present(host, locale))
    return True
