"""The .repo files of dnf, yum and zypper. What is not edited keeps its bytes."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.providers.packages import manager_name
from thin_runtime.providers.repos import edit, is_true

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping

    from thin_runtime.common.plans import Change
    from thin_runtime.host.access import Reader

_FOLDERS = {"dnf": "/etc/yum.repos.d", "zypper": "/etc/zypp/repos.d"}
_RENAMED = {
    "dnf": {"humanname": "name"},
    "zypper": {
        "humanname": "name",
        "url": "baseurl",
        "mirrorlist": "baseurl",
        "refresh": "autorefresh",
        "cache": "keeppackages",
    },
}
_ADDRESSES = ("baseurl", "mirrorlist", "metalink")
# Trees that serve several families give apt's arguments to all of them.
_NO_SETTINGS = (
    "file",
    "clean_file",
    "comments",
    "ppa",
    "dist",
    "comps",
    "architectures",
    "signedby",
    "trusted",
    "key_url",
    "key_text",
    "keyid",
    "keyserver",
    "allow_insecure_key",
    "refresh",
    "refresh_db",
    "gpgautoimport",
)


class _Section:
    """Its heading, and then each setting, comment or empty line as (key, text). Only settings have a key."""

    def __init__(self, path: str, heading: str) -> None:
        self.path = path
        self.name = heading.strip()[1:].partition("]")[0]
        self.items = [("", heading)]

    @property
    def settings(self) -> "dict[str, str]":
        return {key: " ".join(text.partition("=")[2].split()) for key, text in self.items if key}

    def read(self, line: str) -> None:
        key, text = self.items[-1]
        if line[0] in " \t" and line.strip() and key:
            self.items[-1] = key, text + line
        else:
            self.items.append((line.partition("=")[0].strip() if "=" in line and line[0] not in "#;" else "", line))

    def set(self, key: str, value: "str | None") -> None:
        keys = [name for name, _ in self.items]
        at = keys.index(key) if key in keys else max(n for n, name in enumerate(keys) if name or not n) + 1
        self.items[at : at + (key in keys)] = [] if value is None else [(key, f"{key}={value}\n")]


def _sections(host: "Reader") -> "list[_Section]":
    """What a file has before its first heading is a section with no name."""
    folder, sections = _FOLDERS[manager_name(host)], []
    for path in (f"{folder}/{name}" for name in host.files.names(folder) if name.endswith(".repo")):
        sections.append(_Section(path, ""))
        for line in (host.files.text(path) or "").splitlines(True):
            line = line if line.endswith("\n") else line + "\n"
            if line.startswith("["):
                sections.append(_Section(path, line))
            else:
                sections[-1].read(line)
    return sections


def _text(sections: "list[_Section]", path: str) -> str:
    return "".join(text for section in sections if section.path == path for _, text in section.items)


def _settings(host: "Reader", given: "Mapping[str, Any]") -> "dict[str, Any]":
    renamed = _RENAMED[manager_name(host)]
    return {renamed.get(key, key): value for key, value in given.items() if key in renamed or key not in _NO_SETTINGS}


def _written(value: "Any") -> str:
    """Always one line, so that no value can add a setting."""
    return str(int(value)) if isinstance(value, bool) else " ".join(" ".join(map(str, as_list(value))).split())


def manage(host: "Reader", name: str, given: "Mapping[str, Any]") -> "list[Change | None]":
    if not name or any(sign in "/[]\n" for sign in name):
        raise HostError(f"`{name}` cannot be the ID of a repository")
    sections, wanted = _sections(host), _settings(host, given)
    section = next((each for each in sections if each.name == name), None)
    is_new = section is None
    if section is None:
        if not any(wanted.get(key) for key in _ADDRESSES):
            raise HostError(f"a new repository needs one of {', '.join(_ADDRESSES)}")
        section = _Section(f"{_FOLDERS[manager_name(host)]}/{name}.repo", f"[{name}]\n")
        section.set("name", name)
        sections.append(section)
    present = {"enabled": "1", **section.settings} if not is_new else section.settings
    if any(wanted.get(key) for key in _ADDRESSES):
        wanted = {**dict.fromkeys(_ADDRESSES, ""), **wanted}
    changes: "dict[str, Any]" = {}
    for key, value in wanted.items():
        old, new = present.get(key), _written(value) or None
        if old != new and not (isinstance(value, bool) and old and is_true(old) == value):
            section.set(key, new)
            changes[key] = {"old": old, "new": new} if "password" not in key else "changed"
    notes = [f"# {_written(line).lstrip('# ')}\n" for line in as_list(given.get("comments"))]
    for note in (note for note in notes if ("", note) not in section.items):
        section.items.append(("", note))
        changes["comments"] = {"old": None, "new": given["comments"]}
    texts = {section.path: _text(sections, section.path)} if changes else {}
    return [edit(host, texts, f"configure {name} in {section.path}", {"repo": name} if is_new else changes)]


def remove(host: "Reader", name: str, given: "Mapping[str, Any]") -> "list[Change | None]":
    sections = _sections(host)
    kept = [section for section in sections if section.name != name]
    in_use = {section.path for section in kept if section.name}
    paths = {section.path for section in sections if section.name == name}
    texts = {path: _text(kept, path) if path in in_use else None for path in paths}
    return [edit(host, texts, f"remove {name} from {', '.join(texts)}", {"repo": name})]


def listing(host: "Reader") -> "dict[str, Any]":
    return {each.name: {**each.settings, "file": each.path} for each in _sections(host) if each.name}


def describe(host: "Reader", name: str) -> "dict[str, Any]":
    return dict(listing(host).get(name, {}))
