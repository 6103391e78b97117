"""INI files, edited line by line so that comments, order and spacing stay."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Entry:
    """An option with its continuation lines, or with no `key` any other line."""

    def __init__(self, text: str, key: "str | None" = None, value: str = "") -> None:
        self.text = text
        self.key = key
        self.value = value

    @property
    def indent(self) -> str:
        return self.text[: len(self.text) - len(self.text.lstrip(" \t"))]


class _Section:
    """One that is opened twice has two `parts`. Each part is its lines in order, the header first."""

    def __init__(self) -> None:
        self.parts: "list[list[_Entry]]" = []
        self.options: "dict[str, list[_Entry]]" = {}
        self.commented: "dict[str, _Entry]" = {}

    def values(self) -> "dict[str, str]":
        return {key: entries[-1].value for key, entries in self.options.items()}


class Ini:
    """The options before the first header are those of the section None. Of a repeated option, the last counts."""

    def __init__(self, lines: "list[str]", ending: str, separator: str = "=", no_spaces: bool = False) -> None:
        self._sign = separator.strip() or None
        self._joint = " " if self._sign is None else self._sign if no_spaces else f" {self._sign} "
        self._ending = ending
        self._mark = "\ufeff" if lines and lines[0].startswith("\ufeff") else ""
        self._parts: "list[list[_Entry]]" = []
        self._sections: "dict[str | None, _Section]" = {}
        self._read([lines[0][len(self._mark) :], *lines[1:]] if lines else [])

    def _open(self, name: "str | None", header: str) -> _Section:
        section = self._sections.setdefault(name, _Section())
        section.parts.append([_Entry(header)])
        self._parts.append(section.parts[-1])
        return section

    def _read(self, lines: "list[str]") -> None:
        section, option = self._open(None, ""), None
        for line in lines:
            plain, entry = line.strip(), _Entry(line)
            if plain.startswith("[") and plain.endswith("]") and len(plain) > 2:
                section, option = self._open(plain[1:-1], line), None
                continue
            if plain.startswith("#"):
                section.commented.setdefault(self._split(plain.lstrip("#"))[0] or "", entry)
            if not plain or plain[0] in "#;":
                option = None
            elif option and len(entry.indent.expandtabs()) > len(option.indent.expandtabs()):
                option.text += line
                option.value += "\n" + line.rstrip()
                continue
            else:
                entry.key, entry.value = self._split(plain)
                option = entry if entry.key else None
                if entry.key:
                    section.options.setdefault(entry.key, []).append(entry)
            section.parts[-1].append(entry)

    def _split(self, text: str) -> "tuple[str | None, str]":
        words = text.split(self._sign, 1)
        return (words[0].strip(), words[1].strip()) if len(words) == 2 else (None, "")

    def text(self) -> str:
        texts = [entry.text for part in self._parts for entry in part if entry.text]
        ended = [text if text.endswith("\n") else text + self._ending for text in texts[:-1]]
        return self._mark + "".join(ended + texts[-1:])

    def names(self) -> "list[str]":
        return [name for name in self._sections if name is not None]

    def options(self, section: "str | None") -> "dict[str, str]":
        return self._sections[section].values() if section in self._sections else {}

    def add_section(self, name: "str | None") -> _Section:
        if name not in self._sections:
            last = next((entry.text for part in reversed(self._parts) for entry in reversed(part) if entry.text), "")
            self._parts[-1].append(_Entry(self._ending if last.strip() else ""))
            self._open(name, f"[{name}]{self._ending}")
        return self._sections[name]

    def set(self, name: "str | None", key: str, value: "Any") -> "dict[str, Any] | None":
        """The change, if it is one. A new option takes the place of a line that has it commented out with `#`."""
        section = self.add_section(name)
        first, *more = str(value).strip().split("\n")
        entry = section.options[key][-1] if key in section.options else None
        indent = entry.indent if entry else next((found[0].indent for found in section.options.values()), "")
        lines = [first.rstrip()] + [
            (line if line.startswith(indent + " ") else f"{indent}  {line}").rstrip() for line in more if line.strip()
        ]
        before, after = entry and entry.value, "\n".join(lines)
        if before == after:
            return None
        if entry is None:
            entry = section.commented.pop(key, None) or self._new_entry(section.parts[-1])
            section.options[key] = [entry]
        entry.key, entry.value = key, after
        entry.text = f"{indent}{key}{self._joint}{after}\n".replace("\n", self._ending)
        return {"before": before, "after": after}

    @staticmethod
    def _new_entry(part: "list[_Entry]") -> _Entry:
        """At the end of the part, but before the blank lines there."""
        at = len(part)
        while at > 1 and not part[at - 1].text.strip():
            at -= 1
        part.insert(at, _Entry(""))
        return part[at]

    def remove(self, name: "str | None", key: str) -> "str | None":
        """The value that it had."""
        entries = self._sections[name].options.pop(key, []) if name in self._sections else []
        for entry in entries:
            entry.text = ""
        return entries[-1].value if entries else None

    def remove_section(self, name: str) -> "dict[str, str] | None":
        """The options that it had."""
        section = self._sections.pop(name, None)
        if section is None:
            return None
        was_last = self._parts[-1] is section.parts[-1]
        for part in section.parts:
            part.clear()
        while not self._parts[-1]:
            self._parts.pop()
        while was_last and len(self._parts[-1]) > 1 and not self._parts[-1][-1].text.strip():
            self._parts[-1].pop()  # the blank lines that led to it
        return section.values()
