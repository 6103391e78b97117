"""`file.find`."""

import os
import stat
import time
from fnmatch import fnmatchcase
from glob import glob

from thin_runtime.common.digests import digest_of
from thin_runtime.common.errors import HostError
from thin_runtime.common.patterns import regex_of
from thin_runtime.common.registry import READS, function
from thin_runtime.common.text import to_bytes, to_text
from thin_runtime.providers import owners

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterator

    from thin_runtime.host.access import Reader

    Test = Callable[[str, os.stat_result], object]

_SECONDS = {"w": 604800, "d": 86400, "": 86400, "h": 3600, "m": 60, "s": 1}


def _words(value: object) -> "list[str]":
    return (" ".join(map(str, value)) if isinstance(value, list) else str(value)).replace(",", " ").split()


def _letter(status: os.stat_result) -> str:
    return stat.filemode(status.st_mode)[0].replace("-", "f")


def _size_test(given: str) -> "Test":
    match = regex_of(r"(?i)([+-]?)(\d+(?:\.\d+)?)([bkmgt]?)$").match(given)
    if match is None:
        raise HostError(f"`{given}` is not a size such as +10m")
    unit = 1024 ** "bkmgt".index(match.group(3).lower() or "b")
    size = float(match.group(2)) * unit
    least, most = {"+": (size, float("inf")), "-": (0, size), "": (size, size + unit - 1)}[match.group(1)]
    return lambda path, status: least <= status.st_size <= most


def _age_test(given: str) -> "Test":
    if not regex_of(r"[+-]?(\s*\d+(\.\d+)?[wdhms]?)+$").match(given):
        raise HostError(f"`{given}` is not an age such as +1w3d")
    parts = regex_of(r"([\d.]+)([wdhms]?)").findall(given)
    moment = time.time() - sum(float(count) * _SECONDS[unit] for count, unit in parts)
    return lambda path, status: status.st_mtime >= moment if given[0] == "-" else status.st_mtime <= moment


def _test(host: "Reader", criterion: str, value: object) -> "Test":
    text = str(value)
    if criterion in ("name", "iname"):
        fold = str.lower if criterion == "iname" else str
        return lambda path, status: fnmatchcase(fold(os.path.basename(path)), fold(text))
    if criterion in ("regex", "iregex"):
        pattern = regex_of("(?i)" * (criterion == "iregex") + text)
        return lambda path, status: pattern.match(os.path.basename(path))
    if criterion in ("owner", "group"):
        ids = {(owners.uid_of if criterion == "owner" else owners.gid_of)(host, word) for word in _words(value)}
        return lambda path, status: (status.st_uid if criterion == "owner" else status.st_gid) in ids
    if criterion == "grep":
        pattern = regex_of(text)
        return lambda path, status: stat.S_ISREG(status.st_mode) and _has_line(path, pattern.search)
    if criterion == "type":
        return lambda path, status: _letter(status) in text
    if criterion in ("size", "mtime"):
        return (_size_test if criterion == "size" else _age_test)(text)
    raise HostError(f"file.find does not take `{criterion}`")


def _has_line(path: str, search: "Callable[[str], object]") -> bool:
    with open(to_bytes(path), "rb") as file:
        return any(search(to_text(line)) for line in file)


def _field(host: "Reader", field: str, path: str, status: os.stat_result) -> "Any":
    fields: "dict[str, Callable[[], Any]]" = {
        "path": lambda: path,
        "name": lambda: os.path.basename(path),
        "size": lambda: status.st_size,
        "type": lambda: _letter(status),
        "mode": lambda: int(f"{status.st_mode & 0o777:o}"),
        "mtime": lambda: int(status.st_mtime),
        "user": lambda: owners.user_name(status.st_uid),
        "group": lambda: owners.group_name(status.st_gid),
        "md5": lambda: digest_of(host.files.pieces(path), "md5") if stat.S_ISREG(status.st_mode) else "",
    }
    if field not in fields:
        raise HostError(f"`print` takes {', '.join(fields)}, not `{field}`")
    return fields[field]()


def _below(host: "Reader", top: str, least: int, most: "int | None") -> "Iterator[tuple[str, os.stat_result]]":
    status = host.files.status(top, follow=True)
    if status is not None and not least:
        yield top, status
    for path, status in host.files.walk(top, most):
        if path[len(top.rstrip("/")) :].count("/") >= least:
            yield path, host.files.status(path, follow=True) or status


@function("file.find", effect=READS)
def find(host: "Reader", path: str, mindepth: int = 0, maxdepth: "int | None" = None, **criteria: "Any") -> "list[Any]":
    """The paths at and below `path`, which may be a glob, that meet all criteria.

    Those are `name`, `iname`, `regex`, `iregex`, `type`, `owner`, `group`, `size` (as `+10m`), `mtime` (as `-1w3d`)
    and `grep`. `print` lists fields to give instead. To remove files, use the state `file.tidied`.
    """
    fields = _words(criteria.pop("print", "path"))
    tests = [_test(host, *item) for item in sorted(criteria.items(), key=lambda item: item[0] == "grep")]
    rows = [
        [_field(host, field, found, status) for field in fields]
        for top in sorted(map(to_text, glob(to_bytes(os.path.expanduser(path)))))
        for found, status in sorted(_below(host, top, int(mindepth), None if maxdepth is None else int(maxdepth)))
        if all(test(found, status) for test in tests)
    ]
    return [row[0] if len(row) == 1 else row for row in rows]
