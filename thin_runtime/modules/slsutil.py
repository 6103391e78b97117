"""Helpers for templates that need nothing but their arguments."""

from thin_runtime.common import merging
from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import PURE, function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.data import HostData

_BANNER_TITLE = "THIS FILE IS MANAGED BY SALT - DO NOT EDIT"
# Files that carry a banner must come out as they do under Salt, or each would change and restart its service.
_BANNER_TEXT = (
    "The contents of this file are managed by Salt. "
    "Any changes to this file may be overwritten automatically and without warning."
)
_WIDEST_BANNER = 10000


@function("slsutil.update", effect=PURE)
def update(
    host: "HostData", dest: "Any", upd: "Any", recursive_update: bool = True, merge_lists: bool = False
) -> "Any":
    """Merge `upd` into `dest` itself, and return it."""
    if not (isinstance(dest, dict) and isinstance(upd, dict)):
        raise HostError(f"only mappings can be merged, not {type(dest).__name__} and {type(upd).__name__}")
    if recursive_update:
        return merging.update(dest, upd, merge_lists)
    dest.update(upd)
    return dest


@function("slsutil.merge", effect=PURE)
def merge(
    host: "HostData",
    obj_a: "Any",
    obj_b: "Any",
    strategy: "str | None" = "smart",
    renderer: str = "yaml",
    merge_lists: bool = False,
) -> "Any":
    """A copy of `obj_a` with `obj_b` merged in, by the strategy `smart`, `recurse`, `overwrite`, `list` or `none`."""
    if strategy in ("smart", "recurse"):
        return update(host, merging.copied(obj_a), obj_b, merge_lists=merge_lists)
    return merging.merge(merging.copied(obj_a), obj_b, strategy or "none", merge_lists)


@function("slsutil.merge_all", effect=PURE)
def merge_all(
    host: "HostData", lst: "Any", strategy: "str | None" = "smart", renderer: str = "yaml", merge_lists: bool = False
) -> "Any":
    """The mappings in `lst` merged into one; later ones win."""
    result: "dict[Any, Any]" = {}
    for mapping in lst:
        result = merging.merge(result, merging.copied(mapping), strategy or "none", merge_lists)
    return result


@function("slsutil.boolstr", effect=PURE)
def boolstr(host: "HostData", value: "Any", true: "Any" = "true", false: "Any" = "false") -> "Any":
    """One of two words, by the truth of `value`."""
    return true if value else false


@function("slsutil.banner", effect=PURE)
def banner(
    host: "HostData",
    width: int = 72,
    commentchar: str = "#",
    borderchar: str = "#",
    blockstart: "str | None" = None,
    blockend: "str | None" = None,
    title: "str | None" = None,
    text: "str | None" = None,
    newline: bool = False,
) -> str:
    """A boxed comment which says that a file is managed. `blockstart` and `blockend` are lines to put around it."""
    from textwrap import wrap

    left, right = commentchar.rstrip(), commentchar.strip()
    inner = width - len(left) - len(right) - 2
    if not 0 < inner < _WIDEST_BANNER:
        raise HostError(f"a banner cannot be {width} characters wide")
    border = commentchar + borderchar[:1] * (inner + 2) + right
    gap = commentchar.ljust(width - len(commentchar)) + commentchar
    titles = [f"{left} {line.center(inner)} {right}" for line in wrap(_BANNER_TITLE if title is None else title, inner)]
    texts = [f"{left} {line.ljust(inner)} {right}" for line in wrap(_BANNER_TEXT if text is None else text, inner)]
    lines = [blockstart, border, gap, *titles, gap, *texts, border, blockend]
    return "\n".join(line for line in lines if line is not None) + ("\n" if newline else "")
