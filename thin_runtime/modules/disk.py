"""How full the file systems are."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import READS, function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader

_DF_SECONDS = 60  # it waits for ever on a network file system whose server is gone


def _df(host: "Reader", flags: str, args: "str | None", columns: "tuple[str, ...]") -> "dict[str, dict[str, str]]":
    import re

    if not set(args or "") <= set("aBhHiklPtTxv"):
        raise HostError(f"`{args}` are not letters of df's options")
    done = host.run(["df", flags, *([f"-{args}"] if args else [])], timeout=_DF_SECONDS)
    if done.timed_out or not done.out:  # it also fails for one mount that it may not look at
        done.check()
    rows = re.findall(r"^(.+?) +(\S+) +(\S+) +(\S+) +(\d+%|-) +(/.*)$", done.out, re.MULTILINE)
    return {row[-1]: dict(zip(("filesystem", *columns), row)) for row in rows}


@function("disk.usage", effect=READS)
def usage(host: "Reader", args: "str | None" = None) -> "dict[str, dict[str, str]]":
    """What `df` says of each mount point. `args` are further letters of its options, such as `h`."""
    return _df(host, "-Pk", args, ("1K-blocks", "used", "available", "capacity"))


@function("disk.inodeusage", effect=READS)
def inodeusage(host: "Reader", args: "str | None" = None) -> "dict[str, dict[str, str]]":
    """What `df -i` says of each mount point."""
    return _df(host, "-Pi", args, ("inodes", "used", "free", "use"))


@function("disk.percent", effect=READS)
def percent(host: "Reader", args: "str | None" = None) -> "Any":
    """How full each file system is, such as `42%`; or just the one mounted at `args`."""
    found = {mount: row["capacity"] for mount, row in usage(host).items()}
    if args and args not in found:
        raise HostError(f"nothing is mounted at {args}")
    return found[args] if args else found


@function("disk.blkid", effect=READS)
def blkid(host: "Reader", device: "str | None" = None, token: "str | None" = None) -> "dict[str, dict[str, str]]":
    """The UUID, TYPE, LABEL and so on of all block devices, of one, or of those that match a `token` (KEY=VALUE)."""
    import shlex

    chosen = ["--", device] if device else ["-t", token] if token else []
    rows = (line.partition(": ") for line in host.run(["blkid", *chosen]).out.splitlines())
    return {name: dict(word.partition("=")[::2] for word in shlex.split(tags)) for name, _, tags in rows}
