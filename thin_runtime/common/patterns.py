"""Salt's `include_pat` and `exclude_pat`: globs, or regular expressions after `E@`."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Pattern


def regex_of(pattern: object) -> "Pattern[str]":
    import re

    try:
        return re.compile(str(pattern))
    except re.error as error:
        raise HostError(f"`{pattern}` is not a regular expression: {error}") from None


def matcher(patterns: "Any") -> "Callable[[str], bool]":
    """Whether a relative path matches any of the patterns."""
    if not patterns:
        return lambda path: False
    from fnmatch import translate

    tests = [
        regex_of(pattern[2:]).search if pattern.startswith("E@") else regex_of(translate(pattern)).match
        for pattern in map(str, as_list(patterns))
    ]
    return lambda path: any(test(path) for test in tests)


def selector(include_pat: "Any", exclude_pat: "Any", maxdepth: "int | None") -> "Callable[[str], bool]":
    """Whether `file.recurse` takes a relative path."""
    if maxdepth is not None and not isinstance(maxdepth, int):
        raise HostError("`maxdepth` must be a whole number")
    included, excluded = matcher(include_pat), matcher(exclude_pat)
    return lambda path: (
        (maxdepth is None or path.count("/") <= maxdepth) and (not include_pat or included(path)) and not excluded(path)
    )
