"""Edits that a regular expression steers."""

import re

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Change, Unchanged, combine
from thin_runtime.common.registry import state
from thin_runtime.common.text import to_bytes, to_text
from thin_runtime.states.edit.document import Document, bare, compiled, lines_of, terminated

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader


def flags_of(flags: "Any") -> int:
    """A number, or names such as IGNORECASE."""
    total = 0
    for flag in as_list(flags):
        value = flag if isinstance(flag, int) else re.RegexFlag.__members__.get(str(flag).upper())
        if value is None:
            raise HostError(f"`{flag}` is not a flag of regular expressions")
        total |= value
    return total


@state("file.replace", ignores=("bufsize",))
def replace(
    host: "Reader",
    name: str,
    pattern: str,
    repl: str,
    count: int = 0,
    flags: "int | str | list[str]" = 8,
    append_if_not_found: bool = False,
    prepend_if_not_found: bool = False,
    not_found_content: "str | None" = None,
    backup: "str | bool" = ".bak",
    show_changes: bool = True,
    ignore_if_missing: bool = False,
    backslash_literal: bool = False,
    encoding: "str | None" = None,
) -> "Plan":
    """Replace what Python's regular expression `pattern` matches with `repl`: everywhere, or the first `count` times.

    `flags` default to MULTILINE, and any that are given take its place. `repl` may refer to groups, unless
    `backslash_literal`. If nothing matches, `append_if_not_found` or `prepend_if_not_found` adds `not_found_content`,
    or else `repl`, where it is not there yet. The old file is kept with the suffix `backup`. Without an `encoding`
    the pattern is matched against the file's bytes.
    """
    if append_if_not_found and prepend_if_not_found:
        raise HostError("give either `append_if_not_found` or `prepend_if_not_found`")
    convert: "Any" = str if encoding else to_bytes
    expression = compiled(convert(str(pattern)), flags_of(flags))
    document = Document(host, name, encoding)
    if ignore_if_missing and not document.exists:
        return Unchanged(f"{name} does not exist")
    template = str(repl).replace("\\", "\\\\") if backslash_literal else str(repl)
    try:
        result, matches = expression.subn(convert(template), convert(document.required().text), int(count))
    except (re.error, IndexError) as error:
        raise HostError(f"`repl` is not valid: {error}; `backslash_literal: true` takes it as it is") from None
    text = result if encoding else to_text(result)
    if not matches and (append_if_not_found or prepend_if_not_found):
        extra = str(repl if not_found_content is None else not_found_content)
        if not re.search(f"^{re.escape(bare(extra))}\r?$", text, re.MULTILINE | flags_of(flags) & re.IGNORECASE):
            text = f"{extra}\n{text}" if prepend_if_not_found else f"{terminated(text)}{extra}\n"
    plan = document.plan(text, show_changes, backup)
    if isinstance(plan, Change) and isinstance(backup, str) and backup and host.files.kind(document.path) == "link":
        return combine([plan, _backup_link_step(host, document.path, backup)], "")
    return plan


def _backup_link_step(host: "Reader", link: str, suffix: str) -> Change:
    """The backup lies beside the link's target, and is to be found beside the link too."""
    from thin_runtime.providers.paths import step

    path, target = link + suffix, host.files.link_target(link) + suffix
    effects = host.files.forecast.link(path, target)
    return step(f"link {path} to it", "", {}, effects, lambda files: files.symlink(path, target))


def _unanchored(regex: str) -> "tuple[str, str]":
    """Its leading flags, which must stay in front, and the rest without `^`."""
    flags = re.match(r"(\(\?[aiLmsux]+\))*", str(regex))
    assert flags is not None
    return flags.group(), str(regex)[flags.end() :].lstrip("^")


def commented(text: str, regex: str, char: str) -> str:
    expression = compiled(regex)
    return "".join(
        char + line if expression.match(bare(line)) and not line.lstrip().startswith(char) else line
        for line in lines_of(text)
    )


def uncommented(text: str, regex: str, char: str) -> str:
    flags, rest = _unanchored(regex)
    expression = compiled(rf"{flags}{re.escape(char)}\s*(?:{rest})")
    return "".join(line.lstrip(char) if expression.match(bare(line)) else line for line in lines_of(text))


def _occurs(text: str, before: str, regex: str) -> bool:
    flags, rest = _unanchored(regex)
    return compiled(f"{flags}{before}(?:{rest})", re.MULTILINE).search(text.replace("\r\n", "\n")) is not None


@state("file.comment")
def comment(
    host: "Reader", name: str, regex: str, char: str = "#", backup: "str | bool" = ".bak", ignore_missing: bool = False
) -> "Plan":
    """Put `char` before the lines that `regex` matches from their start.

    It fails if there is no such line, commented or not, unless `ignore_missing`.
    """
    document = Document(host, name).required()
    text = commented(document.text, regex, char)
    if text == document.text and not ignore_missing and not _occurs(text, re.escape(char), regex):
        raise document.absence(f"no line of {name} matches `{regex}`")
    return document.plan(text, backup=backup)


@state("file.uncomment")
def uncomment(host: "Reader", name: str, regex: str, char: str = "#", backup: "str | bool" = ".bak") -> "Plan":
    """Take `char` from the start of the lines whose rest `regex` matches. It fails if there is no such line at all."""
    document = Document(host, name).required()
    text = uncommented(document.text, regex, char)
    if text == document.text and not _occurs(text, r"^[ \t]*", regex):
        raise document.absence(f"no line of {name} matches `{regex}`")
    return document.plan(text, backup=backup)
