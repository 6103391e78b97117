"""Made-up answers to what templates ask a host."""

import inspect
from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import cache
from typing import Any

from orchestrator.fileserver.site import Site
from orchestrator.inventory.target import Target
from orchestrator.render.own_modules import own_functions
from orchestrator.run.offline import OfflineHost, returned_kind
from orchestrator.runtime import find
from thin_runtime.common.errors import HostError

_signature = cache(inspect.signature)


class _Text(str):
    """It also stands for a mapping, since what an answer holds is not known."""

    def __getitem__(self, key: Any) -> str:
        return self if isinstance(key, str) else super().__getitem__(key)

    def get(self, key: object, default: object = None) -> str:
        return self


_TEXT = _Text("1.2.3")


class _Mapping(dict[str, Any]):
    """It has every key that is asked for."""

    def __missing__(self, key: str) -> str:
        return _TEXT


_FULL: dict[str, Any] = {"bool": True, "int": 1, "float": 1.0, "list": [_TEXT], "dict": _Mapping(any=_TEXT)}
_FULL_BY_NAME: dict[str, Any] = {
    "cmd.retcode": 0,
    "cmd.run_all": {"pid": 1, "retcode": 0, "stdout": _TEXT, "stderr": ""},
    "network.ip_addrs": ["192.0.2.11"],
}


class AnsweringHost(OfflineHost):
    """Answers as a bare host would, or with `full` as one that has whatever is asked for.

    A mistake that shows with both kinds of answer does not come from them.
    """

    def __init__(self, site: Site, target: Target, grains: Mapping[str, Any], full: bool) -> None:
        super().__init__(site, target, grains)
        self._full = full

    def answer(self, name: str, args: Sequence[Any], kwargs: Mapping[str, Any], position: int | None) -> Any:
        if name not in own_functions(self.site) and (complaint := wrong_call(name, args, kwargs)):
            raise HostError(complaint)
        bare = super().answer(name, args, kwargs, position)
        return deepcopy(_FULL_BY_NAME.get(name, _FULL.get(returned_kind(name), _TEXT))) if self._full else bare


def wrong_call(function: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> str | None:
    """Why a built-in function cannot take these arguments."""
    if entry := find("function", function):
        try:
            _signature(entry.call).bind(None, *args, **kwargs)
        except TypeError as error:
            return f"wrong arguments for {function}: {error}"
    return None
