"""Making virtual environments."""

import sys

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping

    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.host.processes import Completed


def create(writer: "Writer", path: str, options: "Mapping[str, Any]") -> "Completed":
    """With `virtualenv` if the host has it, and otherwise with Python's own `venv`."""
    if not path.startswith("/"):
        raise HostError(f"{path} is not an absolute path")
    program, python = options.get("venv_bin") or writer.which("virtualenv"), options.get("python")
    if program and program not in ("venv", "pyvenv"):
        argv = [program, *([f"--python={python}"] if python else [])]
        argv += [f"--extra-search-dir={folder}" for folder in as_list(options.get("extra_search_dir"))]
        argv += ["--never-download"] * bool(options.get("never_download"))
    else:
        argv = [python or sys.executable, "-m", "venv"]
    argv += [f"--{key.replace('_', '-')}" for key in ("clear", "system_site_packages") if options.get(key)]
    argv += [f"--prompt={options['prompt']}"] if options.get("prompt") else []
    was_there = writer.files.kind(path) is not None
    done = writer.change([*argv, path], cwd="/", user=options.get("user"))
    if not done.ok and not was_there:
        writer.files.remove(path)  # or the next run would take the half-made one for finished
    return done


def python_version(host: "Reader", path: str, user: "str | None") -> str:
    done = host.run([f"{path}/bin/python", "-V"], user=user)
    return done.out or done.err
