"""The step that every state which edits a text file ends in."""

from thin_runtime.common.plans import Change, Done
from thin_runtime.common.text import to_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Reader, Writer


def diff_of(host: "Reader", path: str, old: "str | None", new: str, mode: "int | None" = None) -> str:
    """What a report may show of a change to a file. `mode` is the one that the file will have, if that changes."""
    from difflib import unified_diff

    return "New file" if old is None else "".join(unified_diff(old.splitlines(True), new.splitlines(True)))


def rewrite(
    host: "Reader",
    path: str,
    text: str,
    changes: "dict[str, object] | None" = None,
    mode: "int | None" = None,
    uid: "int | None" = None,
    gid: "int | None" = None,
) -> "Change | None":
    """Give `path` this text; None if it has it. `changes` default to a diff. Mode and owner are for a new file."""
    old = host.files.text(path)
    if old == text:
        return None
    shown = changes or {"diff": diff_of(host, path, old, text)}

    def apply(writer: "Writer") -> Done:
        writer.files.write(path, to_bytes(text), *((mode, uid, gid) if old is None else ()))
        return Done(f"wrote {path}", shown)

    return Change(f"write {path}", shown, apply)
