"""All that a pure function may see, on the controller or on the host."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class HostData:
    @property
    def grains(self) -> "dict[str, Any]":
        raise NotImplementedError

    @property
    def pillar(self) -> "dict[str, Any]":
        raise NotImplementedError

    @property
    def opts(self) -> "dict[str, Any]":
        raise NotImplementedError
