"""The host's grains."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader


def collect(host: "Reader") -> "dict[str, Any]":
    system = os.uname()
    lines = (host.files.text("/etc/os-release") or "").splitlines()
    release = {key: value.strip("\"'") for key, _, value in (line.partition("=") for line in lines)}
    name = release.get("ID", system.sysname).capitalize()
    return {
        "kernel": system.sysname,
        "kernelrelease": system.release,
        "cpuarch": system.machine,
        "nodename": system.nodename,
        "os": name,
        "os_family": release.get("ID_LIKE", name).split()[0].capitalize(),
        "osrelease": release.get("VERSION_ID", ""),
        "oscodename": release.get("VERSION_CODENAME", ""),
        "shell": os.environ.get("SHELL", "/bin/sh"),
        **host.context.given_grains,
    }
