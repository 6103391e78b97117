"""Host lists and Ansible's INI. A host list is such an INI without sections or variables."""

import re
import shlex
from collections import Counter

from orchestrator.errors import UsageError
from orchestrator.inventory.ansible import variable
from orchestrator.inventory.draft import EVERYONE, Draft, layered
from orchestrator.inventory.names import checked_name, expanded, split_login
from orchestrator.inventory.settings import KEYS, Settings
from thin_runtime.common.binding import suggestion

SECTION = re.compile(r"\[\s*([\w.-]+)\s*(?::\s*([A-Za-z_]+)\s*)?\]\s*(?:[#;].*)?")
_COMMENT = re.compile(r"(^|\s)[#;].*")


def read_lines(file: str, text: str, draft: Draft) -> None:
    reader = _Reader(draft, plain="ansible_" not in text)
    for number, line in enumerate(text.split("\n"), 1):
        try:
            reader.read(line.strip(), f"{file}:{number}")
        except ValueError as error:
            raise UsageError(f"{file}:{number}: {error}") from None
    reader.finish()


class _Reader:
    def __init__(self, draft: Draft, plain: bool) -> None:
        self._draft = draft
        self._plain = plain  # nothing has shown yet that the file is Ansible's
        self._group: str | None = None
        self._part = "hosts"
        self._listed: list[tuple[str, Settings, str]] = []
        self._declared = {EVERYONE, "ungrouped"}
        self._mentioned: dict[str, str] = {}

    def read(self, line: str, place: str) -> None:
        if not line or line[0] in "#;":
            return
        if line[0] == "[" and (section := SECTION.fullmatch(line)):
            self._start(section[1], section[2] or "hosts", place)
        elif self._part == "hosts":
            self._host(line, place)
        elif self._part == "children":
            child = checked_name(_COMMENT.sub("", line).strip())
            self._draft.add_child(str(self._group), child)
            self._mentioned.setdefault(child, place)
        else:
            self._draft.add_group(str(self._group), _assignment(line, whole_line=True))

    def _start(self, group: str, part: str, place: str) -> None:
        if part not in ("hosts", "vars", "children"):
            raise ValueError(f"a section is [{group}], [{group}:vars] or [{group}:children], not `:{part}`")
        self._group, self._part, self._plain = group, part, False
        self._draft.sort_groups = True
        self._draft.add_group(group, {})
        if part == "vars":
            self._mentioned.setdefault(group, place)
        else:
            self._declared.add(group)

    def _host(self, line: str, place: str) -> None:
        words = shlex.split(line, comments=True) if "'" in line or '"' in line else _COMMENT.sub("", line).split()
        pattern, settings = split_login(words[0].rstrip(",;"))
        for word in words[1:]:
            key = word.partition("=")[0]
            if self._plain and "=" in word and key in KEYS:
                raise ValueError(f"a host list has no `{key}=`; write USER@HOST:PORT, or `orch_{key}=`")
            settings = layered(settings, _assignment(word))
        if self._group not in (None, "ungrouped"):
            settings = layered(settings, {"groups": (self._group,)})
        self._listed += [(name, settings, place) for name in expanded(pattern)]

    def finish(self) -> None:
        for group, place in self._mentioned.items():
            if group not in self._declared and not self._draft.has_members(group):
                raise UsageError(f"{place}: there is no group `{group}`{suggestion(group, self._declared)}")
        ports = Counter(name for name, _ in {(name, each.get("port", 22)) for name, each, _ in self._listed})
        for name, settings, place in self._listed:
            if self._plain and ports[name] > 1:  # one address, several machines
                name, settings = f"{name}:{settings.get('port', 22)}", {**settings, "host": name}
            earlier = self._draft.hosts.get(name, {}).get("user")
            if self._plain and earlier and settings.get("user", earlier) != earlier:
                raise UsageError(f"{place}: `{name}` is listed already, with the user {earlier}")
            self._draft.add_host(name, settings)


def _assignment(text: str, whole_line: bool = False) -> Settings:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise ValueError(
            "a variable is KEY=VALUE" if whole_line else f"`{text}` follows the host; give one host a line"
        )
    if whole_line and (quoted := re.fullmatch(r"""(["'])(.*)\1\s*(?:[#;].*)?""", value)):
        value = quoted[2]
    elif whole_line and "pass" not in key:
        value = _COMMENT.sub("", value).strip()
    return variable(key, value)
