"""`orch copy`. What is sent lands in a private folder beside its place, and moves in only once all has arrived."""

import os
import shlex
import stat
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

from orchestrator.events import Returned, Status
from orchestrator.run.scripts import quoted_path
from orchestrator.run.sending import SourceError, file_pieces, sending
from orchestrator.run.transfer import remote
from orchestrator.run.visit import Visit

# Each script is given $to and $name. Lines are joined, so each ends as it must on one line.
_COMMON = """
    fail() { printf '%s\\n' "$1" >&2; exit 1; };
    stage() { t=$(mktemp -d "$1/.orch-XXXXXX" 2>&1) || { e=${t##*: }; t=; fail "cannot write in $1/: $e"; }; };
    attributes() { stat -Lc '%u:%g %a' "$@"; };
    inherit() {
        o=${1% *}; m=${1#* }; shift; chown "$o" "$@" 2>/dev/null || chgrp "${o#*:}" "$@" 2>/dev/null; chmod "$m" "$@";
    };
    t=; trap '[ -z "$t" ] || rm -rf "$t"' EXIT; trap 'exit 1' HUP INT TERM PIPE;
    case $to in /*) ;; *) to=$PWD/${to#./};; esac;
    case $to in */) mkdir -p "$to" || exit; to=$to$name;; *) [ "$inside" ] && [ -d "$to" ] && to=$to/$name;; esac;
    to=${to%/.}; [ -h "$to" ] && { to=$(readlink -f "$to") || fail "the destination is a link to nowhere"; };
"""
_FILE = """
    [ -f "$to" ] || [ ! -e "$to" ] || fail "$to exists, and is not a regular file";
    stage "${to%/*}"; cat > "$t/new" || exit;
    [ $(wc -c < "$t/new") -eq "$size" ] || fail "the file did not arrive whole";
    if [ -e "$to" ]; then a=$(attributes "$to") && inherit "$a" "$t/new"; else chmod "$mode" "$t/new"; fi || exit;
    mv -f "$t/new" "$to" && printf %s "$to"
"""
# `merge` moves the working folder's entries into $1, hundreds to a process; `replace` does those that are there.
_FOLDER = """
    inherit_each() {
        run=;
        for f do
            read -r a || exit; [ "$run" ] || set --;
            [ "$a" = "${run:-$a}" ] || { inherit "$run" "$@" || exit; set --; }; run=$a; set -- "$@" "$f";
        done;
        inherit "$run" "$@";
    };
    replace() {
        [ $# -gt 0 ] || return 0;
        old=$(cd "$into" && attributes "$@") && new=$(attributes "$@") || exit;
        [ "$old" = "$new" ] || printf '%s\\n' "$old" | inherit_each "$@" || exit;
        mv -f "$@" "$into/" || exit;
    };
    merge() (
        into=$1;
        if [ "$(stat -Lc %d .)" != "$(stat -Lc %d "$into/")" ]; then
            t=; trap '[ -z "$t" ] || rm -rf "$t"' EXIT; stage "$into"; cp -pPR . "$t/tree" && cd "$t/tree" || exit;
        fi;
        set --;
        for f in ./* ./.[!.]* ./..?*; do
            if [ -d "$f" ] && [ ! -h "$f" ]; then
                [ -d "$into/$f" ] || continue; (cd "$f" && merge "$into/${f#./}") && rm -r "$f" || exit;
            elif [ -h "$f" ] && [ -h "$into/$f" ]; then rm "$into/$f" || exit;
            elif [ -f "$f" ] && [ ! -h "$f" ] && [ -f "$into/$f" ]; then
                set -- "$@" "$f"; [ $# -lt 200 ] || { replace "$@"; set --; };
            fi;
        done;
        replace "$@";
        find . ! -name . -prune -exec sh -c 'mv -f "$@" "$0/"' "$into" {} +;
    );
    [ -d "${to:=/}" ] || [ ! -e "$to" ] || fail "$to exists, and is not a folder";
    command -v tar >/dev/null || fail "copying a folder needs tar on the host";
    if [ -d "$to" ]; then stage "$to"; else stage "${to%/*}"; fi;
    (cd "$t" && tar -xpomf -) || exit; [ -e "$t/whole" ] || fail "the folder did not arrive whole";
    if [ -d "$to" ]; then cd "$t/tree" && merge "$to"; else mv "$t/tree" "$to"; fi && printf %s "$to"
"""


