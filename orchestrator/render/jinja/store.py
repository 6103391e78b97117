"""Compiled templates, kept between runs: compiling is most of what a formula costs the first host.

Only files of the state tree come here, never pillar, decrypted or host text. What is kept is run as code, so the
folder must be the user's alone. If it is not, or cannot be written, templates are simply compiled each time.
"""

import marshal
import os
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import jinja2

MOST_FILES = 5000


@cache
def _version() -> str:
    """The code depends on Python, on Jinja, and on how this package sets Jinja up."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    return f"{sys.version} {jinja2.__version__} {sha256(sources).hexdigest()}"


@cache
def _folder() -> Path | None:
    base = os.environ.get("XDG_CACHE_HOME", "")
    folder = Path(base if os.path.isabs(base) else os.path.expanduser("~/.cache"), "orch", "templates")
    if not folder.is_absolute():  # a user with no home
        return None
    try:
        folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        folder.mkdir(0o700, exist_ok=True)
        return folder if _is_private(folder.stat()) else None
    except OSError:
        return None


def _is_private(status: os.stat_result) -> bool:
    return status.st_uid == os.geteuid() and not status.st_mode & 0o077


@cache
def _prune(folder: Path) -> None:
    """Once in a process, and only if it adds a file."""
    files = list(folder.iterdir())
    if len(files) > MOST_FILES:
        for path in sorted(files, key=os.path.getmtime)[: -MOST_FILES // 2]:
            path.unlink()


def _write(path: Path, data: bytes) -> None:
    draft = path.with_suffix(f".{os.getpid()}")
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(data)
    draft.replace(path)


def stored(key: object, make: Callable[[], Any]) -> Any:
    """What `make` gives, or gave for a key of the same `repr`. It must be something that `marshal` takes."""
    folder = _folder()
    if folder is None:
        return make()
    path = folder / sha256(ascii((_version(), key)).encode()).hexdigest()
    with suppress(OSError, zlib.error), path.open("rb") as file:
        if _is_private(os.fstat(file.fileno())):
            return marshal.loads(zlib.decompress(file.read()))  # zlib's checksum also finds a damaged file
    value = make()
    with suppress(OSError):
        _write(path, zlib.compress(marshal.dumps(value), 1))
        _prune(folder)
    return value
