"""States for files."""

import os

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import Missing
from thin_runtime.common.lookups import traverse
from thin_runtime.common.plans import Change, Done, Unchanged
from thin_runtime.common.registry import state
from thin_runtime.common.text import to_bytes
from thin_runtime.host.sources import Content, digest_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader, Writer


@state("file.managed")
def managed(
    host: "Reader",
    name: str,
    source: "str | list[str] | None" = None,
    contents: "Any" = None,
    contents_pillar: "str | None" = None,
    mode: "str | int | None" = None,
    user: "str | None" = None,
    makedirs: bool = False,
    replace: bool = True,
    **variables: "Any",
) -> "Plan":
    """Make sure that the file `name` has this content."""
    import pwd

    contents = traverse(host.pillar, contents_pillar) if contents_pillar else contents
    text = "".join(str(line).rstrip("\n") + "\n" for line in as_list(contents))
    content = host.sources.open(source) if source else Content.of(to_bytes(text))
    exists = host.files.kind(name, follow=True) == "file"
    keep = not replace or (source is None and contents is None)
    if exists and (keep or digest_of(host.files.read(name)) == content.digest):
        return Unchanged(f"{name} is as wanted")
    if not makedirs and host.files.kind(os.path.dirname(name), follow=True) != "directory":
        raise Missing(f"the folder {os.path.dirname(name)} does not exist")
    changes = {"diff": "content changed" if exists else "New file"}

    def write(writer: "Writer") -> Done:
        if writer.files.kind(os.path.dirname(name)) is None:
            writer.files.make_directory(os.path.dirname(name), parents=True)
        uid = pwd.getpwnam(user).pw_uid if user else None
        writer.files.write(name, content.pieces(), None if mode is None else int(str(mode), 8), uid)
        return Done(f"wrote {name}", changes)

    return Change(f"write {name}", changes, write)


@state("file.absent")
def absent(host: "Reader", name: str) -> "Plan":
    """Make sure that nothing exists at the path `name`."""
    if host.files.kind(name) is None:
        return Unchanged(f"{name} is absent")

    def remove(writer: "Writer") -> Done:
        writer.files.remove(name)
        return Done(f"removed {name}", changes={"removed": name})

    return Change(f"remove {name}", predicted={"removed": name}, apply=remove)
