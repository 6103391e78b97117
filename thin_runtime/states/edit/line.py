"""Inserting, replacing and deleting single lines."""

import time

from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import state
from thin_runtime.providers.owners import Access
from thin_runtime.states.edit.document import Document, bare, compiled, ending_of, lines_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader

_DOTALL = 16


@state("file.line")
def line(
    host: "Reader",
    name: str,
    content: "str | None" = None,
    match: "str | None" = None,
    mode: "str | None" = None,
    location: "str | None" = None,
    before: "str | None" = None,
    after: "str | None" = None,
    show_changes: bool = True,
    backup: bool = False,
    quiet: bool = False,
    indent: bool = True,
    create: bool = False,
    user: "str | None" = None,
    group: "str | None" = None,
    file_mode: "str | int | None" = None,
) -> "Plan":
    """Edit one line of the file `name`. `match`, `before` and `after` are regular expressions or parts of a line.

    | `mode` | what it does |
    | --- | --- |
    | `replace` | puts `content` in place of the first line that matches `match` |
    | `delete` | removes the lines that match `match`, or else `content` |
    | `insert` | puts `content` at `location` (`start` or `end`), or `before` or `after` a line |
    | `ensure` | the same for `before` or `after`; with both, `content` replaces the one line between them |

    `before` and `after` must each match exactly one line. With `indent`, the line is indented like its neighbour.
    `create` makes a missing file, and `user`, `group` and `file_mode` apply to it and to one that exists. `backup`
    keeps the old file, with the time as its suffix.
    """
    mode = str(mode).lower()
    if mode not in ("replace", "delete", "insert", "ensure"):
        raise HostError("`mode` must be replace, delete, insert or ensure")
    if content is None and mode != "delete":
        raise HostError(f"the mode {mode} needs `content`")
    document = Document(host, name)
    lines = _Lines(document if create and not document.exists else document.required(), str(content), indent)
    if mode in ("replace", "delete"):
        pattern = match or (content if before is None and after is None else None)
        found = lines.matching(pattern, literal=not match) if pattern else []
        lines.delete(found) if mode == "delete" else lines.replace(found)
    elif mode == "insert" and location:
        lines.insert_at(location)
    else:
        lines.insert_by(lines.only("before", before), lines.only("after", after), mode == "ensure")
    suffix = backup and time.strftime(".%Y-%m-%d-%H-%M-%S")
    return document.plan("".join(lines.lines), show_changes, suffix, access=Access(host, user, group, file_mode))


class _Lines:
    def __init__(self, document: Document, content: str, indent: bool) -> None:
        self.lines = lines_of(document.text)
        self._document = document
        self._content = content
        self._indent = indent

    def matching(self, pattern: "Any", literal: bool = False) -> "list[int]":
        """`literal` says that the pattern is a line's text, which need not be a valid expression."""
        try:
            search = compiled(pattern, _DOTALL).search
        except HostError:
            if not literal:
                raise
            search = compiled("(?!)").search
        plain = (line[:-2] + "\n" if line.endswith("\r\n") else line for line in self.lines)
        return [at for at, line in enumerate(plain) if str(pattern) in line or search(line)]

    def only(self, argument: str, pattern: "Any") -> "int | None":
        if pattern is None or pattern == "":
            return None
        found = self.matching(pattern)
        problem = f"`{argument}` must match one line of {self._document.path}, and matches {len(found)}"
        if len(found) != 1:
            raise HostError(problem) if found else self._document.absence(problem)
        return found[0]

    def delete(self, found: "list[int]") -> None:
        gone = set(found)
        self.lines = [line for at, line in enumerate(self.lines) if at not in gone]

    def replace(self, found: "list[int]") -> None:
        if found and not self._stands_at(found[0], self._shaped(found[0])):
            self._put(found[0], found[0] + 1, self._shaped(found[0]))

    def insert_at(self, location: str) -> None:
        if location not in ("start", "end"):
            raise HostError("`location` must be start or end")
        at = 0 if location == "start" else len(self.lines)
        if not self._stands_at(at and at - len(lines_of(self._content)), self._content):
            self._put(at, at, self._content)

    def insert_by(self, before: "int | None", after: "int | None", ensure: bool) -> None:
        if before is not None and after is not None and ensure:
            self._ensure_between(after, before)
        elif before is not None:
            text = self._shaped(max(before - 1, 0) if ensure else before)
            if not self._stands_at(before - len(lines_of(text)), text, any_indent=True):
                self._put(before, before, text)
        elif after is not None:
            if not self._stands_at(after + 1, self._content, any_indent=True):
                self._put(after + 1, after + 1, self._shaped(after))
        else:
            raise HostError("say where the line goes: with `before` or `after`, or for `insert` with `location`")

    def _ensure_between(self, after: int, before: int) -> None:
        text = self._shaped(after)
        if any(self._stands_at(at, text, any_indent=True) for at in range(after + 1, before)):
            return
        if before - after not in (1, 2):
            raise HostError("`before` must follow `after`, with at most one line between them")
        self._put(after + 1, before, text)

    def _shaped(self, like: int) -> str:
        if not self._indent:
            return self._content
        model = self.lines[like]
        return model[: len(model) - len(model.lstrip(" \t"))] + self._content.lstrip()

    def _stands_at(self, at: int, text: str, any_indent: bool = False) -> bool:
        wanted = lines_of(text) or [""]
        trim = str.strip if any_indent and self._indent else str.rstrip
        return at >= 0 and list(map(trim, self.lines[at : at + len(wanted)])) == list(map(trim, wanted))

    def _put(self, start: int, stop: int, text: str) -> None:
        """A file that has no line end at its end stays so."""
        lines = self.lines
        open_ended = bool(lines) and stop == len(lines) and not ending_of(lines[-1])
        # Salt's choice: the end of the line above, for the first line that of the next, and for the second a plain one.
        model = lines[start - 1 : start] if start > 1 else [] if start else lines[stop : stop + 1]
        ending = ending_of("".join(model)) or "\n"
        if open_ended and start == stop:
            lines[-1] += ending
        lines[start:stop] = [text if open_ended or ending_of(text) else bare(text).rstrip() + ending]
