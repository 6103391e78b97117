"""Owed triggers: a change was made, and the state that reacts to it has not had its turn.

The record is the file `debts` in the state folder: a line of JSON with the format, and one line for each
debt taken on or settled. It is synced before the change, and rewritten without the settled ones after a run.
"""

import os
import time
from _thread import allocate_lock

from thin_runtime.common.errors import HostError
from thin_runtime.common.text import to_bytes
from thin_runtime.host.records import boot_id, read_record, sync_folder, write_record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable

    from thin_runtime.common.chunk import Chunk

    Debt = dict[str, Any]  # state, source (keys); title, cause (words); kind; service; boot; since

FORMAT = 1
_FILE = "debts"
_IDENTITY = ("state", "kind", "source")


def debt_of(dependant: "Chunk", kind: str, source: "Chunk") -> "Debt":
    return {
        "state": dependant.key,
        "kind": kind,
        "source": source.key,
        "title": dependant.title,
        "cause": source.title,
        "service": dependant.function.startswith("service."),
        "since": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
    }


def _lines(entries: "Iterable[dict[str, Any]]") -> str:
    import json

    return "".join(json.dumps(entry, sort_keys=True) + "\n" for entry in entries)


class Debts:
    """With no state folder, or where nothing may be written, debts are kept in memory only."""

    def __init__(self, state_dir: "str | None", writable: bool) -> None:
        self._folder = state_dir if writable else None
        self._owed: "dict[str, dict[tuple[str, str], Debt]]" = {}
        self._writing = allocate_lock()
        self._boot = ""
        self._has_header = False
        text = read_record(state_dir, _FILE)
        self._untidy = text is not None
        if text:
            self._load(text)

    def _this_boot(self) -> str:
        self._boot = self._boot or boot_id()
        return self._boot

    def _load(self, text: str) -> None:
        import json

        for line in text.splitlines():
            try:
                entry = json.loads(line)
            except ValueError:
                continue  # cut by a crash, before the change that it was to announce
            if entry.get("format", FORMAT) > FORMAT:
                raise HostError("a newer orch wrote this host's owed triggers: upgrade, or run `orch debts --clear`")
            if entry.get("settled"):
                self._forget(entry)
            elif "state" in entry and not (entry["service"] and entry["boot"] != self._this_boot()):
                self._remember(entry)

    def _remember(self, debt: "Debt") -> None:
        self._owed.setdefault(debt["state"], {})[debt["kind"], debt["source"]] = debt

    def _forget(self, debt: "Debt") -> None:
        self._owed.get(debt["state"], {}).pop((debt["kind"], debt["source"]), None)

    def of(self, key: str) -> "list[Debt]":
        return list(self._owed.get(key, {}).values())

    def all(self) -> "list[Debt]":
        return [debt for key in list(self._owed) for debt in self.of(key)]

    def take_on(self, debts: "Iterable[Debt]") -> "list[Debt]":
        """Gives those that are new. Raises OSError if they cannot be recorded, and the change must then wait."""
        new = [debt for debt in debts if (debt["kind"], debt["source"]) not in self._owed.get(debt["state"], ())]
        for debt in new:
            debt["boot"] = self._this_boot()
        self._append(new)
        for debt in new:
            self._remember(debt)
        return new

    def settle(self, debts: "list[Debt]", surely: bool = False) -> None:
        """Only with `surely` does a record that cannot be written raise OSError; otherwise `tidy` tries again."""
        try:
            self._append([{"settled": True, **{key: debt[key] for key in _IDENTITY}} for debt in debts])
        except OSError:
            if surely:
                raise
        for debt in debts:
            self._forget(debt)

    def _append(self, entries: "list[dict[str, Any]]") -> None:
        if not entries or self._folder is None:
            return
        with self._writing:
            path = to_bytes(f"{self._folder}/{_FILE}")
            # A new line first, in case a crash left the last one unfinished.
            header = "" if self._has_header else "\n" + _lines([{"format": FORMAT}])
            with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "wb") as file:
                file.write(to_bytes(header + _lines(entries)))
                file.flush()
                os.fdatasync(file.fileno())
            if header:
                sync_folder(self._folder)
            self._has_header = self._untidy = True

    def tidy(self) -> None:
        if self._untidy and self._folder is not None:
            owed = self.all()
            try:
                write_record(self._folder, _FILE, _lines([{"format": FORMAT}, *owed]) if owed else None)
            except OSError:
                pass  # the longer record says the same
