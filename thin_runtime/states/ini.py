"""States for INI files. They change only the lines that they must."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Unchanged
from thin_runtime.common.registry import state
from thin_runtime.providers.ini import Ini
from thin_runtime.states.edit.document import Document, line_end_in, lines_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader


class _Untouched(dict):  # type: ignore[type-arg]
    """For each path, the last reading that a state left as it was. The next state takes it, if the text is the same."""


class IniFile(Ini):
    def __init__(self, document: Document, separator: str, no_spaces: bool) -> None:
        super().__init__(lines_of(document.text), line_end_in(document.text), separator, no_spaces)
        self._document = document
        self._read_from = document.text, separator, no_spaces

    @classmethod
    def at(
        cls, host: "Reader", name: str, separator: str, encoding: "str | None", no_spaces: bool = False
    ) -> "IniFile":
        document = Document(host, name, encoding)
        ini: "IniFile | None" = host.kept(_Untouched).pop(document.path, None)
        if ini is None or ini._read_from != (document.text, separator, no_spaces):
            return cls(document, separator, no_spaces)
        ini._document = document
        return ini

    def plan(self, changes: "dict[str, Any]") -> "Plan":
        if not changes:
            self._document.host.kept(_Untouched)[self._document.path] = self
            return Unchanged(f"{self._document.path} is as wanted")
        return self._document.plan(self.text(), changes=changes)


def _mapping(sections: "Any") -> "dict[str, Any]":
    if not isinstance(sections or {}, dict):
        raise HostError("`sections` must be a mapping")
    return {str(name): body for name, body in (sections or {}).items()}


@state("ini.options_present")
def options_present(
    host: "Reader",
    name: str,
    sections: "dict[str, Any] | None" = None,
    separator: str = "=",
    strict: bool = False,
    encoding: "str | None" = None,
    no_spaces: bool = False,
) -> "Plan":
    """Set options in the file `name`, which is made if it is missing.

    `sections` maps each section to its options; a plain value there is an option before the first section. `strict`
    removes all other options and sections. Lines that are written have a space on each side of `separator`, unless
    `no_spaces`. A new option takes the place of a line that has it commented out with `#`.
    """
    ini, wanted = IniFile.at(host, name, separator, encoding, no_spaces), _mapping(sections)
    bodies = {section: _mapping(body) for section, body in wanted.items() if isinstance(body, dict)}
    strict = strict and bool(wanted)
    changes = _set_options(ini, None, {key: value for key, value in wanted.items() if key not in bodies}, strict)
    for section in ini.names() if strict else ():
        if section not in bodies:
            changes[section] = {"before": ini.remove_section(section), "after": None}
    known = set(ini.names())
    for section, body in bodies.items():
        ini.add_section(section)
        changed = _set_options(ini, section, body, strict)
        if section not in known:
            changes[section] = {"before": None, "after": ini.options(section)}
        elif changed:
            changes[section] = changed
    return ini.plan(changes)


def _set_options(ini: Ini, section: "str | None", wanted: "dict[str, Any]", strict: bool) -> "dict[str, Any]":
    extra = [key for key in ini.options(section) if key not in wanted] if strict else []
    changes: "dict[str, Any]" = {key: {"before": ini.remove(section, key), "after": None} for key in extra}
    changes.update((key, ini.set(section, key, value)) for key, value in wanted.items())
    return {key: change for key, change in changes.items() if change}


@state("ini.options_absent")
def options_absent(
    host: "Reader",
    name: str,
    sections: "dict[str, Any] | None" = None,
    separator: str = "=",
    encoding: "str | None" = None,
) -> "Plan":
    """Remove options. `sections` maps each section to a list of keys; a name with no list is a key outside them."""
    ini = IniFile.at(host, name, separator, encoding)
    changes: "dict[str, Any]" = {}
    for section, keys in _mapping(sections).items():
        if isinstance(keys, (list, dict)) or section in ini.names():
            listed = keys if isinstance(keys, dict) else as_list(keys)
            removed = {key: ini.remove(section, key) for key in dict.fromkeys(map(str, listed))}
            changes[section] = {key: value for key, value in removed.items() if value is not None} or None
        else:
            changes[section] = ini.remove(None, section)
    return ini.plan({key: change for key, change in changes.items() if change is not None})


def _names(sections: "Any") -> "list[str]":
    return [str(name) for name in (sections if isinstance(sections, dict) else as_list(sections))]


@state("ini.sections_present")
def sections_present(
    host: "Reader", name: str, sections: "list[str] | None" = None, separator: str = "=", encoding: "str | None" = None
) -> "Plan":
    """Add each of `sections` that the file lacks, with no options."""
    return options_present(host, name, {section: {} for section in _names(sections)}, separator, encoding=encoding)


@state("ini.sections_absent")
def sections_absent(
    host: "Reader", name: str, sections: "list[str] | None" = None, separator: str = "=", encoding: "str | None" = None
) -> "Plan":
    """Remove each of `sections`, with all that it holds."""
    ini = IniFile.at(host, name, separator, encoding)
    removed = {section: ini.remove_section(section) for section in dict.fromkeys(_names(sections))}
    return ini.plan({section: options for section, options in removed.items() if options is not None})