def _script(body: str, **variables: object) -> str:
    settings = "".join(f"{name}={value}; " for name, value in variables.items())
    return settings + " ".join(line.strip() for line in (_COMMON + body).splitlines() if line)


def _header(name: str, kind: bytes, mode: int, size: int = 0, link: str = "") -> bytes:
    member = tarfile.TarInfo(name)
    member.type, member.mode, member.size, member.linkname = kind, mode & 0o777, size, link
    return member.tobuf(tarfile.GNU_FORMAT)


@dataclass
class _Archive:
    """A folder's tar headers, made once for all hosts. Contents are read as they are sent."""

    members: list[tuple[bytes, str, int]] = field(default_factory=list)  # header, path, size
    warnings: list[str] = field(default_factory=list)
    files: int = 0
    size: int = 0

    @classmethod
    def of(cls, folder: str) -> "_Archive":
        """Raises OSError."""
        archive, waiting = cls(), [(os.path.join(folder, "."), "tree")]
        while waiting:
            path, name = waiting.pop()
            if archive._add(path, name):
                waiting += [(entry.path, f"{name}/{entry.name}") for entry in os.scandir(path)]
        return archive

    def _add(self, path: str, name: str) -> bool:
        """Whether it is a folder."""
        mode, size = (status := os.lstat(path)).st_mode, status.st_size
        if stat.S_ISDIR(mode):
            self.members.append((_header(name, tarfile.DIRTYPE, mode | 0o700), path, 0))
        elif stat.S_ISLNK(mode):
            self.members.append((_header(name, tarfile.SYMTYPE, mode, link=os.readlink(path)), path, 0))
        elif stat.S_ISREG(mode):
            self.members.append((_header(name, tarfile.REGTYPE, mode, size), path, size))
            self.files, self.size = self.files + 1, self.size + size
        else:
            self.warnings.append(f"left out {os.path.normpath(path)}: it is not a file, folder or link")
        return stat.S_ISDIR(mode)

    def pieces(self) -> Iterator[bytes]:
        """tar takes a stream that is cut between two members for a whole one, so a last member says that it is."""
        for header, path, size in self.members:
            yield header
            if size:
                yield from file_pieces(path, size)
                yield bytes(-size % tarfile.BLOCKSIZE)
        yield _header("whole", tarfile.REGTYPE, 0o600) + bytes(2 * tarfile.BLOCKSIZE)


@dataclass(frozen=True, slots=True)
class CopyJob:
    source: str
    destination: str
    verb: ClassVar[str] = "copy"
    dry: ClassVar[bool] = False

    @property
    def subject(self) -> str:
        return f"{self.source} {self.destination}"

    async def perform(self, visit: Visit) -> Status:
        try:
            script, pieces, files, size = self._plan(visit)
            program, place = await remote.start(visit, script, f"copying {self.subject}"), bytearray()
            receiving = remote.finish(program, lambda data: place.extend(data[: 4096 - len(place)]))
            retcode, said = await sending(program, pieces, receiving)
            if retcode:
                raise remote.failure(retcode, said)
        except (remote.TransferError, SourceError) as error:
            visit.error = str(error)
            return "failed"
        visit.returned = Returned({"path": place.decode(errors="replace"), "files": files, "bytes": size})
        return "changed"

    def _plan(self, visit: Visit) -> tuple[str, Iterator[bytes], int, int]:
        name = os.path.basename(self.source.rstrip("/"))
        given = {"to": quoted_path(self.destination), "name": shlex.quote("." if name in ("", "..") else name)}
        try:
            status = os.stat(self.source)
            if not stat.S_ISDIR(status.st_mode):
                script = _script(_FILE, **given, inside=1, size=status.st_size, mode=f"{status.st_mode & 0o777:o}")
                return script, file_pieces(self.source, status.st_size), 1, status.st_size
            archive = visit.workplace.shared(self, lambda: _Archive.of(self.source))
        except OSError as error:
            raise SourceError(f"{error.filename}: {error.strerror}") from None
        visit.warnings += archive.warnings
        # Unlike scp, `copy site /srv/site` does the same the second time, and makes no /srv/site/site.
        inside = "" if os.path.basename(self.destination) == name else 1
        return _script(_FOLDER, **given, inside=inside), archive.pieces(), archive.files, archive.size
