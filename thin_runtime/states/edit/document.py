"""A file that is being edited."""

import os

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError, Missing
from thin_runtime.common.plans import Change, Done, Unchanged, combine
from thin_runtime.common.text import to_bytes, to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Pattern

    from thin_runtime.host.access import Reader, Writer


def lines_of(text: str) -> "list[str]":
    """With their ends. Unlike `splitlines`, it takes no form feed or other rare character for one."""
    *whole, last = text.split("\n")
    return [line + "\n" for line in whole] + [last] * bool(last)


def bare(line: str) -> str:
    return line.rstrip("\r\n")


def ending_of(line: str) -> str:
    return "\r\n" if line.endswith("\r\n") else "\n" if line.endswith("\n") else ""


def line_end_in(text: str) -> str:
    """That of the first line."""
    return ending_of(text[: text.find("\n") + 1]) or "\n"


def terminated(text: str, ending: str = "\n") -> str:
    return text + ending if text and not text.endswith("\n") else text


def compiled(pattern: "Any", flags: int = 0) -> "Pattern[Any]":
    import re

    try:
        return re.compile(pattern if isinstance(pattern, bytes) else str(pattern), flags)
    except (re.error, OverflowError, ValueError) as error:
        shown = to_text(pattern) if isinstance(pattern, bytes) else pattern
        raise HostError(f"`{shown}` is not a regular expression: {error}") from None


def texts_from(host: "Reader", source: "Any", source_hash: "Any", sources: "Any", source_hashes: "Any") -> "list[str]":
    """The content of `source`, which may list fall-backs, or of each of `sources`."""
    if source and sources:
        raise HostError("give either `source` or `sources`")
    addresses, hashes = ([source], [source_hash]) if source else (as_list(sources), as_list(source_hashes))
    pairs = zip(addresses, hashes + [None] * len(addresses))
    return [to_text(host.sources.open(address, known, skip_verify=not known).read()) for address, known in pairs]


class Document:
    """`text` is empty for a file that is not there. With an `encoding` it is decoded, and otherwise taken as it is."""

    def __init__(self, host: "Reader", name: str, encoding: "str | None" = None) -> None:
        self.host = host
        self.path = os.path.expanduser(str(name))
        if not self.path.startswith("/"):
            raise HostError(f"{name} is not an absolute path")
        if host.files.kind(self.path, follow=True) not in ("file", None):
            raise HostError(f"{self.path} is not a regular file")
        self._stored = host.files.text(self.path)
        self.exists = self._stored is not None
        self.text = self._stored or ""
        self._encoding, self._mark = encoding, b""
        if encoding:
            self._decode(encoding)

    def _decode(self, encoding: str) -> None:
        data = to_bytes(self.text)
        try:
            if data.startswith(b"\xfe\xff") and "".encode(encoding) == b"\xff\xfe":  # it stays big-endian
                encoding, self._mark = "utf-16-be", data[:2]
            self._encoding, self.text = encoding, data[len(self._mark) :].decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise HostError(f"cannot read {self.path} as {encoding}: {error}") from None

    def required(self) -> "Document":
        if not self.exists:
            raise self.absence(f"the file {self.path} does not exist")
        if "\0" in self.text[:2048]:
            raise HostError(f"{self.path} is not a text file")
        return self

    def absence(self, what: str) -> HostError:
        """In a dry run, what is not there is a failure only if no earlier state could bring it."""
        return Missing(what) if self.host.pending else HostError(what)

    def plan(
        self,
        text: str,
        show_changes: bool = True,
        backup: "str | bool | None" = None,
        makedirs: bool = False,
        changes: "dict[str, Any] | None" = None,
    ) -> "Unchanged | Change":
        """Give the file this text. `backup` is the suffix of a copy of the old one."""
        if self.exists and text == self.text:
            return Unchanged(f"{self.path} is as wanted")
        from thin_runtime.providers.rewrite import diff_of, rewrite

        stored = to_text(self._mark + text.encode(self._encoding)) if self._encoding else text
        if changes is None and not show_changes:
            changes = {"diff": "<show_changes=False>"}
        elif changes is None and self._encoding:
            changes = {"diff": diff_of(self.host, self.path, self.text, text)}
        before = self._backup_step(backup) if self.exists else self._folder_step(makedirs)
        return combine([before, rewrite(self.host, self.path, stored, changes)], f"{self.path} is as wanted")

    def _folder_step(self, makedirs: bool) -> "Change | None":
        folder = os.path.dirname(self.path)
        if self.host.files.kind(folder, follow=True) == "directory":
            return None
        if not makedirs:
            raise self.absence(f"the folder {folder} does not exist")

        def make(writer: "Writer") -> Done:
            writer.files.make_directory(folder, parents=True)
            return Done(f"made {folder}", {})

        return Change(f"make {folder}", {}, make, {("path", folder): "directory"})

    def _backup_step(self, suffix: "str | bool | None") -> "Change | None":
        if not suffix:
            return None
        copy = to_text(os.path.realpath(to_bytes(self.path))) + (".bak" if suffix is True else str(suffix))

        def keep(writer: "Writer") -> Done:
            status = writer.files.status(self.path, follow=True)
            assert status is not None
            if writer.files.kind(copy) == "link":
                writer.files.remove(copy)
            owner = (status.st_uid, status.st_gid) if os.geteuid() == 0 else ()
            writer.files.write(copy, to_bytes(self._stored or ""), status.st_mode & 0o777, *owner)
            return Done("", {})

        return Change(f"keep a copy as {copy}", {}, keep)
