"""A file that is being edited."""

import os

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Unchanged, combine
from thin_runtime.common.text import to_bytes, to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Pattern

    from thin_runtime.common.plans import Change
    from thin_runtime.host.access import Reader
    from thin_runtime.host.files import FileWriter
    from thin_runtime.providers.owners import Access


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
        return self.host.files.absence(self.path, what)

    def plan(
        self,
        text: str,
        show_changes: bool = True,
        backup: "str | bool | None" = None,
        makedirs: bool = False,
        changes: "dict[str, Any] | None" = None,
        access: "Access | None" = None,
        follow: bool = True,
    ) -> "Unchanged | Change":
        """Give the file this text. `backup` is a suffix for the old one. Without `follow` a link is replaced."""
        steps = []
        if not self.exists or text != self.text:
            changes = changes or ({} if show_changes else {"diff": "<show_changes=False>"})
            steps = [*self._steps_before(backup, makedirs, follow), self._write_step(text, changes, access, follow)]
        status = access and self.host.files.status(self.path, follow=True)
        if access and status:
            from thin_runtime.providers.paths import set_access

            steps.insert(0, set_access(self.host, self.path, status, access, True))
        return combine(steps, f"{self.path} is as wanted")

    def _write_step(
        self, text: str, changes: "dict[str, Any]", access: "Access | None", follow: bool
    ) -> "Change | None":
        from thin_runtime.providers.rewrite import diff_of, rewrite

        host, path, stored = self.host, self.path, text
        if self._encoding:
            stored = to_text(self._mark + text.encode(self._encoding))
        changes = changes or {"diff": diff_of(host, path, self.text, text, access.mode if access else None)}
        if follow or host.files.kind(path) != "link":
            return rewrite(host, path, stored, changes, *((access.mode, access.uid, access.gid) if access else ()))
        return self._twin_step(path, stored, changes, f"write {path}", f"wrote {path}")

    def _steps_before(self, backup: "str | bool | None", makedirs: bool, follow: bool) -> "list[Change | None]":
        from thin_runtime.providers.paths import make_parents

        if not self.exists:
            return [make_parents(self.host, self.path, makedirs)]
        if not backup:
            return []
        suffix = ".bak" if backup is True else str(backup)
        copy = (self.host.files.real_path(self.path) if follow else self.path) + suffix
        return [self._twin_step(copy, self._stored or "", {}, f"keep a copy as {copy}", "")]

    def _twin_step(self, path: str, text: str, changes: "dict[str, Any]", action: str, done: str) -> "Change":
        """Put a file with this one's owner and mode in place of whatever is at `path`."""
        from thin_runtime.providers.paths import step

        files, data = self.host.files, to_bytes(text)
        files.vet(self.path)
        status = files.status(self.path, follow=True)
        assert status is not None
        uid, gid = (status.st_uid, status.st_gid) if os.geteuid() == 0 else (None, None)
        bits = (status.st_mode & 0o777, uid, gid)

        def write(writer: "FileWriter") -> None:
            writer.write(path, data, *bits, follow=False)

        return step(action, done, changes, files.forecast.file(path, lambda: [data], len(data), *bits, False), write)
