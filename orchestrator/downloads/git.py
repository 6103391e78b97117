"""Git repositories: every branch and tag, as a pack, its index, and the listing that `ls-remote` would give."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from orchestrator.downloads.model import Git, InGit, Item, shown
from orchestrator.downloads.workshop import Workshop
from orchestrator.scratch import memory_folder, scratch_folder
from thin_runtime.common.errors import HostError
from thin_runtime.common.site import is_provided, is_remote
from thin_runtime.providers.git.remote import Remote
from thin_runtime.providers.git.repository import Repository, operand

_DEEPEST_SUBMODULE = 16


def fetch_repository(need: Git, shop: Workshop, site_provides: Sequence[str], depth: int = 0) -> list[Item]:
    """Each item's `about` is the address of its repository. Raises HostError."""
    items, mirror = _mirror(need, shop)
    commit = mirror.commit(operand("rev", need.rev))
    if commit is None and need.rev != "HEAD":
        raise HostError(f"no branch or tag of {shown(need.url)} leads to `{need.rev}`")
    for url, rev in _submodules(mirror, commit, items[0].about) if commit and need.submodules else ():
        if depth > _DEEPEST_SUBMODULE:
            raise HostError(f"the submodules of {shown(need.url)} are nested too deeply")
        if is_provided(site_provides, url):
            items.append(shop.keep(shop.written([]), f"{shown(items[0].about)}#at-site", items[0].about))
        elif is_remote(url):
            same_server = url.split("/")[:3] == items[0].about.split("/")[:3]
            inner = replace(need, url=url, rev=rev, login=need.login if same_server else (None, None))
            items += fetch_repository(inner, shop, site_provides, depth + 1)
    return items


def file_in(given: InGit, shop: Workshop) -> bytes:
    _, mirror = _mirror(given.repository, shop)
    return mirror.run(["cat-file", "blob", f"{operand('rev', given.repository.rev)}:{given.path}"]).check().stdout


def _mirror(need: Git, shop: Workshop) -> tuple[list[Item], Repository]:
    items = shop.once(need.keys, lambda folder: _clone(need, shop, folder))
    return items, Repository(shop.local, str(Path(items[0].path).with_name("mirror")))


def _clone(need: Git, shop: Workshop, folder: Path) -> list[Item]:
    mirror = Repository(shop.local, str(folder / "mirror"))
    with _key_files(need, shop) as keys:
        remote = Remote(need.url, keys, *need.login)
        remote.clone(mirror, "--bare")
    (folder / "refs").write_text(mirror.git("ls-remote", "--symref", ".") + "\n")
    # Packed afresh and by one thread, the same history gives the same bytes, however the server had stored it.
    name = mirror.git("pack-objects", "-q", "--all", "--threads=1", "--no-reuse-object", str(folder / "pack"))
    files = {"refs": "refs", "pack": f"pack-{name}.pack", "idx": f"pack-{name}.idx"}
    return [shop.keep(folder / file, f"{shown(remote.url)}#{part}", remote.url) for part, file in files.items()]


@contextmanager
def _key_files(need: Git, shop: Workshop) -> Iterator[list[str]]:
    """ssh wants a key that only its owner can read."""
    with scratch_folder(memory_folder()) if need.identity else nullcontext(Path()) as folder:
        paths = [folder / str(number) for number in range(len(need.identity))]
        for path, key in zip(paths, need.identity, strict=True):
            path.touch(0o600)
            path.write_bytes(key if isinstance(key, bytes) else shop.path_of(key).read_bytes())
        yield list(map(str, paths))


def _submodules(mirror: Repository, commit: str, parent: str) -> list[tuple[str, str]]:
    """The address and commit of each."""
    if not mirror.git("ls-tree", commit, "--", ".gitmodules"):
        return []
    settings, found = mirror.settings(["--blob", f"{commit}:.gitmodules"]), []
    for key, (url, *_) in settings.items():
        paths = settings.get(f"{key.removesuffix('.url')}.path") if key.endswith(".url") else None
        entry = mirror.git("ls-tree", commit, "--", paths[0]).split() if paths else []
        if entry[1:2] == ["commit"]:
            found.append((_beside(parent, url), entry[2]))
    return found


def _beside(parent: str, url: str) -> str:
    if not url.startswith(("./", "../")):
        return url
    server, separator, path = parent.partition("://" if "://" in parent else ":")
    return server + separator + posixpath.normpath(f"{path}/{url}")
