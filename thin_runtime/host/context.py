"""All that the states of one run share."""

import os

from thin_runtime.common.text import to_bytes, to_text
from thin_runtime.host.processes import Processes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Sequence

    from thin_runtime.common.chunk import Chunk
    from thin_runtime.common.plans import Effects
    from thin_runtime.common.registry import Entry
    from thin_runtime.host.channel import Channel

_SYSTEM_PATH = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")


def login_environment() -> "dict[str, str]":
    """What programs inherit: the login's variables, without the locale that was set for Python alone."""
    env = {to_text(name): to_text(value) for name, value in os.environb.items()}
    env.pop("LC_ALL", None)
    locale = env.pop("ORCH_LC_ALL", "")
    if locale:
        env["LC_ALL"] = locale
    env["SHLVL"] = "1"  # or bash takes itself for the login's own shell, and reads ~/.bashrc before each command
    path = [folder for folder in env.get("PATH", "").split(":") if folder]
    env["PATH"] = ":".join(path + [folder for folder in _SYSTEM_PATH if folder not in path])
    return env


def _signature(path: str) -> "tuple[int, ...] | None":
    try:
        status = os.stat(to_bytes(path))
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Facts:
    """Things read in bulk, kept until a change or a command may have outdated them."""

    def __init__(self) -> None:
        self._age = 0
        self._known: "dict[object, tuple[int, object, Any]]" = {}

    def outdate(self) -> None:
        self._age += 1

    def get(self, key: object, load: "Callable[[], Any]", files: "Sequence[str]") -> "Any":
        age = self._age
        read_at, signatures, value = self._known.get(key, (-1, None, None))
        if read_at != age:
            current = [_signature(path) for path in files]
            if not files or current != signatures:
                value = load()
            self._known[key] = age, current, value
        return value


class RunContext:
    def __init__(self, channel: "Channel", state_dir: "str | None") -> None:
        self.channel = channel
        self.state_dir = state_dir
        self.processes = Processes()
        self.facts = Facts()
        self.environment = login_environment()
        self.opts: "dict[str, Any]" = {}
        self.grains: "dict[str, Any]" = {}
        self.given_grains: "dict[str, Any]" = {}  # the inventory's, which win over the host's own
        self.pillar: "dict[str, Any] | None" = None  # fetched when it is first read
        self.may_write = False
        self.chunks: "Sequence[Chunk]" = ()
        self.pending: "Effects" = {}  # what the changes that were not applied would have done
        self.rebooting: "dict[str, Any] | None" = None  # set by the state that has asked the host to restart
        self.kept: "dict[object, Any]" = {}
        self.tree_entry: "Callable[[str, str], Entry | None] | None" = None  # finds what the tree's Python declares
