"""What a report may show of a change to a file's content."""

import stat

from thin_runtime.common.text import to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    from typing import Iterator, Sequence

    from thin_runtime.host.access import Reader
    from thin_runtime.host.sources import Content

    Block = tuple[int, int, int, int]  # the old lines from and to, and the new lines that take their place

LARGEST = 1 << 20
HIDDEN = "<content changed; not shown, as it may be secret>"
_TOO_LARGE = "<content changed; too large to show>"
_CONTEXT = 3
_MOST_STEPS = 500_000


def reason_to_hide(host: "Reader", path: str, mode: "int | None", secret: bool = False) -> "str | None":
    """The words that stand in for a diff. `mode` is the one that the file will have, if that changes."""
    if host.opts.get("show_secrets"):
        return None
    arguments = host.chunk.arguments if host.chunk else {}
    if not all(arguments.get(key, True) for key in ("show_changes", "show_diff")):
        return "<show_changes=False>"
    status = host.files.status(path, follow=True)
    closed = any(bits is not None and not bits & stat.S_IROTH for bits in (mode, status and status.st_mode))
    return HIDDEN if secret or closed or state_holds_secret(host) or host.files.will_hold_secret(path) else None


def state_holds_secret(host: "Reader") -> bool:
    chunk = host.chunk
    return chunk is not None and any(
        (chunk.files.get("secret"), chunk.arguments.get("contents_pillar"), chunk.arguments.get("dataset_pillar"))
    )


def diff_to(host: "Reader", path: str, status: "os.stat_result | None", content: "Content", mode: "int | None") -> str:
    """The content is fetched only if it can be shown. Without `status`, against an empty file."""
    hidden = reason_to_hide(host, path, mode, content.secret)
    if hidden:
        return hidden
    new = content.read_if_small(LARGEST) if status is None or status.st_size <= LARGEST else None
    if new is None:
        return _TOO_LARGE
    old = host.files.read(path) if status else b""
    return reason_to_hide(host, path, mode, content.secret) or unified(to_text(old), to_text(new))


def unified(old: str, new: str) -> str:
    kinds = ["binary" if "\0" in text[:8192] else "text" for text in (old, new)]
    if "binary" in kinds:
        return "Replace binary file" if kinds[0] == kinds[1] else "Replace {} file with {} file".format(*kinds)
    before, after = _lines(old), _lines(new)
    text = "".join(line for hunk in _hunks(_blocks(before, after)) for line in _hunk_lines(hunk, before, after))
    return _TOO_LARGE if len(text) > LARGEST else text and "--- \n+++ \n" + text


def _lines(text: str) -> "list[str]":
    lines = text.split("\n")
    last = lines.pop()
    return [line + "\n" for line in lines] + [last + "\n\\ No newline at end of file\n"] * bool(last)


def _blocks(old: "Sequence[str]", new: "Sequence[str]") -> "list[Block]":
    """Myers' search for the fewest edits, with a limit: past it, all between the common ends counts as replaced.

    difflib has no limit, and takes minutes over some files of a few thousand lines.
    """
    end, shorter = 0, min(len(old), len(new))
    while end < shorter and old[-1 - end] == new[-1 - end]:
        end += 1
    width, height = len(old) - end, len(new) - end
    rounds: "list[dict[int, int]]" = [{1: 0}]  # for each number of edits and diagonal, the furthest old line
    steps = 0
    while steps < _MOST_STEPS + shorter:
        last, reached, edits = rounds[-1], {}, len(rounds) - 1
        for diagonal in range(-edits, edits + 1, 2):
            x = start = max(last.get(diagonal + 1, -1), last.get(diagonal - 1, -2) + 1)
            while x < width and x - diagonal < height and old[x] == new[x - diagonal]:
                x += 1
            reached[diagonal] = x
            steps += 1 + x - start
            if x >= width and x - diagonal >= height:
                return _traced_back(rounds, diagonal)
        rounds.append(reached)
    return [(rounds[1][0], width, rounds[1][0], height)]


def _traced_back(rounds: "list[dict[int, int]]", diagonal: int) -> "list[Block]":
    blocks: "list[Block]" = []
    for last in reversed(rounds[1:]):
        added = last.get(diagonal + 1, -1) > last.get(diagonal - 1, -2)
        diagonal += 1 if added else -1
        x, y = last[diagonal], last[diagonal] - diagonal
        x_end, y_end = x + (not added), y + added
        if blocks and blocks[-1][::2] == (x_end, y_end):
            x_end, y_end = blocks.pop()[1::2]
        blocks.append((x, x_end, y, y_end))
    return blocks[::-1]


def _hunks(blocks: "list[Block]") -> "list[list[Block]]":
    hunks: "list[list[Block]]" = []
    for block in blocks:
        if not hunks or block[0] - hunks[-1][-1][1] > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append(block)
    return hunks


def _hunk_lines(hunk: "list[Block]", old: "list[str]", new: "list[str]") -> "Iterator[str]":
    lead, trail = min(_CONTEXT, hunk[0][0]), min(_CONTEXT, len(old) - hunk[-1][1])
    at = hunk[0][0] - lead
    yield f"@@ -{_span(at, hunk[-1][1] + trail)} +{_span(hunk[0][2] - lead, hunk[-1][3] + trail)} @@\n"
    for x, x_end, y, y_end in hunk:
        for sign, lines in ((" ", old[at:x]), ("-", old[x:x_end]), ("+", new[y:y_end])):
            yield from (sign + line for line in lines)
        at = x_end
    yield from (" " + line for line in old[at : at + trail])


def _span(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"
