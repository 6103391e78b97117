"""Functions that read and edit INI files."""

from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.modules.file_edit import carried_out
from thin_runtime.states.ini import IniFile, options_present

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader, Writer


@function("ini.get_ini", effect=READS)
def get_ini(host: "Reader", file_name: str, separator: str = "=", encoding: "str | None" = None) -> "dict[str, Any]":
    """The options before the first section, and each section with its own."""
    ini = IniFile.at(host, file_name, separator, encoding)
    return {**ini.options(None), **{name: ini.options(name) for name in ini.names()}}


@function("ini.get_section", effect=READS)
def get_section(
    host: "Reader", file_name: str, section: "str | None", separator: str = "=", encoding: "str | None" = None
) -> "dict[str, str]":
    """The options of a section; none if it is not there."""
    return IniFile.at(host, file_name, separator, encoding).options(str(section) if section else None)


@function("ini.get_option", effect=READS)
def get_option(
    host: "Reader",
    file_name: str,
    section: "str | None",
    option: str,
    separator: str = "=",
    encoding: "str | None" = None,
) -> "str | None":
    """An option's value, or None."""
    return get_section(host, file_name, section, separator, encoding).get(str(option))


@function("ini.set_option", effect=WRITES)
def set_option(
    host: "Writer",
    file_name: str,
    sections: "dict[str, Any] | None" = None,
    separator: str = "=",
    encoding: "str | None" = None,
    no_spaces: bool = False,
) -> "dict[str, Any]":
    """Set options as `ini.options_present` does, and give the changes."""
    return carried_out(host, options_present(host, file_name, sections, separator, False, encoding, no_spaces))


@function("ini.remove_option", effect=WRITES)
def remove_option(
    host: "Writer",
    file_name: str,
    section: "str | None",
    option: str,
    separator: str = "=",
    encoding: "str | None" = None,
) -> "str | None":
    """Remove an option, and give the value that it had."""
    ini = IniFile.at(host, file_name, separator, encoding)
    value = ini.remove(str(section) if section else None, str(option))
    carried_out(host, ini.plan({} if value is None else {option: value}))
    return value


@function("ini.remove_section", effect=WRITES)
def remove_section(
    host: "Writer", file_name: str, section: str, separator: str = "=", encoding: "str | None" = None
) -> "dict[str, str] | None":
    """Remove a section, and give the options that it had."""
    ini = IniFile.at(host, file_name, separator, encoding)
    options = ini.remove_section(str(section))
    carried_out(host, ini.plan({} if options is None else {section: options}))
    return options
