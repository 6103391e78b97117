"""Keeping the part of a file that lies between two markers."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import state
from thin_runtime.host.sources import Accumulators
from thin_runtime.states.edit.document import Document, bare, compiled, line_end_in, lines_of, terminated, texts_from

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader


@state("file.blockreplace")
def blockreplace(
    host: "Reader",
    name: str,
    marker_start: str = "#-- start managed zone --",
    marker_end: str = "#-- end managed zone --",
    source: "str | list[str] | None" = None,
    source_hash: "str | None" = None,
    template: "str | None" = "jinja",
    sources: "list[str] | None" = None,
    source_hashes: "list[str] | None" = None,
    defaults: "dict[str, Any] | None" = None,
    context: "dict[str, Any] | None" = None,
    content: str = "",
    append_if_not_found: bool = False,
    prepend_if_not_found: bool = False,
    backup: "str | bool" = ".bak",
    show_changes: bool = True,
    append_newline: "bool | None" = None,
    insert_before_match: "str | None" = None,
    insert_after_match: "str | None" = None,
) -> "Plan":
    """Put `content` between the lines that hold `marker_start` and `marker_end`.

    What `file.accumulated` gathered for this file follows it, and then the text of `source` or `sources`. A file
    without the markers fails, unless `append_if_not_found`, `prepend_if_not_found`, `insert_before_match` or
    `insert_after_match` says where the block goes. The content gets a line end if it lacks one; `append_newline`
    makes that always or never. If `name` is a symbolic link, an edited copy takes the link's place, as in Salt.
    """
    if sum(map(bool, (append_if_not_found, prepend_if_not_found, insert_before_match, insert_after_match))) > 1:
        raise HostError("give only one of the arguments that say where a new block goes")
    start, end = str(marker_start), str(marker_end)
    document = Document(host, name).required()
    parts = [str(content)] * (content not in ("", None)) + _accumulated(host, document.path)
    body = "\n".join(parts) + "".join(texts_from(host, source, source_hash, sources, source_hashes))
    if not start or not end or end in body:
        raise HostError("the markers must not be empty, and the content must not hold `marker_end`")
    if append_newline or (append_newline is None and not body.endswith("\n")):
        body += "\n"
    ending = line_end_in(document.text)
    body = body.replace("\r\n", "\n").replace("\n", ending)
    lines = lines_of(document.text)
    text = _refilled(lines, start, end, body, name)
    if text is None:
        at = 0 if prepend_if_not_found else len(lines) if append_if_not_found else None
        if insert_before_match or insert_after_match:
            search = compiled(insert_before_match or insert_after_match).search
            at = next((n + bool(insert_after_match) for n, line in enumerate(lines) if search(bare(line))), None)
        if at is None:
            raise document.absence(f"{name} has no line with `{start}`, and no place for a new block")
        text = (
            terminated("".join(lines[:at]), ending) + start + ending + body + bare(end) + ending + "".join(lines[at:])
        )
    return document.plan(text, show_changes, backup, follow=False)


def _accumulated(host: "Reader", path: str) -> "list[str]":
    """The texts of the accumulators that this state waits for; of all for the file, if it waits for none."""
    gathered = host.kept(Accumulators).get(path, {})
    links = host.chunk.links if host.chunk else {}
    awaited = [host.context.chunks[at] for kind in ("require", "watch") for at in links.get(kind, ())]
    own = {chunk.arguments["name"] for chunk in awaited if chunk.function == "file.accumulated"} & set(gathered)
    return [str(text) for name, texts in gathered.items() if name in own or not own for text in texts]


def _refilled(lines: "list[str]", start: str, end: str, body: str, name: str) -> "str | None":
    """The text with `body` in each block; None if there is no block."""
    kept, inside, found = [], False, False
    for line in lines:
        if not inside:
            kept.append(line)
            inside = start in line
        elif end in line:
            kept.append(body + line[line.index(end) :])
            inside, found = False, True
    if inside:
        raise HostError(f"the block in {name} has no line with `{end}`")
    return "".join(kept) if found else None
