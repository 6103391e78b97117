"""The grains that a host keeps in a file."""

from thin_runtime.common.errors import HostError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader


def static_grains_file(host: "Reader") -> str:
    return f"{host.opts.get('grains_dir') or '/etc/salt'}/grains"


def read_static_grains(host: "Reader") -> "dict[str, Any]":
    """A file that cannot be read is an error: without its roles, the host would be given the wrong states."""
    path = static_grains_file(host)
    text = host.files.text(path)
    if not text:
        return {}
    from thin_runtime.host.formats import load_yaml

    grains = load_yaml(host, text, path) or {}
    if not isinstance(grains, dict):
        raise HostError(f"{path} must hold a mapping of grains, not {type(grains).__name__}")
    return grains
