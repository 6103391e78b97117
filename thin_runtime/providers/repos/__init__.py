"""The repositories that a package manager draws on."""

from thin_runtime.common.plans import Change, Done
from thin_runtime.common.text import to_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping

    from thin_runtime.host.access import Reader, Writer


def is_true(value: "Any") -> bool:
    return value.lower() in ("1", "true", "yes", "on") if isinstance(value, str) else bool(value)


def words_of(value: "Any") -> "list[str]":
    """From a list, or from text with commas or spaces."""
    text = " ".join(map(str, value)) if isinstance(value, (list, tuple)) else str(value or "")
    return text.replace(",", " ").split()


def put(writer: "Writer", path: str, content: "bytes | None") -> None:
    """Write a file that the manager's unprivileged helpers can read, or with None remove it."""
    if content is None:
        writer.files.remove(path)
        return
    folder = path.rpartition("/")[0]
    if writer.files.kind(folder, follow=True) is None:
        writer.files.make_directory(folder, 0o755, parents=True)
    writer.files.write(path, content, None if writer.files.kind(path) else 0o644)


def edit(host: "Reader", texts: "Mapping[str, str | None]", action: str, changes: "dict[str, Any]") -> "Change | None":
    """Give each file its text, or with None remove it. None if all are so already."""
    differing = {path: text for path, text in texts.items() if host.files.text(path) != text}

    def apply(writer: "Writer") -> Done:
        for path, text in differing.items():
            put(writer, path, None if text is None else to_bytes(text))
        return Done(f"changed {', '.join(differing)}", changes)

    return Change(action, changes, apply, {("repository", ""): True}) if differing else None
