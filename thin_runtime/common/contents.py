"""How `contents`, `contents_pillar` and `contents_grains` become a file's bytes, on either end."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.lookups import traverse
from thin_runtime.common.text import to_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping

    from thin_runtime.common.data import HostData

CONTENT_ARGUMENTS = ("contents", "contents_pillar", "contents_grains")
PIECE = 1 << 20  # content moves in pieces of this size at most
LARGEST_GROUP = 8 * PIECE  # of small files that are sent together
_ABSENT = object()


def contents_of(host: "HostData", arguments: "Mapping[str, Any]") -> "str | bytes | None":
    """The lines that a state's arguments give, before any template; None if the key that they name has no value.

    Bytes that are not text stay as they are.
    """
    value = arguments.get("contents")
    if arguments.get("contents_pillar") is not None:
        value = _looked_up(host.pillar, "pillar", arguments)
    elif arguments.get("contents_grains") is not None:
        value = _looked_up(host.grains, "grains", arguments)
    if not value and not arguments.get("allow_empty", True):
        raise HostError("the file would be empty, and `allow_empty` is false")
    if value is None:
        return None
    if isinstance(value, bytes):
        binary = value
        try:
            value = binary.decode(arguments.get("encoding") or "utf-8")
        except UnicodeDecodeError:
            if arguments.get("template"):
                raise HostError("the contents are binary, so they cannot be a template") from None
            return binary
    if value == []:
        raise HostError("the contents are neither text nor a list of lines")
    text = "".join(line + "\n" for part in as_list(value) for line in str(part).splitlines())
    return text if arguments.get("contents_newline", True) else text.rstrip("\n")


def _looked_up(data: "Mapping[str, Any]", origin: str, arguments: "Mapping[str, Any]") -> "Any":
    keys = arguments[f"contents_{origin}"]
    values = [traverse(data, key, _ABSENT, arguments.get("contents_delimiter", ":")) for key in as_list(keys)]
    for key, value in zip(as_list(keys), values):
        if value is _ABSENT:
            raise HostError(f"there is no key `{key}` in the {origin}")
    return "\n".join(map(str, values)) if isinstance(keys, list) else values[0]


def encoded(text: "str | bytes", arguments: "Mapping[str, Any]") -> bytes:
    encoding = arguments.get("encoding")
    if isinstance(text, bytes):
        return text
    try:
        return text.encode(encoding, arguments.get("encoding_errors", "strict")) if encoding else to_bytes(text)
    except (LookupError, UnicodeError) as error:
        raise HostError(f"the contents cannot be written in {encoding}: {error}") from None
