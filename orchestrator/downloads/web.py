"""Files at a URL."""

from hashlib import sha256
from pathlib import Path

from orchestrator.downloads.model import Item, Web, shown
from orchestrator.downloads.workshop import Workshop
from orchestrator.streams import Beside, pieces_of
from thin_runtime.common.digests import digest_of
from thin_runtime.common.errors import HostError
from thin_runtime.common.text import to_text
from thin_runtime.host.sources.checks import hash_in, parse_hash
from thin_runtime.host.sources.urls import fetch


def fetch_url(need: Web, shop: Workshop) -> Item:
    """Raises HostError, also if it does not have its hash."""
    (item,) = shop.once((need.url, need.verify_ssl), lambda folder: [_download(need, shop, folder / "file")])
    if need.hash:
        kind, expected = parse_hash(need.hash) if isinstance(need.hash, str) else _listed(need, shop.path_of(need.hash))
        actual = item.sha256 if kind == "sha256" else digest_of(pieces_of(item.path), kind)
        if actual != expected:
            raise HostError(f"the {kind} checksum of {item.name} is {actual}, not {expected}")
    return item


def _download(need: Web, shop: Workshop, path: Path) -> Item:
    checksum = sha256()
    with open(path, "wb") as file, Beside(checksum.update) as update:
        for piece in fetch(shop.local, need.url, shown(need.url), need.verify_ssl).pieces:
            update(piece)
            file.write(piece)
    return Item(shown(need.url), path.stat().st_size, checksum.hexdigest(), str(path))


def _listed(need: Web, listing: Path) -> tuple[str, str]:
    found = hash_in(to_text(next(pieces_of(str(listing)), b"")), need.names)
    if found is None:
        raise HostError(f"the file of hashes has none for {shown(need.url)}; `source_hash_name` picks one")
    return found
