"""The step that every state which edits a text file ends in."""

from thin_runtime.common.plans import Change, Done
from thin_runtime.common.text import to_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Reader, Writer


def diff_of(host: "Reader", path: str, old: "str | None", new: str, mode: "int | None" = None) -> str:
    """What a report may show of a change to a file. `mode` is the one that the file will have, if that changes."""
    from thin_runtime.providers.diffs import reason_to_hide, unified

    return "New file" if old is None else reason_to_hide(host, path, mode) or unified(old, new)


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
    from thin_runtime.providers.diffs import state_holds_secret
    from thin_runtime.providers.owners import new_mode

    host.files.vet(path)
    shown = changes or {"diff": diff_of(host, path, old, text)}
    data, status = to_bytes(text), host.files.status(path, follow=True)
    bits = status.st_mode & 0o7777 if status else new_mode(host, 0o666) if mode is None else mode
    secret = state_holds_secret(host) or host.files.will_hold_secret(path)
    owner = (None, None) if status else (uid, gid)

    def apply(writer: "Writer") -> Done:
        writer.files.write(path, data, None if status else bits, *owner)
        return Done(f"wrote {path}", shown)

    effects = host.files.forecast.file(path, lambda: [data], len(data), bits, *owner, secret=secret)
    return Change(f"write {path}", shown, apply, effects)
