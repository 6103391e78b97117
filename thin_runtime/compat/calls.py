"""Calls into a tree's code. Its globals are shared, so on whose behalf it runs is kept for each thread."""

from _thread import _local

from thin_runtime.common.errors import HostError, describe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader

FOLDERS = ("_modules", "_states", "_grains", "_utils")

_thread = _local()


class Unavailable(HostError):
    """A module's `__virtual__` declined this host."""


class Call:
    """A `with` block in which the tree's code runs. What that raises leaves it as a HostError with file and line.

    `test` is what the code finds in `__opts__["test"]`; by default, what its caller found.
    """

    def __init__(self, host: "Reader", test: "bool | None" = None, grains: "dict[str, Any] | None" = None) -> None:
        self.host = host
        self._outer: "Call | None" = current()
        if test is None:
            held_back = host.opts.get("test") or (host.chunk and host.chunk.noop)
            test = self._outer.test if self._outer else bool(held_back)
        self.test: bool = test
        self.read_test = False
        self._grains: "dict[str, Any] | None" = self._outer._grains if grains is None and self._outer else grains

    @property
    def grains(self) -> "dict[str, Any]":
        """While `_grains` runs, those gathered so far."""
        return self.host.grains if self._grains is None else self._grains

    def ask_test(self) -> bool:
        self.read_test = True
        return self.test

    def __enter__(self) -> "Call":
        _thread.call = self
        return self

    def __exit__(self, kind: object, error: "BaseException | None", traceback: "Any") -> None:
        _thread.call = self._outer
        if self._outer:
            self._outer.read_test |= self.read_test
        if isinstance(error, (Exception, SystemExit)) and not isinstance(error, Unavailable):
            raise HostError(_placed(error, traceback)) from None


def current() -> "Call | None":
    return getattr(_thread, "call", None)


def _placed(error: BaseException, traceback: "Any") -> str:
    if isinstance(error, SyntaxError) and str(error.filename).startswith(FOLDERS):
        return f"{error.filename}:{error.lineno}: {error.msg}"
    place = ""
    while traceback is not None:
        file = traceback.tb_frame.f_code.co_filename
        place = f"{file}:{traceback.tb_lineno}: " if file.startswith(FOLDERS) else place
        traceback = traceback.tb_next
    return place + describe(error)
