"""Files of `key = value` lines, such as sysctl.conf and locale.conf."""

from thin_runtime.common.plans import Change
from thin_runtime.providers.settings.steps import lines_of, rewrite_in_folder, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Changes
    from thin_runtime.host.access import Reader


def _key_of(line: str) -> "str | None":
    key, equals, _ = line.strip().partition("=")
    return key.strip() if equals and not key.startswith(("#", ";")) else None


def values_in(host: "Reader", path: str) -> "dict[str, str]":
    """Where a key stands twice, the last one counts."""
    pairs = ((_key_of(line), line.partition("=")[2]) for line in lines_of(host.files.text(path)))
    return {key: value.strip().strip("\"'") for key, value in pairs if key}


def assigning(host: "Reader", path: str, key: str, line: str, changes: "Changes") -> "Change | None":
    """Put `line` in place of each line that sets `key`, or else at the end."""
    lines = [line if _key_of(each) == key else each for each in lines_of(host.files.text(path))]
    return rewrite_in_folder(host, path, text_of(lines if line in lines else [*lines, line]), changes)


def booted_by_systemd(host: "Reader") -> bool:
    return host.files.kind("/run/systemd/system") == "directory"
