"""Functions that list, make and unpack archives."""

import os

from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.common.text import to_bytes
from thin_runtime.providers.archive.listing import Listing, trimmed
from thin_runtime.providers.archive.origin import Origin
from thin_runtime.providers.archive.reading import format_of
from thin_runtime.providers.archive.selection import Selection
from thin_runtime.providers.archive.unpacking import Unpacking
from thin_runtime.providers.owners import primary_gid, uid_of
from thin_runtime.providers.paths import absolute
from thin_runtime.providers.shell import items_of, words_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator

    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.providers.archive.reading import Archive


def _opened(
    host: "Reader", name: str, kind: str, source_hash: "str | None" = None, password: "Any" = None
) -> "Archive":
    return Origin(host, name, source_hash, skip_verify=not source_hash).archive(kind, password)


def _expanded(sources: "Any", cwd: "str | None") -> "list[str]":
    """Globs are expanded, and what is relative stays so."""
    from glob import escape, glob

    found = []
    for source in items_of(sources):
        base = "" if source.startswith("/") or not cwd else cwd.rstrip("/") + "/"
        found += [path[len(base) :] for path in sorted(glob(escape(base) + source))] or [source]
    return found


def _lines(host: "Writer", argv: "list[str]", cwd: "str | None", runas: "str | None") -> "list[str]":
    return host.change(argv, cwd=cwd, user=runas).check().out.splitlines()


@function("archive.list", effect=READS)
def list_(
    host: "Reader",
    name: str,
    archive_format: "str | None" = None,
    options: "str | None" = None,
    strip_components: "int | None" = None,
    clean: bool = False,
    verbose: bool = False,
    source_hash: "str | None" = None,
) -> "Any":
    """The members of an archive at any source. `verbose` sorts them into `dirs`, `files`, `links` and top levels.

    `options` and `clean` have no effect: the compression is known from the content, and no copy is kept.
    """
    selection = Selection(format_of(name, archive_format))
    selection.strip = int(strip_components or 0)
    listing = Listing.of(_opened(host, name, selection.kind, source_hash), selection)
    found = {
        prefix + key: sorted(path + "/" * (kind == "directory") for path, its in kinds.items() if its == kind)
        for prefix, kinds in (("", listing.kinds), ("top_level_", listing.tops()))
        for key, kind in (("dirs", "directory"), ("files", "file"), ("links", "link"))
    }
    return found if verbose else sorted(found["dirs"] + found["files"] + found["links"])


@function("archive.is_encrypted", effect=READS)
def is_encrypted(host: "Reader", name: str, clean: bool = False, source_hash: "str | None" = None) -> bool:
    """Whether a zip archive needs a password."""
    archive = _opened(host, name, "zip", source_hash)
    next(archive.members(), None)
    return archive.is_encrypted


@function("archive.unzip", "archive.cmd_unzip", effect=WRITES)
def unzip(
    host: "Writer",
    zip_file: str,
    dest: str,
    excludes: "str | list[str] | None" = None,
    options: "str | None" = None,
    runas: "str | None" = None,
    trim_output: "bool | int" = False,
    password: "str | None" = None,
    extract_perms: bool = True,
) -> "list[str]":
    """Unpack a zip archive into `dest`, with the care of `archive.extracted`, and give its members.

    What is unpacked belongs to `runas`.
    """
    selection, target, uid = Selection("zip", options), absolute(dest), uid_of(host, runas)
    selection.excluded += [name.rstrip("/") for name in items_of(excludes)]
    selection.switches.update(() if extract_perms else ["own_modes"])
    archive = _opened(host, zip_file, "zip", password=password)
    Listing.of(archive, selection)  # a harmful archive is refused before anything is written
    owner = (uid, None if uid is None else primary_gid(uid))
    host.files.make_directory(target, None, True, *owner)
    unpacking = Unpacking(host, target, selection, *owner)
    unpacking.run(archive)
    return trimmed(unpacking.written, trim_output)


@function("archive.zip", effect=WRITES)
def zip_(
    host: "Writer", zip_file: str, sources: "str | list[str]", cwd: "str | None" = None, zip64: bool = True
) -> "list[str]":
    """Make a zip archive of files and folders, and give its members. Their names are relative to `cwd`, or to `/`."""
    from zipfile import ZIP_DEFLATED, ZipFile

    from thin_runtime.host.files.scratch import nameless_file

    root = absolute(cwd or "/").rstrip("/") + "/"
    with os.fdopen(nameless_file(), "w+b") as file:
        with ZipFile(file, "w", ZIP_DEFLATED) as archive:
            for path in _with_all_below(host, _expanded(sources, cwd), cwd):
                archive.write(os.fsdecode(to_bytes(path)), path[len(root) if path.startswith(root) else 1 :])
        file.seek(0)
        host.files.write(absolute(zip_file), iter(lambda: file.read(1 << 20), b""))
    return archive.namelist()


def _with_all_below(host: "Reader", sources: "list[str]", cwd: "str | None") -> "Iterator[str]":
    for source in sources:
        path = absolute(os.path.join(cwd or "", source))
        if host.files.status(path, follow=True) is None:
            raise HostError(f"{path} does not exist")
        yield path
        if host.files.kind(path, follow=True) == "directory":
            yield from (below for below, _ in host.files.walk(path))


@function("archive.cmd_zip", effect=WRITES)
def cmd_zip(
    host: "Writer", zip_file: str, sources: "str | list[str]", cwd: "str | None" = None, runas: "str | None" = None
) -> "list[str]":
    """Make a zip archive with the program zip, and give what that prints."""
    return _lines(host, ["zip", "-r", absolute(zip_file), "--", *_expanded(sources, cwd)], cwd, runas)


@function("archive.tar", effect=WRITES)
def tar(
    host: "Writer",
    options: str,
    tarfile: str,
    sources: "str | list[str] | None" = None,
    dest: "str | None" = None,
    cwd: "str | None" = None,
    runas: "str | None" = None,
) -> "list[str]":
    """Run tar, and give what it prints. `options` end in `f`, as in `czf`; `dest` is the folder that it changes to."""
    folder = ["-C", dest] if dest else []
    return _lines(host, ["tar", *words_of(options), tarfile, *folder, "--", *_expanded(sources, cwd)], cwd, runas)


@function("archive.gzip", effect=WRITES)
def gzip(host: "Writer", sourcefile: str, runas: "str | None" = None, options: "str | None" = None) -> "list[str]":
    """Compress a file with gzip."""
    return _lines(host, ["gzip", *words_of(options), "--", sourcefile], None, runas)


@function("archive.gunzip", effect=WRITES)
def gunzip(host: "Writer", gzipfile: str, runas: "str | None" = None, options: "str | None" = None) -> "list[str]":
    """Decompress a file with gunzip."""
    return _lines(host, ["gunzip", *words_of(options), "--", gzipfile], None, runas)
