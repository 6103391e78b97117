"""What the host is doing, from /proc."""

import os
import time

from thin_runtime.common.lookups import glob_matches
from thin_runtime.common.registry import READS, function
from thin_runtime.common.text import to_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader

_CPU_TIMES = ("user", "nice", "system", "idle", "iowait", "irq", "softirq", "steal")
_TRAFFIC = [
    *(f"rx_{name}" for name in ("bytes", "packets", "errs", "drop", "fifo", "frame", "compressed", "multicast")),
    *(f"tx_{name}" for name in ("bytes", "packets", "errs", "drop", "fifo", "colls", "carrier", "compressed")),
]
_DISK_COUNTS = """reads_issued reads_merged sectors_read ms_spent_reading writes_completed writes_merged
    sectors_written ms_spent_writing io_in_progress ms_spent_in_io weighted_ms_spent_in_io"""


def _rows(host: "Reader", name: str) -> "list[list[str]]":
    """The words of each line of a file in /proc."""
    return [line.replace(":", " ", 1).split() for line in (host.files.text(f"/proc/{name}") or "").splitlines()]


@function("status.time", effect=READS)
def time_(host: "Reader", format: str = "%A, %d. %B %Y %I:%M%p") -> str:
    """The host's local time, as `strftime` writes it."""
    from datetime import datetime

    return datetime.now().strftime(format)


@function("status.uptime", effect=READS)
def uptime(host: "Reader") -> "dict[str, Any]":
    """How long the host has been up, since when, and how many users are logged in."""
    seconds = int(float(_rows(host, "uptime")[0][0]))
    since = int(time.time()) - seconds
    users = {"users": len(host.run(["who"]).out.splitlines())} if host.which("who") else {}
    return {
        "seconds": seconds,
        "since_iso": time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(since)),
        "since_t": since,
        "days": seconds // 86400,
        "time": f"{seconds % 86400 // 3600}:{seconds % 3600 // 60}",
        **users,
    }


@function("status.loadavg", effect=READS)
def loadavg(host: "Reader") -> "dict[str, float]":
    """The load averages over 1, 5 and 15 minutes."""
    return dict(zip(("1-min", "5-min", "15-min"), os.getloadavg()))


@function("status.nproc", effect=READS)
def nproc(host: "Reader") -> int:
    """How many processors may be used."""
    return len(os.sched_getaffinity(0))


@function("status.version", effect=READS)
def version(host: "Reader") -> str:
    """The kernel's version line."""
    return (host.files.text("/proc/version") or "").strip()


@function("status.meminfo", effect=READS)
def meminfo(host: "Reader") -> "dict[str, dict[str, str]]":
    """Each line of /proc/meminfo, as `value` and `unit`."""
    return {name: dict(zip(("value", "unit"), rest)) for name, *rest in _rows(host, "meminfo")}


@function("status.vmstats", effect=READS)
def vmstats(host: "Reader") -> "dict[str, int]":
    """The counters of /proc/vmstat."""
    return {name: int(count) for name, count in _rows(host, "vmstat")}


@function("status.cpuinfo", effect=READS)
def cpuinfo(host: "Reader") -> "dict[str, Any]":
    """What /proc/cpuinfo says of the last processor."""
    rows = (line.partition(":") for line in (host.files.text("/proc/cpuinfo") or "").splitlines() if line)
    return {key.strip(): value.split() if key.strip() == "flags" else value.strip() for key, _, value in rows}


@function("status.cpustats", effect=READS)
def cpustats(host: "Reader") -> "dict[str, Any]":
    """The counters of /proc/stat."""
    stats: "dict[str, Any]" = {}
    for name, *words in _rows(host, "stat"):
        first, *rest = counts = list(map(int, words))
        if name in ("intr", "softirq"):
            stats[name] = {"total": first, "irqs" if name == "intr" else "softirqs": rest}
        else:
            stats[name] = dict(zip(_CPU_TIMES, counts)) if name == "cpu" else first
    return stats


@function("status.netdev", effect=READS)
def netdev(host: "Reader") -> "dict[str, dict[str, Any]]":
    """The traffic counters of each interface."""
    rows = _rows(host, "net/dev")[2:]
    return {name: {"iface": name, **dict(zip(_TRAFFIC, map(int, counts)))} for name, *counts in rows}


@function("status.diskstats", effect=READS)
def diskstats(host: "Reader") -> "dict[str, dict[str, Any]]":
    """The counters of each block device."""
    names = ["major", "minor", *_DISK_COUNTS.split()]
    rows = _rows(host, "diskstats")
    return {row[2]: {"device": row[2], **dict(zip(names, map(int, row[:2] + row[3:])))} for row in rows}


@function("status.diskusage", effect=READS)
def diskusage(host: "Reader", *args: str) -> "dict[str, dict[str, Any]]":
    """The `total` and `available` bytes at these paths, and on mounts of these types (globs); by default on all."""
    kinds = [word for word in args if not word.startswith("/")] if args else ["*"]
    mounts = (line.split() for line in (host.files.text("/proc/mounts") or "").splitlines())
    chosen = [row[1].replace("\\040", " ") for row in mounts if any(glob_matches(row[2], kind) for kind in kinds)]
    return {path: _space(path) for path in [*args, *chosen] if path.startswith("/")}


def _space(path: str) -> "dict[str, Any]":
    try:
        system = os.statvfs(to_bytes(path))
    except OSError:
        return {"available": None, "total": None}
    return {"available": system.f_bavail * system.f_frsize, "total": system.f_blocks * system.f_frsize}


def _processes(host: "Reader") -> "dict[str, tuple[int, str]]":
    """The owner and command line of each process but this one."""
    found = {}
    for number in host.files.names("/proc"):
        try:
            if number.isdecimal() and int(number) != os.getpid():
                command = host.files.text(f"/proc/{number}/cmdline") or host.files.text(f"/proc/{number}/comm") or ""
                found[number] = os.stat(f"/proc/{number}").st_uid, command.replace("\0", " ").strip()
        except OSError:
            pass  # it has just ended
    return found


@function("status.procs", effect=READS)
def procs(host: "Reader") -> "dict[str, dict[str, str]]":
    """The `user` and `cmd` of each process, by its number."""
    import pwd

    users = {account.pw_uid: account.pw_name for account in pwd.getpwall()}
    return {number: {"user": users.get(uid, str(uid)), "cmd": cmd} for number, (uid, cmd) in _processes(host).items()}


@function("status.pid", effect=READS)
def pid(host: "Reader", sig: str) -> str:
    """The numbers, one a line, of the processes whose command line holds the regular expression `sig`."""
    import re

    return "\n".join(number for number, (_, command) in _processes(host).items() if re.search(str(sig), command))
