"""Filters about files, users and the network. The host answers them: the controller's own are out of reach."""

from collections.abc import Callable
from typing import Any

from jinja2 import pass_environment

from thin_runtime.common.errors import HostError

_FUNCTIONS = {
    "dns_check": "filters.dns_check",
    "file_hashsum": "file.get_hash",
    "get_uid": "filters.get_uid",
    "http_query": "http.query",
    "is_bin_file": "filters.is_bin_file",
    "is_empty": "filters.is_empty",
    "is_text_file": "filters.is_text_file",
    "list_files": "filters.list_files",
    "which": "cmd.which",
}


def _answered_by(function: str) -> Callable[..., Any]:
    return pass_environment(lambda rendering, *args, **kwargs: rendering.scope.call(function, args, kwargs))


@pass_environment
def ifelse(rendering: Any, *args: Any, tgt_type: str = "compound", **options: Any) -> Any:
    """`ifelse(target, value, ..., default)`. A target is true, false, or an expression that this host may match."""
    if len(args) % 2 == 0:
        raise HostError("`ifelse` takes pairs of a condition and a value, and then a default")
    table: dict[str, Any] = {}
    default = args[-1]
    for condition, value in zip(args[:-1:2], args[1::2], strict=True):
        if condition is True:
            default = value
            break
        if condition is not False:
            table.setdefault(condition, value)
    return rendering.scope.call("match.filter_by", [{**table, "default": default}], {"tgt_type": tgt_type, **options})


FILTERS = {name: _answered_by(function) for name, function in _FUNCTIONS.items()}
