"""The folder in which downloads are made, once each, whichever thread or worker process asks first."""

import fcntl
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import astuple
from hashlib import sha256
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, cast

from orchestrator.downloads.model import Given, Item
from orchestrator.streams import measured
from thin_runtime.common.errors import HostError, describe
from thin_runtime.host.access import Reader
from thin_runtime.host.context import RunContext


def local_reader() -> Reader:
    """The runtime's handle on this machine, so that the controller downloads with the code that hosts use."""
    return Reader(RunContext(cast(Any, None), None))


class Workshop:
    """`fetch` gives the path of a Given. `repositories` replace the platforms' own."""

    def __init__(
        self, folder: Path, local: Reader, fetch: Callable[[Given, "Workshop"], Path], repositories: tuple[str, ...]
    ) -> None:
        self._folder = folder
        self._fetch = fetch
        self.local = local
        self.repositories = repositories

    def path_of(self, given: Given) -> Path:
        return self._fetch(given, self)

    def new_folder(self) -> Path:
        return Path(mkdtemp(dir=self._folder))

    def written(self, pieces: Iterable[bytes]) -> Path:
        path = self.new_folder() / "file"
        with open(path, "wb") as file:
            file.writelines(pieces)
        return path

    def keep(self, path: Path, name: str, about: str = "", purl: str = "") -> Item:
        return Item(name, *measured(str(path)), str(path), about, purl)

    @contextmanager
    def room(self, key: object) -> Iterator[Path]:
        """The folder for `key`, which nobody else uses meanwhile."""
        folder = self._folder / sha256(ascii(key).encode()).hexdigest()[:32]
        folder.mkdir(exist_ok=True)
        lock = os.open(folder, os.O_RDONLY)
        try:
            while not _locked(lock):
                self.local.sleep(0.05)
            yield folder
        finally:
            os.close(lock)

    def once(self, key: object, make: Callable[[Path], list[Item]]) -> list[Item]:
        """`make` is given the folder for `key`. Its HostError is remembered too."""
        with self.room(key) as folder:
            record = folder / "outcome.json"
            if not record.exists():
                try:
                    outcome: Any = [astuple(item) for item in make(folder)]
                except (HostError, OSError) as error:
                    outcome = describe(error)
                record.write_text(json.dumps(outcome))
            outcome = json.loads(record.read_text())
        if isinstance(outcome, str):
            raise HostError(outcome)
        return [Item(*row) for row in outcome]


def _locked(file: int) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
