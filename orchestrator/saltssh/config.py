"""The settings of one command: its options, over the Saltfile, over the master's configuration."""

import glob
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial, reduce
from pathlib import Path
from typing import Any

from orchestrator.errors import UsageError
from orchestrator.inventory.source import Source, parse_yaml, read_text
from orchestrator.saltssh.options import FLAGS
from thin_runtime.common.binding import as_list, suggestion
from thin_runtime.common.merging import merged

_FOLDER = "/etc/salt"
_DEEPEST_INCLUDE = 20
_TYPED = "the command line"


class Config:
    """The first of `layers` that has a setting gives all of it. The files of one layer merge, as includes do."""

    def __init__(self, layers: Sequence[Sequence[Source]], folder: Path = Path(_FOLDER)) -> None:
        self.folder = folder
        self._sources: dict[str, list[Source]] = {}
        self.values: dict[str, Any] = {}
        for layer in reversed(layers):
            data: dict[str, Any] = reduce(partial(merged, merge_lists=True), (each.data for each in layer), {})
            for key, value in data.items():
                if value is not None:
                    self.values[key] = value
                    self._sources[key] = [each for each in layer if key in each.data]

    def error(self, key: str, message: str, *inside: Any) -> UsageError:
        """Names the option, or the setting with its file and line. `message` goes on from that name."""
        sources = self._sources[key]
        holding = [each for each in sources if inside and str(inside[0]) in map(str, _keys(each.data[key]))]
        source = (holding or sources)[-1]
        if source.file == _TYPED:
            return UsageError(f"{FLAGS[key]} {message}")
        return source.error((key, *inside), f"`{key}` {message}")

    def text(self, key: str, default: str = "") -> str:
        value = self.values.get(key, default)
        if isinstance(value, dict | list):
            raise self.error(key, "must be text")
        return str(value)

    def path(self, key: str, default: Path) -> Path:
        return Path(os.path.expanduser(self.text(key) or default))

    def flag(self, key: str, default: bool = False) -> bool:
        word = str(self.values.get(key, default)).lower()
        if word not in ("true", "false", "1", "0"):
            raise self.error(key, "must be True or False")
        return word in ("true", "1")

    def number(self, key: str, default: int, least: int = 0, most: int = 10**9) -> int:
        word = self.text(key, str(default))
        if not (word.removeprefix("-").isdecimal() and len(word) < 12 and least <= int(word) <= most):
            raise self.error(key, f"must be a whole number from {least} to {most}")
        return int(word)

    def choice(self, key: str, default: str, choices: Collection[str]) -> str:
        word = self.text(key).lower() or default
        if word != default and word not in choices:
            raise self.error(key, f"must be one of {', '.join(choices)}, not `{word}`{suggestion(word, choices)}")
        return word

    def mapping(self, key: str) -> dict[Any, Any]:
        """A list of mappings counts as one."""
        parts = as_list(self.values.get(key) or [])
        if not all(isinstance(part, dict) for part in parts):
            raise self.error(key, "must be a mapping")
        return {name: value for part in parts for name, value in part.items()}


def _keys(value: Any) -> Collection[Any]:
    return value if isinstance(value, dict) else ()


def load_config(typed: Mapping[str, Any]) -> Config:
    """Raises UsageError."""
    layers = [[Source(_TYPED, dict(typed), lambda _: None)], _saltfile(typed.get("saltfile"))]
    named = Config(layers).text("config_dir") or os.environ.get("SALT_CONFIG_DIR")
    folder = Path(os.path.abspath(os.path.expanduser(named or _FOLDER)))
    if named and not folder.is_dir():
        raise UsageError(f"there is no configuration folder {named}")
    elsewhere = None if named else os.environ.get("SALT_MASTER_CONFIG")
    path = Path(elsewhere or folder / "master")
    master = _read(path) if elsewhere or os.path.exists(path) else Source(str(path), {}, lambda _: None)
    beside = _included(master, master.data.get("default_include", "master.d/*.conf"))
    return Config([*layers, list(_included(master, master.data.get("include"))), list(beside), [master]], folder)


def _read(path: Path) -> Source:
    source = parse_yaml(str(path), read_text(path))
    return Source(source.file, source.mapping(source.data, (), "settings"), source.line_of)


def _saltfile(named: str | None) -> list[Source]:
    """As in salt-ssh, only what is also an option counts there."""
    usual = filter(os.path.isfile, ["Saltfile", os.path.expanduser("~/.salt/Saltfile")])
    if not (path := named or os.environ.get("SALT_SALTFILE") or next(usual, None)):
        return []
    whole = _read(Path(path))
    section = whole.mapping(whole.data.get("salt-ssh"), ("salt-ssh",), "options")
    options = {key: value for key, value in section.items() if key in FLAGS}
    return [Source(whole.file, options, lambda inner: whole.line_of(("salt-ssh", *inner)))]


def _included(source: Source, patterns: Any, depth: int = 0) -> Iterator[Source]:
    if depth > _DEEPEST_INCLUDE:
        raise source.error(("include",), "the files include each other without end")
    folder = glob.escape(os.path.dirname(source.file))
    for pattern in as_list(patterns or []):
        for path in sorted(glob.glob(os.path.join(folder, os.path.expanduser(str(pattern))))):
            yield (inner := _read(Path(path)))
            yield from _included(inner, inner.data.get("include"), depth + 1)
