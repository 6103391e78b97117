"""Functions that get files from the tree, the host or a URL. A salt:// address must be among the call's arguments."""

import os

from thin_runtime.common.digests import digest_of
from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.common.text import to_text
from thin_runtime.host.sources.content import NotFound
from thin_runtime.providers.paths import absolute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.host.sources import Content

_LARGEST_TEXT = 64 << 20


def _address(path: str, saltenv: "str | None") -> str:
    return f"{path}?saltenv={saltenv}" if saltenv and path.startswith("salt://") and "?" not in path else path


def _open(host: "Reader", path: str, saltenv: "str | None", source_hash: "str | None" = None) -> "Content | None":
    """None if the tree or the host has no such file."""
    try:
        return host.sources.open(_address(path, saltenv), source_hash, skip_verify=not source_hash)
    except NotFound:
        return None


def _store(host: "Writer", content: "Content", dest: str, makedirs: bool, mode: "int | None" = None) -> str:
    path = absolute(dest)
    if dest.endswith("/") or host.files.kind(path, follow=True) == "directory":
        path = os.path.join(path, os.path.basename(content.address.partition("?")[0]))
    if makedirs:
        host.files.make_directory(os.path.dirname(path), parents=True)
    if not content.is_at(host.files, path):
        host.files.write(path, content.pieces(), mode)
    return path


@function("cp.get_file_str", effect=READS)
def get_file_str(host: "Reader", path: str, saltenv: "str | None" = None) -> "str | bool":
    """A file's text; False if there is no such file."""
    content = _open(host, path, saltenv)
    data = content.read_if_small(_LARGEST_TEXT) if content else b""
    if data is None:
        raise HostError(f"the file is larger than the {_LARGEST_TEXT >> 20} MB that are given as text")
    return content is not None and to_text(data)


@function("cp.get_file", effect=WRITES)
def get_file(
    host: "Writer",
    path: str,
    dest: str,
    saltenv: "str | None" = None,
    makedirs: bool = False,
    gzip: "int | None" = None,
    source_hash: "str | None" = None,
) -> "str | bool":
    """Copy a file to `dest` on the host, and give its path; False if there is no such file. `gzip` has no effect."""
    content = _open(host, path, saltenv, source_hash)
    return content is not None and _store(host, content, dest, makedirs)


@function("cp.get_url", effect=READS)
def get_url(
    host: "Reader",
    path: str,
    dest: "str | None" = "",
    saltenv: "str | None" = None,
    makedirs: bool = False,
    source_hash: "str | None" = None,
) -> "str | bool":
    """Fetch an address to `dest`, or else to the cache. With `dest=None` it gives the text and writes nothing."""
    if dest is None:
        return get_file_str(host, path, saltenv)
    name, where = ("cp.get_file", {"dest": dest, "makedirs": makedirs}) if dest else ("cp.cache_file", {})
    stored: "str | bool" = host.call(name, [path], {"saltenv": saltenv, "source_hash": source_hash, **where})
    return stored


@function("cp.get_dir", effect=WRITES)
def get_dir(
    host: "Writer", path: str, dest: str, saltenv: "str | None" = None, gzip: "int | None" = None
) -> "list[str]":
    """Copy a folder of the tree into the folder `dest`, and give the paths of its files."""
    from thin_runtime.host.sources.delivery import Queue

    listing = host.sources.folder(_address(path, saltenv)) or {"files": {}, "folders": []}
    top = os.path.join(absolute(dest), os.path.basename(path.partition("?")[0].rstrip("/")))
    contents = {inner: host.sources.from_tree(f"{path}/{inner}", each) for inner, each in listing["files"].items()}
    queue, stored = Queue(list(contents.values())), []
    for inner in listing["folders"]:
        host.files.make_directory(f"{top}/{inner}", parents=True)
    for inner, content in contents.items():
        queue.advance(host, content)
        stored.append(_store(host, content, f"{top}/{inner}", makedirs=True))
    return stored


def cached_as(host: "Reader", address: str) -> str:
    """Each address has a folder of its own, so that the file keeps its name."""
    if host.context.state_dir is None:
        raise HostError("the host has no writable state folder to keep files in")
    name = os.path.basename(address.partition("?")[0].rstrip("/")).strip(".") or "index"
    return f"{host.context.state_dir}/files/{digest_of(ascii(address).encode())[:16]}/{name}"


@function("cp.cache_file", effect=WRITES)
def cache_file(
    host: "Writer", path: str, saltenv: "str | None" = None, source_hash: "str | None" = None
) -> "str | bool":
    """Keep a copy of a file in the host's state folder, and give its path; False if there is no such file."""
    content = _open(host, path, saltenv, source_hash)
    if content is None or content.path is not None:
        return content is not None and str(content.path)
    return _store(host, content, cached_as(host, _address(path, saltenv)), makedirs=True, mode=0o600)


@function("cp.cache_files", effect=WRITES)
def cache_files(host: "Writer", paths: "str | list[str]", saltenv: "str | None" = None) -> "list[str | bool]":
    """`cp.cache_file` for each of a list."""
    return [cache_file(host, path, saltenv) for path in ([paths] if isinstance(paths, str) else paths)]


@function("cp.cache_dir", effect=WRITES)
def cache_dir(host: "Writer", path: str, saltenv: "str | None" = None) -> "list[str]":
    """Keep a copy of a folder of the tree in the host's state folder, and give the paths of its files."""
    folder = os.path.dirname(cached_as(host, _address(path, saltenv)))
    host.files.make_directory(folder, 0o700, parents=True)
    return get_dir(host, path, folder, saltenv)


@function("cp.is_cached", effect=READS)
def is_cached(host: "Reader", path: str, saltenv: "str | None" = None) -> str:
    """The path of the copy that `cp.cache_file` kept; empty if there is none."""
    copy = cached_as(host, _address(path, saltenv)) if host.context.state_dir else ""
    return copy if copy and host.files.kind(copy) == "file" else ""


@function("cp.hash_file", effect=READS)
def hash_file(host: "Reader", path: str, saltenv: "str | None" = None) -> "dict[str, str] | str":
    """A file's SHA-256; empty if there is no such file."""
    content = _open(host, path, saltenv)
    return {"hash_type": "sha256", "hsum": content.digest} if content else ""


@function("cp.stat_file", effect=READS)
def stat_file(host: "Reader", path: str, saltenv: "str | None" = None, octal: bool = True) -> "str | int | None":
    """A file's mode."""
    content = _open(host, path, saltenv)
    mode = content.mode if content else None
    return f"{mode:04o}" if octal and mode is not None else mode
