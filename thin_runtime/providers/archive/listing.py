"""What an archive would put into its target. It is recorded, so that a later run need not read the archive."""

from thin_runtime.common.errors import HostError
from thin_runtime.host.records import read_record, write_record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from thin_runtime.host.access import Reader
    from thin_runtime.providers.archive.reading import Archive, Member
    from thin_runtime.providers.archive.selection import Selection

_KINDS = {"d": "directory", "f": "file", "l": "link"}


def selected(archive: "Archive", selection: "Selection") -> "Iterator[tuple[str, Member]]":
    """Each member that is to be unpacked, with its path in the target (empty for `./`). Devices never are."""
    for member in archive.members():
        flattened = member.kind == "directory" and "flatten" in selection.switches
        if member.kind != "other" and not flattened and selection.wants(member.name):
            path = selection.renamed(member.name)
            if path or (member.kind == "directory" and not selection.strip):
                yield path, member


class Listing:
    """`kinds` has `directory`, `file` or `link` for each path. `dotted` says that all names start with `./`."""

    def __init__(self, kinds: "dict[str, str]", dotted: bool) -> None:
        self.kinds = kinds
        self.dotted = dotted

    @classmethod
    def of(cls, archive: "Archive", selection: "Selection") -> "Listing":
        """Reads all of the archive, and refuses one that would write through a link of its own."""
        kinds, dotted = {}, not selection.strip
        for path, member in selected(archive, selection):
            if not path:
                continue
            kinds[path] = "file" if member.kind == "hardlink" else member.kind
            dotted = dotted and member.name.startswith("./")
            if member.kind == "hardlink" and kinds.get(selection.renamed(member.target)) != "file":
                raise HostError(f"the archive's hard link `{member.name}` does not lead to a file that it unpacks")
        seen = {""}
        for path in kinds:
            folder = path.rpartition("/")[0]
            while folder not in seen:
                if kinds.get(folder, "directory") != "directory":
                    raise HostError(f"the archive's member `{path}` lies inside `{folder}`, which is a {kinds[folder]}")
                seen.add(folder)
                folder = folder.rpartition("/")[0]
        return cls(kinds, dotted)

    def tops(self) -> "dict[str, str]":
        """The kind of each name that is directly in the target."""
        return {path.partition("/")[0]: "directory" if "/" in path else kind for path, kind in self.kinds.items()}

    def has_one_top(self) -> bool:
        kinds = [kind for kind in self.tops().values() if kind != "link"]
        return self.dotted or kinds in ([], ["directory"])


def trimmed(names: "list[str]", trim_output: "bool | int") -> "list[str]":
    return names[: 100 if trim_output is True else int(trim_output) or None]


def recall(host: "Reader", record: str) -> "tuple[str | None, Listing | None]":
    """The identity of the archive that was last seen, and its listing."""
    text = read_record(host.context.state_dir, record)
    if not text:
        return None, None
    identity, dotted, *entries = text.split("\0")
    return identity, Listing({entry[1:]: _KINDS[entry[0]] for entry in entries}, bool(dotted))


def remember(host: "Reader", record: str, identity: str, listing: Listing) -> None:
    context = host.context
    if context.state_dir and context.may_write and not (host.chunk and host.chunk.noop):
        entries = (kind[0] + path for path, kind in listing.kinds.items())
        try:
            write_record(context.state_dir, record, "\0".join([identity, "." * listing.dotted, *entries]))
        except OSError:
            pass  # a full disk: the next run reads the archive again
