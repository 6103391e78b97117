"""One state of the low state, as the host gets it."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Chunk:
    """`arguments` include `name`. `links` give, for each kind of requisite, positions in the low state.

    `files` maps each salt:// address in the arguments to what the controller knows of it. `key` and `title`
    stand for the state in the host's records, and hold no secret; only states in a trigger have them.
    """

    def __init__(
        self,
        position: int,
        id: str,
        sls: str,
        saltenv: str,
        function: str,
        arguments: "dict[str, Any]",
        links: "dict[str, list[int]]",
        noop: bool,
        has_slots: bool,
        files: "dict[str, Any]",
        key: str,
        title: str,
    ) -> None:
        self.position = position
        self.id = id
        self.sls = sls
        self.saltenv = saltenv
        self.function = function
        self.arguments = arguments
        self.links = links
        self.noop = noop
        self.has_slots = has_slots
        self.files = files
        self.key = key
        self.title = title
