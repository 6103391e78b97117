"""Temporary folders that go even if orch is killed."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from orchestrator.errors import UsageError
from thin_runtime.host.files.scratch import ScratchFolder

# It waits, in the background, for the end of its input, which comes however orch ends.
_JANITOR = 'exec 3<&0; (trap "" HUP INT TERM; read -r _ <&3; rm -rf -- "$1") &'


@contextmanager
def scratch_folder(inside: str | None = None) -> Iterator[Path]:
    """Only its owner can read it. If its janitor is killed too, the next folder in the same place sweeps it away."""
    waits_on, leash = os.pipe()
    with ExitStack() as stack:
        for end in (waits_on, leash):
            stack.callback(os.close, end)
        path = stack.enter_context(ScratchFolder(inside=inside and os.path.realpath(inside)))
        command, nowhere = ["/bin/sh", "-c", _JANITOR, "orch-janitor", path], subprocess.DEVNULL
        subprocess.run(command, stdin=waits_on, stdout=nowhere, stderr=nowhere, cwd="/", start_new_session=True)
        yield Path(path)


def memory_folder() -> str:
    """A writable folder whose files are in memory."""
    with suppress(OSError):
        mounts = [line.split() for line in Path("/proc/self/mounts").read_text(errors="replace").splitlines()]
        in_memory = {place for _, place, kind, *_ in mounts if kind in ("tmpfs", "ramfs")}
        for folder in ("/dev/shm", os.environ.get("XDG_RUNTIME_DIR", ""), "/run", "/tmp"):
            if folder in in_memory and os.access(folder, os.W_OK):
                return folder
    raise UsageError("the pillar is unpacked only in memory, and /dev/shm is not usable; name a RAM disk with --memory")
