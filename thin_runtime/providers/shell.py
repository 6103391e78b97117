"""Users' own commands, as `cmd` states, `cmd` functions and guards all start them."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader
    from thin_runtime.host.processes import Launch


def variables_of(env: "Any") -> "dict[str, str]":
    """Salt's `env`: a mapping, or a list of mappings."""
    if not all(isinstance(item, dict) for item in as_list(env)):
        raise HostError("`env` must be a mapping, or a list of mappings")
    return {str(name): str(value) for item in as_list(env) for name, value in item.items()}


def shell_launch(
    host: "Reader",
    command: str,
    cwd: "str | None" = None,
    env: "Any" = None,
    prepend_path: "str | None" = None,
    runas: "str | None" = None,
    shell: "str | None" = None,
    umask: "str | int | None" = None,
) -> "Launch":
    variables = variables_of(env)
    if prepend_path:
        variables["PATH"] = f"{prepend_path}:{variables.get('PATH', host.context.environment['PATH'])}"
    argv = [shell or host.grains.get("shell") or "/bin/sh", "-c", command]
    return host.launch(argv, cwd, variables, runas, umask=None if umask is None else int(str(umask), 8))
