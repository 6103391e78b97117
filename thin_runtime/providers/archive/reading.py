"""The members of an archive, one at a time."""

import os
import stat

from thin_runtime.common.errors import HostError, describe
from thin_runtime.common.text import to_bytes, to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tarfile import TarFile, TarInfo
    from typing import IO, Any, Callable, Iterator
    from zipfile import ZipFile, ZipInfo

    from thin_runtime.host.access import Reader
    from thin_runtime.host.sources import Content

_PIECE = 1 << 20
_TAR_ENDINGS = (
    ".tar .tgz .tbz .tbz2 .txz .tlz .tzst .tar.gz .tar.bz2 .tar.xz .tar.lzma .tar.zst .tar.lz .tar.lz4 .tar.z"
)
# By the first bytes: the module that Python would need, and the program that can stand in for it.
_COMPRESSIONS = {
    b"BZh": ("bz2", "bzip2"),
    b"\xfd7zXZ": ("lzma", "xz"),
    b"\x28\xb5\x2f\xfd": (None, "zstd"),
    b"\x50\x2a\x4d\x18": (None, "zstd"),
    b"\x04\x22\x4d\x18": (None, "lz4"),
    b"LZIP": (None, "lzip"),
    b"\x89LZO": (None, "lzop"),
    b"\x1f\x9d": (None, "gzip"),
}


def format_of(address: str, given: "str | None" = None) -> str:
    name = (address.partition("?")[0] if "://" in address else address).lower()
    by_name = "tar" if name.endswith(tuple(_TAR_ENDINGS.split())) else name.rpartition(".")[2]
    kind = str(given).lower() if given else by_name
    if kind == "rar":
        raise HostError("orch does not unpack rar archives")
    if kind not in ("tar", "zip"):
        raise HostError("`archive_format` must be tar or zip" + ("" if given else ": the source's name does not say"))
    return kind


class Member:
    """`kind` is `directory`, `file`, `link`, `hardlink` or `other`. Its `pieces` can be read until the next comes."""

    owner: "tuple[str, int, str, int] | None" = None  # the names and IDs of user and group
    mtime: "float | None" = None

    def __init__(
        self, name: str, kind: str, mode: "int | None", target: str, pieces: "Callable[[], Iterator[bytes]]"
    ) -> None:
        self.name = name
        self.kind = kind
        self.mode = mode
        self.target = target
        self.pieces = pieces


class Archive:
    """The content is fetched and verified at once. What is not a file on the host is kept in one without a name."""

    def __init__(self, host: "Reader", content: "Content", kind: str, password: "Any" = None) -> None:
        self._host = host
        self._kind = kind
        self._address = content.address
        self._password = None if password is None else to_bytes(str(password))
        self._file: "IO[bytes]" = _seekable(host, content)
        self.is_encrypted = False  # known once the members have been read
        if kind == "tar":
            self._decompress_if_needed()

    def _decompress_if_needed(self) -> None:
        from importlib.util import find_spec

        head = self._file.read(8)
        for magic, (module, program) in _COMPRESSIONS.items():
            if head.startswith(magic) and not (module and find_spec(f"_{module}")):
                self._decompress(program)

    def _decompress(self, program: str) -> None:
        from thin_runtime.host.files.scratch import nameless_file

        if self._host.which(program) is None:
            raise self._host.files.absence("/", f"{self._address} needs the program {program}, which is not installed")
        with self._file as packed:
            self._file = os.fdopen(nameless_file(), "w+b")
            ends = [f"/proc/{os.getpid()}/fd/{file.fileno()}" for file in (packed, self._file)]
            done = self._host.run(["/bin/sh", "-c", 'exec "$0" -dc <"$1" >"$2"', program, *ends])
        if not done.ok:
            raise HostError(f"{program} cannot read {self._address}: {done.err}")

    def members(self) -> "Iterator[Member]":
        self._file.seek(0)
        return self._checked(self._of_tar() if self._kind == "tar" else self._of_zip())

    def _checked(self, items: "Iterator[Any]") -> "Iterator[Any]":
        while True:
            self._host.sleep(0)  # the run may have been stopped, or the state run out of time
            try:
                item = next(items, None)
            except Exception as error:  # each decompressor has errors of its own
                raise HostError(
                    f"{self._address} cannot be read as a {self._kind} archive: {describe(error)}"
                ) from None
            if item is None:
                return
            yield item

    def _pieces(self, opener: "Callable[[], Any]") -> "Callable[[], Iterator[bytes]]":
        def read() -> "Iterator[bytes]":
            with opener() as file:
                yield from iter(lambda: file.read(_PIECE), b"")

        return lambda: self._checked(read())

    def _of_tar(self) -> "Iterator[Member]":
        import tarfile

        try:
            tar = tarfile.open(fileobj=self._file, encoding="utf-8")  # noqa: SIM115
        except tarfile.ReadError:
            raise HostError("its start is not that of one") from None
        with tar:
            for info in iter(tar.next, None):
                yield self._tar_member(tar, info)
                tar.members.clear()  # type: ignore[attr-defined]
            stream: "Any" = tar.fileobj
            if stream.tell() < tar.offset + tarfile.BLOCKSIZE:  # tarfile takes a cut between members for the end
                raise HostError("it is cut short")
            while stream.read(_PIECE):
                self._host.sleep(0)  # a compression's checksum comes last

    def _tar_member(self, tar: "TarFile", info: "TarInfo") -> Member:
        kinds = {"directory": info.isdir(), "file": info.isreg(), "link": info.issym(), "hardlink": info.islnk()}
        kind = next((kind for kind, holds in kinds.items() if holds), "other")
        member = Member(info.name, kind, info.mode & 0o7777, info.linkname, self._pieces(lambda: tar.extractfile(info)))
        member.owner, member.mtime = (info.uname, info.uid, info.gname, info.gid), info.mtime
        return member

    def _of_zip(self) -> "Iterator[Member]":
        from zipfile import ZipFile

        with ZipFile(self._file) as archive:
            locked = [info for info in archive.infolist() if info.flag_bits & 1]
            self.is_encrypted = bool(locked)
            if locked and self._password is not None:
                archive.open(locked[0], pwd=self._password).close()  # a wrong one fails before anything is written
            for info in archive.infolist():
                yield self._zip_member(archive, info)

    def _zip_member(self, archive: "ZipFile", info: "ZipInfo") -> Member:
        mode, name = info.external_attr >> 16, info.filename
        if info.create_system == 3 and not info.flag_bits & 0x800:  # made on Unix, where a name is bytes
            name = to_text(name.encode("cp437"))
        kind = "directory" if name.endswith("/") or stat.S_ISDIR(mode) else "link" if stat.S_ISLNK(mode) else "file"
        pieces = self._pieces(lambda: archive.open(info, pwd=self._password))
        readable = kind == "link" and (self._password is not None or not info.flag_bits & 1)
        return Member(name, kind, mode & 0o7777 or None, to_text(next(pieces(), b"")) if readable else "", pieces)


def _seekable(host: "Reader", content: "Content") -> "IO[bytes]":
    if content.path is None or ("path", host.files.real_path(content.path)) in host.pending:
        return content.file()
    from thin_runtime.host.files.places import locate

    with locate(content.path, follow=True) as place:
        return os.fdopen(place.open(os.O_RDONLY | os.O_NONBLOCK), "rb")
