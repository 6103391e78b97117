"""States for the host's packages."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping

    from thin_runtime.providers.packages.databases import Database

_NO_OPTIONS = ("host", "name", "version", "pkgs", "sources")


def options_among(arguments: "Mapping[str, Any]") -> "dict[str, Any]":
    """A state's arguments that say how to install, and not what."""
    return {key: value for key, value in arguments.items() if key not in _NO_OPTIONS and value is not None}


class Claims:
    """After a merged transaction failed: by position, the packages that each of its states has yet to report."""

    def __init__(self) -> None:
        self.shares: "dict[int, list[str]]" = {}
        self.before: "Database | None" = None
        self.troubled = False  # one of these states has failed by itself
