"""What the managers that stand on rpm share."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.text import to_text
from thin_runtime.providers.packages.base import Manager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Sequence

_LEAD = 96
_HEADER_MAGIC = b"\x8e\xad\xe8\x01"
_VERSION, _RELEASE, _EPOCH = 1001, 1002, 1003


def _number(data: bytes, at: int) -> int:
    return int.from_bytes(data[at : at + 4], "big")


def _header_end(data: bytes, start: int) -> int:
    return start + 16 + 16 * _number(data, start + 8) + _number(data, start + 12)


class RpmManager(Manager):
    name_signs = "+._-():"  # capabilities are such as perl(File::Temp)
    file_suffix = ".rpm"

    def listed(self, option: str) -> "list[str]":
        """The items of an option that is a list, or text with commas."""
        return [item.strip() for text in as_list(self.options.get(option)) for item in str(text).split(",")]

    def confirm_names(self, names: "Sequence[str]") -> None:
        for name in self.checked(names):
            if name.endswith(".rpm"):
                raise HostError(f"`{name}` is a file: give it under `sources`")

    def owner_command(self, path: str) -> "list[str]":
        return ["rpm", "-qf", "--qf", "%{NAME}\n", "--", path]

    def files_command(self, name: str) -> "list[str]":
        return ["rpm", "-ql", "--", name]

    def file_version(self, head: bytes) -> str:
        """A package is a lead, a header of signatures padded to 8 bytes, and then the header that describes it."""
        start = (_header_end(head, _LEAD) + 7) // 8 * 8
        if head[start : start + 4] != _HEADER_MAGIC or _header_end(head, start) > len(head):
            return ""
        values = start + 16 + 16 * _number(head, start + 8)
        places = {_number(head, at): values + _number(head, at + 8) for at in range(start + 16, values, 16)}
        version, release = (to_text(head[places[tag] : head.index(0, places[tag])]) for tag in (_VERSION, _RELEASE))
        epoch = _number(head, places[_EPOCH]) if _EPOCH in places else 0
        return f"{epoch}:{version}-{release}" if epoch else f"{version}-{release}"
