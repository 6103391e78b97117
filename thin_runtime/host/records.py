"""The apply lock and the hold, in the host's state folder."""

import fcntl
import os
import time

from thin_runtime.common.text import to_bytes, to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.context import RunContext


def read_record(state_dir: "str | None", name: str) -> "str | None":
    if state_dir is None:
        return None
    try:
        with open(to_bytes(f"{state_dir}/{name}"), "rb") as file:
            return to_text(file.read())
    except FileNotFoundError:
        return None


def sync_folder(path: str) -> None:
    folder = os.open(to_bytes(path), os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def write_record(state_dir: str, name: str, text: "str | None") -> None:
    """Replace a record durably, or with None remove it."""
    path = to_bytes(f"{state_dir}/{name}")
    if text is not None:
        with open(os.open(path + b".new", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(to_bytes(text))
            file.flush()
            os.fsync(file.fileno())
        os.rename(path + b".new", path)
    elif os.path.lexists(path):
        os.unlink(path)
    sync_folder(state_dir)


def boot_id() -> str:
    """Differs after each start of the host. A container shares the kernel's ID, so its first process counts too."""
    first_process = (read_record("/proc/1", "stat") or "").rpartition(")")[2].split()
    return (read_record("/proc/sys/kernel/random", "boot_id") or "").strip() + "/" + "".join(first_process[19:20])


class Lock:
    """The kernel's lock on the state folder, so that it ends with the process that holds it."""

    def __init__(self) -> None:
        self._folder: "int | None" = None

    def take(self, context: "RunContext", holder: str, patience: float, heed_hold: bool = True) -> "str | None":
        """None once the lock is ours; otherwise why it is not."""
        state_dir = context.state_dir
        self._folder = os.open(to_bytes(state_dir or "/"), os.O_RDONLY)  # a host with no writable folder has a root
        until = time.monotonic() + patience
        while not self._try(self._folder):
            if time.monotonic() >= until:
                self.release()
                return f"another apply is running: {read_record(state_dir, 'holder') or 'its holder is unknown'}"
            context.processes.sleep(0.1)
        hold = read_record(state_dir, "hold") if heed_hold else None
        if hold is not None:
            self.release()
            return f"on hold: {hold} (`orch hold --release` lets applies in again)"
        if state_dir is not None:
            self._name_holder(state_dir, holder)
        return None

    @staticmethod
    def _try(folder: int) -> bool:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    @staticmethod
    def _name_holder(state_dir: str, holder: str) -> None:
        try:
            with open(to_bytes(f"{state_dir}/holder"), "wb") as file:
                file.write(to_bytes(f"{holder}, process {os.getpid()}"))
        except OSError:
            pass  # a full disk must not keep out the apply that would free it

    def release(self) -> None:
        if self._folder is not None:
            os.close(self._folder)
            self._folder = None
