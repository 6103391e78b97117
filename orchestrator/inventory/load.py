"""Reads an inventory."""

from pathlib import Path

from orchestrator import yaml_io
from orchestrator.errors import UsageError
from orchestrator.inventory.target import Target


def _named(word: str) -> Target:
    user, _, place = word.rpartition("@")
    host, _, port = place.partition(":")
    return Target(host, host, int(port) if port else None, user or None)


def load_inventory(source: str) -> tuple[Target, ...]:
    """`source` is a path or, if it holds a comma, a list of names."""
    if "," in source:
        return tuple(_named(word) for word in source.split(",") if word)
    try:
        text = Path(source).read_text("utf-8-sig")
    except OSError as error:
        raise UsageError(f"{source}: {error.strerror}") from None
    data = yaml_io.load(text)
    if isinstance(data, dict):
        return tuple(Target(name, **{"host": name, **settings}) for name, settings in data.items())
    return tuple(_named(word) for line in text.splitlines() for word in line.partition("#")[0].split())
