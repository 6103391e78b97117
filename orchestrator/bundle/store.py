"""What a site keeps between bundles: which it applied last, and the large files that an update may leave out."""

import fcntl
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from orchestrator.bundle.container import Bundle
from orchestrator.errors import UsageError
from orchestrator.history.place import default_path
from orchestrator.report.shapes import field_of
from orchestrator.streams import Beside, Consumer, measured

_KEPT_BUNDLES = 3


def default_folder() -> str:
    return os.path.join(os.path.dirname(default_path()), "bundles")


class Store:
    """Of one series of bundles. It holds no pillar, no inventory and none of the tree's small files."""

    def __init__(self, folder: str, series: str) -> None:
        self.folder = Path(folder).expanduser().resolve() / series
        self._applied = self.folder / "applied.json"

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """The last of several runs at once clears away what only older bundles needed."""
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        for name in ("blobs", "lists"):
            (self.folder / name).mkdir(exist_ok=True)
        with open(self.folder / "lock", "a") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
            try:
                yield
            finally:
                with suppress(OSError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    self._prune()

    def last_applied(self) -> tuple[str, float] | None:
        """Its ID, and when it was made."""
        try:
            record = json.loads(self._applied.read_bytes())
            return field_of(record, "id", str), field_of(record, "created", float)
        except FileNotFoundError:
            return None
        except ValueError:
            raise UsageError(f"{self._applied} is damaged; --roll-back applies without reading it") from None

    def note_applied(self, bundle: Bundle) -> None:
        draft = self._applied.with_suffix(f".{os.getpid()}")
        with open(draft, "w") as file:
            json.dump({"id": bundle.id, "created": bundle.manifest.created}, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._applied)

    def note_blobs(self, bundle: Bundle) -> None:
        """Its base counts as used too: the next update may well be made against the same one."""
        lists = self.folder / "lists"
        (lists / bundle.id).write_text("\n".join(bundle.manifest.blobs))
        for path in lists.iterdir():
            if path.name == bundle.manifest.base:
                path.touch()

    def path_of(self, digest: str) -> Path:
        return self.folder / "blobs" / digest

    def has(self, digest: str) -> bool:
        path = self.path_of(digest)
        return path.is_file() and measured(str(path))[1] == digest

    def put(self, digest: str, produce: Callable[[Consumer], object], scratch: Path) -> None:
        """The blob gets its name only if `produce` ends well."""
        draft = scratch / digest
        with open(draft, "wb") as file, Beside(file.write) as consume:
            produce(consume)
        draft.replace(self.path_of(digest))

    def _prune(self) -> None:
        lists = sorted((self.folder / "lists").iterdir(), key=lambda path: -path.stat().st_mtime_ns)
        applied = self._applied.read_text() if self._applied.exists() else ""
        kept = [path for number, path in enumerate(lists) if number < _KEPT_BUNDLES or path.name in applied]
        needed = {digest for path in kept for digest in path.read_text().split()}
        unneeded = [path for path in (self.folder / "blobs").iterdir() if path.name not in needed]
        for path in [*set(lists) - set(kept), *unneeded]:
            path.unlink()
