"""Adding text at the end or the start of a file."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import state
from thin_runtime.states.edit.document import Document, bare, lines_of, terminated, texts_from

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader


@state("file.append")
def append(
    host: "Reader",
    name: str,
    text: "str | list[str] | None" = None,
    makedirs: bool = False,
    source: "str | list[str] | None" = None,
    source_hash: "str | None" = None,
    template: "str | None" = "jinja",
    sources: "list[str] | None" = None,
    source_hashes: "list[str] | None" = None,
    defaults: "dict[str, Any] | None" = None,
    context: "dict[str, Any] | None" = None,
    ignore_whitespace: bool = True,
    show_changes: bool = True,
) -> "Plan":
    """Add `text`, or each item of it, at the end of the file `name`, unless it is somewhere in the file already.

    The text may come from `source`, or from each of `sources`. It counts as present when whole lines match it, however
    they are spaced. With `ignore_whitespace: false` it counts wherever it stands exactly, or matches as a regular
    expression. A missing file is made.
    """
    document = Document(host, name)
    pieces = _pieces(text, texts_from(host, source, source_hash, sources, source_hashes))
    missing = (
        _missing(document.text, pieces) if ignore_whitespace else [p for p in pieces if not _found(document.text, p)]
    )
    new = terminated(document.text) + as_lines(missing) if missing else document.text
    return document.plan(new, show_changes, makedirs=makedirs)


@state("file.prepend")
def prepend(
    host: "Reader",
    name: str,
    text: "str | list[str] | None" = None,
    makedirs: bool = False,
    source: "str | list[str] | None" = None,
    source_hash: "str | None" = None,
    template: "str | None" = "jinja",
    sources: "list[str] | None" = None,
    source_hashes: "list[str] | None" = None,
    defaults: "dict[str, Any] | None" = None,
    context: "dict[str, Any] | None" = None,
    header: bool = False,
    show_changes: bool = True,
) -> "Plan":
    """Like `file.append`, but at the start. With `header`, the text counts as present only if the file starts so."""
    document = Document(host, name)
    pieces = _pieces(text, texts_from(host, source, source_hash, sources, source_hashes))
    head = as_lines(pieces if header else _missing(document.text, pieces))
    if header and terminated(document.text.replace("\r\n", "\n")).startswith(head):
        head = ""
    return document.plan(head + document.text, show_changes, makedirs=makedirs)


def _pieces(text: "Any", fetched: "list[str]") -> "list[str]":
    if text is None and not fetched:
        raise HostError("give `text`, `source` or `sources`")
    return fetched or [str(piece) for piece in as_list(text)]


def as_lines(pieces: "list[str]") -> str:
    return "".join(bare(line) + "\n" for piece in pieces for line in lines_of(piece))


def _missing(text: str, pieces: "list[str]") -> "list[str]":
    """The pieces that the text lacks. Many are first looked up among its lines, so that it is not searched for each."""
    lines = {tuple(line.split()) for line in text.split("\n")} if len(pieces) > 8 else set()
    framed = f"\n{text}\n"
    return [
        p
        for p in pieces
        if tuple(p.split()) not in lines and f"\n{p}\n" not in framed and not _holds(framed, p.split())
    ]


def _holds(framed: str, words: "list[str]") -> bool:
    """Whether some whole lines are these words, with any white space or none between them."""
    if not words:
        return True
    if max(words, key=len) not in framed:
        return False
    at = framed.find(words[0])
    while at >= 0:
        if not framed[framed.rfind("\n", 0, at) : at].strip() and _follow(framed, at, words):
            return True
        at = framed.find(words[0], framed.find("\n", at))
    return False


def _follow(framed: str, at: int, words: "list[str]") -> bool:
    for word in words:
        while framed[at : at + 1].isspace():
            at += 1
        if not framed.startswith(word, at):
            return False
        at += len(word)
    return not framed[at : framed.find("\n", at)].strip()


def _found(text: str, piece: str) -> bool:
    if bare(piece) in text:
        return True
    import re

    try:
        return re.search(piece, text, re.MULTILINE) is not None
    except re.error:
        return False
