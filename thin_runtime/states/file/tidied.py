"""The state that clears old or large files out of a folder."""

import os
import stat

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.patterns import regex_of
from thin_runtime.common.plans import combine
from thin_runtime.common.registry import state
from thin_runtime.providers.folders import remove_each
from thin_runtime.providers.paths import absolute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader


@state("file.tidied")
def tidied(
    host: "Reader",
    name: str,
    age: int = 0,
    size: "int | str" = 0,
    matches: "list[str] | None" = None,
    exclude: "list[str] | None" = None,
    full_path_match: bool = False,
    rmdirs: bool = False,
    rmlinks: bool = True,
    followlinks: bool = False,
    time_comparison: str = "atime",
    age_size_logical_operator: str = "OR",
    age_size_only: "str | None" = None,
) -> "Plan":
    """Remove the files below the folder `name` that are `age` days old or `size` large (bytes, or as `10M`).

    A limit that is not given plays no part. Only names that one of the regular expressions in `matches` matches, and
    none in `exclude`, are removed; `full_path_match` tries them on the whole path. With `rmdirs`, a folder that
    matches goes too, if nothing is left in it.
    """
    folder = absolute(name)
    if host.files.kind(folder, follow=True) != "directory":
        raise host.files.absence(folder, f"{folder} is not a folder")
    is_due = _limits(age, _bytes_of(size), time_comparison, age_size_logical_operator, age_size_only)
    wanted, unwanted = ([regex_of(each) for each in as_list(given)] for given in (matches, exclude))
    doomed, occupied = [], set()
    for path, status in reversed(list(host.files.walk(folder, follow=followlinks))):
        text = path if full_path_match else os.path.basename(path)
        named = (matches is None or any(each.match(text) for each in wanted)) and not any(
            each.match(text) for each in unwanted
        )
        allowed = rmdirs if stat.S_ISDIR(status.st_mode) else rmlinks or not stat.S_ISLNK(status.st_mode)
        if named and allowed and path not in occupied and is_due(status):
            doomed.append(path)
        else:
            occupied.add(os.path.dirname(path))
    return combine([remove_each(host, folder, doomed)], f"there is nothing to remove from {folder}")


def _choice(argument: str, value: "Any", *choices: str) -> str:
    if str(value).lower() not in choices:
        raise HostError(f"`{argument}` is one of {', '.join(choices)}, not `{value}`")
    return str(value).lower()


def _limits(age: int, size: int, clock: str, operator: str, only: "str | None") -> "Callable[[os.stat_result], bool]":
    from datetime import date

    if not isinstance(age, (int, float)):
        raise HostError("`age` is a number of days")
    field, today = "st_" + _choice("time_comparison", clock, "atime", "ctime", "mtime"), date.today()
    join = all if _choice("age_size_logical_operator", operator, "and", "or") == "and" else any
    only = only and _choice("age_size_only", only, "age", "size")
    tests: "list[Callable[[os.stat_result], bool]]" = []
    if age and only != "size":
        tests.append(lambda status: (today - date.fromtimestamp(getattr(status, field))).days >= age)
    if size and only != "age":
        tests.append(lambda status: stat.S_ISREG(status.st_mode) and status.st_size >= size)
    return lambda status: not tests or join(test(status) for test in tests)


def _bytes_of(size: "int | str") -> int:
    """10K and 10KiB count in 1024s, and 10KB in 1000s."""
    match = regex_of(r"(?i)\s*(\d+(?:\.\d+)?)\s*(?:([kmgtpe])(i?))?(b?)\s*$").match(str(size))
    if match is None:
        raise HostError(f"`{size}` is not a size such as 4096, 10K or 2GB")
    number, unit, binary, suffix = match.groups()
    return int(
        float(number) * (1000 if suffix and not binary else 1024) ** (" kmgtpe".index(unit.lower()) if unit else 0)
    )
