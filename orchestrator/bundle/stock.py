"""The depot that a bundle is. It has no network."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from orchestrator.downloads.model import EVERY_PACKAGE, Item, Need, Wheels, shown
from thin_runtime.common.errors import HostError
from thin_runtime.host.access import Reader


def stock_entry(need: Need, items: Sequence[Item]) -> dict[str, Any]:
    """How a bundle records that these files meet this need."""
    files = [[item.name, item.size, item.sha256, item.about] for item in items]
    return {"keys": list(need.keys), "platform": need.platform, "files": files}


@dataclass(frozen=True, slots=True)
class Stock:
    """Implements `Depot`. Templates render again on site, so a need may differ from any that was foreseen."""

    site_provides: tuple[str, ...]
    entries: list[dict[str, Any]] = field(repr=False)
    blobs: Path
    is_live = False

    def get(self, need: Need, local: Reader) -> list[Item]:
        keys = set(need.keys)
        related = [entry for entry in self.entries if not keys.isdisjoint(entry["keys"])]
        fitting = [entry for entry in related if entry["platform"] == need.platform]
        fitting = fitting or (related if isinstance(need, Wheels) else [])  # many wheels suit any platform
        # What was gathered for another host's longer list is given only if nothing else has the thing.
        chosen = [entry for entry in fitting if keys.issuperset(entry["keys"])]
        for key in sorted(keys.difference(*(entry["keys"] for entry in chosen))):
            holders = [entry for entry in fitting if key in entry["keys"]]
            if not holders:
                raise HostError(_absence(key, need, related))
            chosen.append(min(holders, key=lambda entry: len(entry["files"])))
        files = dict.fromkeys(tuple(file) for entry in chosen for file in entry["files"])
        return [Item(name, size, digest, str(self.blobs / digest), about) for name, size, digest, about in files]


def _absence(key: str, need: Need, related: list[dict[str, Any]]) -> str:
    name = key.partition(" ")[2]
    what = "the set of upgrades" if name == EVERY_PACKAGE else shown(name)
    others = sorted({entry["platform"] for entry in related if key in entry["keys"]})
    where = f" for {need.platform}, only for {', '.join(others)}" if others else ""
    return f"{what} is not in the bundle{where}"
