"""Reports that go to files."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress

from orchestrator.events import Event, HostFinished, HostOutcome, RunFinished
from orchestrator.report.folding import folded
from orchestrator.report.outlet import warn
from orchestrator.report.shapes import host_json, kept_command

_PRIVATE, _PUBLIC = 0o600, 0o644


def save(path: str, parts: Iterable[str], public: bool = False) -> None:
    """A file that exists keeps its mode. One that cannot be written is only a warning."""
    path, data = os.path.expanduser(path), (part.encode() for part in parts)
    try:
        mode = os.stat(path).st_mode if os.path.exists(path) else stat.S_IFREG | (_PUBLIC if public else _PRIVATE)
        if stat.S_ISREG(mode) and not path.startswith(("/dev/std", "/dev/fd/")):
            _replace(os.path.realpath(path), data, stat.S_IMODE(mode))
        else:
            with open(path, "ab", opener=_open_unless_unread) as file:
                file.writelines(data)
    except OSError as error:
        warn(f"{path} could not be written: {error.strerror}")


def _replace(path: str, parts: Iterable[bytes], mode: int) -> None:
    """A reader sees the old file or the new one, never a part."""
    folder = os.path.dirname(path)
    if not os.path.exists(folder):
        os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, f".orch-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb", opener=lambda path, flags: os.open(path, flags, _PRIVATE)) as file:
            file.writelines(parts)
            os.fchmod(file.fileno(), mode)
        os.replace(temporary, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise


def _open_unless_unread(path: str, flags: int) -> int:
    """A named pipe that nobody reads is an error, not a wait without end."""
    descriptor = os.open(path, flags | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return descriptor


def safe_name(host: str) -> str:
    """A file name that stays in its folder and is no other host's: anything unusual is percent-encoded."""
    from hashlib import sha256
    from urllib.parse import quote

    name = quote(host, safe="@", errors="surrogatepass")
    if name.startswith((".", "-")):
        name = f"%{ord(name[0]):02X}{name[1:]}"
    return name if len(name) <= 200 else f"{name[:160]}+{sha256(name.encode()).hexdigest()[:32]}"


class HostFiles:
    """`--outdir`: a sink that writes each host's files as the host ends, and removes those of an earlier run."""

    def __init__(self, folder: str) -> None:
        self._folder = os.path.expanduser(folder)
        self._trouble: dict[str, list[str]] = {}

    def __call__(self, event: Event) -> None:
        if isinstance(event, HostFinished):
            try:
                self._write(event.outcome)
            except OSError as error:
                self._trouble.setdefault(str(error.strerror), []).append(event.outcome.host)

    def finish(self, end: RunFinished) -> None:
        for why, hosts in self._trouble.items():
            warn(f"the output of {folded(hosts, 200)} could not be written to {self._folder}: {why}")

    def _write(self, outcome: HostOutcome) -> None:
        files: dict[str, bytes | None] = dict.fromkeys(("out", "err", "json"))
        if command := kept_command(outcome):
            files.update(out=command.stdout, err=command.stderr or None)
        if not command or outcome.status != "ok":
            files["json"] = f"{host_json(outcome)}\n".encode()
        for suffix, data in files.items():
            path = os.path.join(self._folder, f"{safe_name(outcome.host)}.{suffix}")
            if data is None:
                with suppress(FileNotFoundError):
                    os.unlink(path)
            else:
                _replace(path, [data], _PRIVATE)
