"""/etc/fstab. Entries are mappings with Salt's keys, and lines that a change does not concern keep their text."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Change
from thin_runtime.providers.rewrite import rewrite
from thin_runtime.providers.settings.steps import lines_of, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Reader
    from thin_runtime.providers.accounts.lookup import Record

KEYS = ("device", "name", "fstype", "opts", "dump", "pass_num")
_ESCAPES = (("\\", "\\134"), (" ", "\\040"), ("\t", "\\011"), ("\n", "\\012"))
# One device of these types may well be mounted in several places.
_SHARED_DEVICES = ("none", "bind", "btrfs", "ceph", "cifs", "glusterfs", "nfs", "nfs4", "overlay")
VIRTUAL = (
    "tmpfs",
    "ramfs",
    "proc",
    "sysfs",
    "devtmpfs",
    "devpts",
    "cgroup",
    "cgroup2",
    "debugfs",
    "securityfs",
    "fusectl",
    "hugetlbfs",
    "mqueue",
)


def unescaped(field: str) -> str:
    for character, code in reversed(_ESCAPES) if "\\" in field else ():
        field = field.replace(code, character)
    return field


def _escaped(field: str) -> str:
    for character, code in _ESCAPES:
        field = field.replace(character, code)
    return field


def options_of(opts: "str | list[str] | None") -> "list[str]":
    return [option for option in ",".join(map(str, as_list(opts))).split(",") if option] or ["defaults"]


def entry_of(
    device: str, name: str, fstype: str, opts: "str | list[str] | None", dump: object, pass_num: object
) -> "Record":
    if not (device and name and fstype):
        raise HostError("a mount needs a device, a folder and a type")
    values = (device, name.rstrip("/") or "/", fstype, ",".join(options_of(opts)), dump, pass_num)
    return {key: unescaped(str(value).replace("\\ ", " ")) for key, value in zip(KEYS, values)}


def _parsed(line: str) -> "Record | None":
    fields = line.split()
    if len(fields) < 3 or fields[0].startswith("#"):
        return None
    device, name, fstype, opts, dump, pass_num = (fields + ["defaults", "0", "0"][len(fields) - 3 :])[:6]
    return entry_of(device, name, fstype, opts, dump, pass_num)


def _ways_to_match(entry: "Record", match_on: "str | list[str]") -> "list[list[str]]":
    if match_on != "auto":
        if not set(as_list(match_on)) <= set(KEYS):
            raise HostError(f"`match_on` must be `auto`, or some of {', '.join(KEYS)}")
        return [as_list(match_on)]
    if entry["fstype"] == "swap":
        return [["device"]]
    is_shared = entry["fstype"] in _SHARED_DEVICES + VIRTUAL or "bind" in entry["opts"]
    return [["name"]] if is_shared else [["name", "device"], ["name"], ["device"]]


class Fstab:
    def __init__(self, host: "Reader", path: str) -> None:
        self._host = host
        self._path = path
        self._lines = lines_of(host.files.text(path))
        self.entries = {at: entry for at, entry in enumerate(map(_parsed, self._lines)) if entry}

    def place_of(self, entry: "Record", match_on: "str | list[str]") -> "int | None":
        """The line that `entry` would replace."""
        for keys in _ways_to_match(entry, match_on):
            for at, other in self.entries.items():
                if all(other[key] == entry[key] for key in keys):
                    return at
        return None

    def setting(
        self, entry: "Record", match_on: "str | list[str]" = "auto", updated: str = "update"
    ) -> "Change | None":
        at = self.place_of(entry, match_on)
        if at is not None and _comparable(self.entries[at]) == _comparable(entry):
            return None
        line = "{}\t\t{}\t{}\t{}\t{} {}".format(*(_escaped(entry[key]) for key in KEYS))
        lines = [*self._lines, line] if at is None else [*self._lines[:at], line, *self._lines[at + 1 :]]
        return rewrite(self._host, self._path, text_of(lines), {"persist": "new" if at is None else updated})

    def removing(self, name: str, device: "str | None", said: str) -> "Change | None":
        folder = name.rstrip("/") or "/"
        gone = [
            at for at, entry in self.entries.items() if entry["name"] == folder and device in (None, entry["device"])
        ]
        text = text_of(line for at, line in enumerate(self._lines) if at not in gone)
        return rewrite(self._host, self._path, text, {"persist": said}) if gone else None


def _comparable(entry: "Record") -> "Record":
    return {**entry, "opts": sorted(entry["opts"].split(","))}
