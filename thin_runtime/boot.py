"""The first code on a host. It gets the runtime, from the host's cache or the controller, and imports it from memory.

It is sent as text for every run and can import nothing of ours, so it stays small.
"""

import gc
import marshal
import os
import sys
import zlib
from _frozen_importlib import ModuleSpec
from _frozen_importlib_external import MAGIC_NUMBER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any


def private_folder(path: str, create: bool) -> bool:
    """Whether `path` is a folder of ours that nobody else can write to."""
    try:
        if create:
            os.makedirs(path, 0o700, exist_ok=True)
        status = os.stat(path)
    except OSError:
        return False
    return status.st_uid == os.lstat(path).st_uid == os.geteuid() and not status.st_mode & 0o022


def find_state_dir(named: "str | None", create: bool) -> "str | None":
    """The first usable folder; the later ones are for hosts whose usual place is read-only."""
    uid = os.geteuid()
    usual = os.path.expanduser("~/.local/state/orch") if uid else "/var/lib/orch"
    spare = [f"/var/tmp/orch-{uid}", f"/dev/shm/orch-{uid}"] if uid else ["/run/orch"]
    for path in [os.path.abspath(os.path.expanduser(named))] if named else [usual, *spare]:
        if private_folder(path, create) and (not create or os.access(path, os.W_OK)):
            return path
    return None


class Cache:
    """One version of the runtime in the state folder. Any trouble with it is only a miss."""

    def __init__(self, state_dir: "str | None", version: str, writable: bool) -> None:
        self.root = f"{state_dir}/runtime"
        self.prefix = f"{version}."
        self.usable = state_dir is not None and private_folder(self.root, writable)
        self.writable = writable and self.usable

    def read(self, name: str) -> "bytes | None":
        if not self.usable:
            return None
        try:
            with open(f"{self.root}/{self.prefix}{name}", "rb", 0) as file:
                checksum, data = file.read(4), file.read()
        except OSError:
            return None
        return data if data and checksum == zlib.crc32(data).to_bytes(4, "big") else None

    def write(self, name: str, data: bytes) -> None:
        """The checksum catches a file that is half written."""
        try:
            if self.writable:
                with open(f"{self.root}/{self.prefix}{name}", "wb") as file:
                    file.writelines([zlib.crc32(data).to_bytes(4, "big"), data])
        except OSError:
            pass

    def drop_other_versions(self) -> None:
        for name in os.listdir(self.root) if self.writable else ():
            try:
                if not name.startswith(self.prefix):
                    os.unlink(f"{self.root}/{name}")
            except OSError:
                pass


class Importer:
    """The archive holds each module's bytecode if it is `compiled`, and otherwise its text."""

    def __init__(self, archive: bytes, compiled: bool, cache: Cache) -> None:
        self.modules: "dict[str, bytes]" = marshal.loads(archive)
        self.compiled = compiled
        self.cache = cache

    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        return ModuleSpec(name, self, is_package=True) if name in self.modules else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: "ModuleType") -> None:
        name = module.__name__
        cached_as = f"{name}.{sys.hexversion:x}"
        cached = zlib.decompress(self.modules[name]) if self.compiled else self.cache.read(cached_as)
        if cached is None:
            code = compile(zlib.decompress(self.modules[name]), name, "exec", optimize=2)
            self.cache.write(cached_as, marshal.dumps(code))
        else:
            code = marshal.loads(cached)
        exec(code, module.__dict__)


def main() -> None:
    gc.set_threshold(50_000)  # most of what a short run makes lives to its end
    setup: "dict[str, Any]" = marshal.loads(marshal.load(sys.stdin.buffer))
    state_dir = find_state_dir(setup["state_dir"], setup["may_write"])
    cache = Cache(state_dir, setup["version"], setup["may_write"])
    compiled = setup["magic"] == MAGIC_NUMBER  # the controller's Python has the same bytecode as ours
    cached_as = f"code.{MAGIC_NUMBER.hex()}" if compiled else "sources"
    archive = cache.read(cached_as)
    os.write(1, b"!" if archive else b"=" if compiled else b"?")
    if archive is None:
        archive = marshal.load(sys.stdin.buffer)
        cache.drop_other_versions()
        cache.write(cached_as, archive)
    sys.meta_path.insert(0, Importer(archive, compiled, cache))

    from thin_runtime.engine.server import serve

    serve(state_dir, setup["request"])


if __name__ == "__main__":
    main()
