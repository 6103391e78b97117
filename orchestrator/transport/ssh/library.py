"""Imports asyncssh, without the processes that it starts to look for optional libraries."""

import ctypes
import ctypes.util
import gc
from importlib import import_module

_SONAMES = {"nettle": ("libnettle.so.8", "libnettle.so.7"), "oqs": ("liboqs.so", "liboqs.dylib")}


def _ask_the_loader(name: str) -> str | None:
    for soname in _SONAMES.get(name, ()):
        try:
            ctypes.CDLL(soname)
        except OSError:
            continue
        return soname
    return None


def import_asyncssh() -> None:
    """`find_library` runs ldconfig, gcc and ld for each name that is missing; the loader knows at once."""
    find_library, collecting = ctypes.util.find_library, gc.isenabled()
    ctypes.util.find_library = _ask_the_loader
    gc.disable()
    try:
        import_module("asyncssh")
    finally:
        ctypes.util.find_library = find_library
        if collecting:
            gc.enable()
