"""`orch fetch`."""

import os
import posixpath
import re
from dataclasses import dataclass
from typing import ClassVar

from orchestrator.events import Returned, Status
from orchestrator.report.files import safe_name
from orchestrator.run.scripts import quoted_path
from orchestrator.run.transfer import remote
from orchestrator.run.transfer.landing import Landing
from orchestrator.run.transfer.untar import Untar
from orchestrator.run.visit import Visit

MOST_BYTES = 16 << 30
_HEAD = 4  # `tar:` before a folder's archive; before a file's content its mode, such as `644:`
_SCRIPT = (
    'if [ -d "$from" ]; then cd "$from" && printf tar: && LC_ALL=C TAR_OPTIONS= exec tar -cf - .; '
    'elif [ -f "$from" ]; then m=$(stat -Lc %a "$from" 2>/dev/null) || m=600; '
    'printf %03o: $((0$m & 511)); exec cat "$from"; '
    'elif [ -e "$from" ]; then printf "%s is not a file or folder\\n" "$from" >&2; exit 1; '
    'else ls -dL "$from" 2>&1 | sed "s/^ls: //" >&2; exit 1; fi'
)
_HARMLESS = re.compile(r"(tar: .*: (file changed as we read it|File removed before we read it|socket ignored)\n?)+")


class _Receiver:
    def __init__(self, landing: Landing, name: str, limit: int) -> None:
        self.archive: Untar | None = None
        self._landing = landing
        self._name = name
        self._limit = limit
        self._head = b""
        self._received = -_HEAD

    def take(self, data: bytes) -> None:
        self._received += len(data)
        if self._received > self._limit:
            raise remote.TransferError(f"the host sent more than {self._limit:,} bytes; raise --max-size")
        if missing := _HEAD - len(self._head):
            self._head, data = self._head + data[:missing], data[missing:]
            if len(self._head) == _HEAD:
                self._begin()
        (self._landing.write if self.archive is None else self.archive.feed)(data)

    def _begin(self) -> None:
        if self._head == b"tar:":
            self.archive = Untar(self._landing, self._name)
        elif re.fullmatch(b"[0-7]{3}:", self._head):
            self._landing.begin(self._name, int(self._head[:3], 8))
        else:
            raise remote.TransferError("the host sent neither a file nor a folder")

    def finish(self, retcode: int, said: str) -> None:
        if self.archive is not None and retcode <= 1 and _HARMLESS.fullmatch(said):
            self._landing.warn(said)
        elif retcode:
            raise remote.failure(retcode, said)
        if len(self._head) < _HEAD or (self.archive is not None and not self.archive.whole):
            raise remote.TransferError("what the host sent was cut short")
        self._landing.end()


@dataclass(frozen=True, slots=True)
class FetchJob:
    """`source` lands in `folder`/HOST/, under its last name."""

    source: str
    folder: str
    most_bytes: int = MOST_BYTES
    verb: ClassVar[str] = "fetch"
    dry: ClassVar[bool] = False

    @property
    def subject(self) -> str:
        return self.source

    async def perform(self, visit: Visit) -> Status:
        name = posixpath.basename(posixpath.normpath(self.source))
        name = "files" if name in ("", ".", "..", "~") else name
        root = os.path.join(self.folder, safe_name(visit.target.name))
        landing = Landing(root)
        receiver = _Receiver(landing, name, self.most_bytes)
        program = await remote.start(visit, f"from={quoted_path(self.source)}; {_SCRIPT}", f"fetching {self.source}")
        program.close_input()
        try:
            receiver.finish(*await remote.finish(program, receiver.take))
        except remote.TransferError as error:
            visit.error = str(error)
        except OSError as error:
            visit.error = f"cannot write {error.filename2 or error.filename or root}: {error.strerror}"
        finally:
            landing.close()
            visit.warnings += landing.warnings
        if visit.error is not None:
            return "failed"
        visit.returned = Returned({"name": name, "files": landing.files, "bytes": landing.size})
        return "ok"
