"""POSIX access control lists, in the extended attributes where Linux keeps them. No program is needed."""

import errno
import os
import stat
import struct

from thin_runtime.common.errors import HostError
from thin_runtime.common.text import to_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Dict, Tuple

    from thin_runtime.host.access import Writer

    Key = Tuple[int, int]  # a tag, and the ID of a named user or group
    Entries = Dict[Key, int]

_NO_ID = 0xFFFFFFFF
NAMED = {"user": 0x02, "group": 0x08}
UNNAMED = {"user": (0x01, _NO_ID), "group": (0x04, _NO_ID), "mask": (0x10, _NO_ID), "other": (0x20, _NO_ID)}
_SHIFTS = {UNNAMED["user"]: 6, UNNAMED["group"]: 3, UNNAMED["other"]: 0}
_VERSION = struct.pack("<I", 2)
_ENTRY = struct.Struct("<HHI")


def _attribute(default: bool) -> str:
    return f"system.posix_acl_{'default' if default else 'access'}"


def read(path: str, status: os.stat_result, default: bool) -> "Entries":
    """Without a list of its own, a file has the three entries of its mode, and a folder no default ones."""
    try:
        data = os.getxattr(to_bytes(path), _attribute(default))
    except OSError as error:
        if error.errno not in (errno.ENODATA, errno.EOPNOTSUPP, errno.ENOENT):  # a dry run may foresee the file
            raise
        return {} if default else {key: status.st_mode >> shift & 7 for key, shift in _SHIFTS.items()}
    return {(tag, id_): bits for tag, bits, id_ in _ENTRY.iter_unpack(data[len(_VERSION) :])}


def write(writer: "Writer", path: str, entries: "Entries", default: bool) -> None:
    data = b"".join(_ENTRY.pack(tag, bits, id_) for (tag, id_), bits in sorted(entries.items()))
    try:
        writer.files.set_attribute(path, _attribute(default), _VERSION + data)
    except OSError as error:
        reason = "its file system has no access control lists" if error.errno == errno.EOPNOTSUPP else error.strerror
        raise HostError(f"{path}: {reason}") from None


def basic(entries: "Entries") -> "Entries":
    """The owner's, the group's and that of all others."""
    return {key: entries[key] for key in _SHIFTS if key in entries}


def with_mask(entries: "Entries") -> "Entries":
    """As setfacl does, widen or narrow the mask to what the entries under it give."""
    if entries == basic(entries):
        return entries
    mask = 0
    for key, bits in entries.items():
        mask |= bits if key == UNNAMED["group"] or key[0] in NAMED.values() else 0
    return {**entries, UNNAMED["mask"]: mask}


def bits_of(perms: "str | int", status: os.stat_result) -> int:
    """`X` is `x` for a folder, and for a file that someone may execute."""
    text = str(perms)
    if len(text) == 1 and text in "01234567":
        return int(text)
    if not text or text.strip("rwxX-"):
        raise HostError(f"`perms` must be letters of rwxX-, or one digit, not {text!r}")
    executable = "x" in text or ("X" in text and (stat.S_ISDIR(status.st_mode) or bool(status.st_mode & 0o111)))
    return 4 * ("r" in text) + 2 * ("w" in text) + executable


def letters(bits: int) -> str:
    return "".join(letter if bits & bit else "-" for letter, bit in zip("rwx", (4, 2, 1)))
