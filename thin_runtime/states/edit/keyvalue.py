"""Files of `key=value` lines."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Unchanged
from thin_runtime.common.registry import state
from thin_runtime.states.edit.document import Document, ending_of, lines_of, terminated

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader


@state("file.keyvalue", ignores=("search_only",))
def keyvalue(
    host: "Reader",
    name: str,
    key: "str | None" = None,
    value: "Any" = None,
    key_values: "dict[str, Any] | None" = None,
    separator: str = "=",
    append_if_not_found: bool = False,
    prepend_if_not_found: bool = False,
    show_changes: bool = True,
    ignore_if_missing: bool = False,
    count: int = 1,
    uncomment: "str | None" = None,
    key_ignore_case: bool = False,
    value_ignore_case: bool = False,
    create_if_missing: bool = False,
    prune: bool = False,
) -> "Plan":
    """Give `key` its `value`, or each key of `key_values` its own, in a file of one setting a line.

    A line is a key's if it starts with the key and `separator`, with any spaces that this has. The first `count` such
    lines are set and further ones removed; -1 sets them all. `uncomment` lists characters that may stand before the
    key, and are then taken away. A key that is not there is added only with `append_if_not_found` or
    `prepend_if_not_found`. `prune` removes the lines of all other keys, and comments too.
    """
    wanted = _wanted(key, value, key_values)
    document = Document(host, name)
    if not document.exists and not create_if_missing:
        if ignore_if_missing:
            return Unchanged(f"{name} does not exist")
        document.required()
    settings = _Settings(wanted, separator, int(count), uncomment, key_ignore_case, value_ignore_case)
    text = "".join(settings.edited(line, prune) for line in lines_of(document.text))
    lacking = settings.lacking()
    if lacking and (append_if_not_found or not document.exists):
        text = terminated(text) + "".join(lacking)
    elif prepend_if_not_found:
        text = "".join(reversed(lacking)) + text
    return document.plan(text, show_changes)


def _wanted(key: "Any", value: "Any", key_values: "Any") -> "dict[str, str]":
    if key is not None and value is not None and key_values is None:
        key_values = {key: value}
    elif key is not None or not key_values or not isinstance(key_values, dict):
        raise HostError("give either `key` and `value`, or the mapping `key_values`")
    return {str(name): str(item) for name, item in key_values.items()}


class _Settings:
    def __init__(
        self, wanted: "dict[str, str]", separator: str, count: int, marks: "str | None", any_key: bool, any_value: bool
    ) -> None:
        self._fold_key: "Callable[[str], str]" = str.lower if any_key else str
        self._fold_value: "Callable[[str], str]" = str.lower if any_value else str
        self._wanted = {self._fold_key(key): (key, value) for key, value in wanted.items()}
        self._seen = dict.fromkeys(self._wanted, 0)
        self._separator = separator
        self._count = count
        self._marks = marks

    def edited(self, line: str, prune: bool) -> str:
        """What takes the line's place."""
        plain = line.lstrip(self._marks)
        written, separator, old = plain.partition(self._separator)
        key = self._fold_key(written)
        if not separator or key not in self._wanted:
            return "" if prune and not self._fold_key(plain).startswith(tuple(self._wanted)) else line
        needed = self._seen[key] < self._count
        if plain != line and not needed:
            return line  # a comment, or an indented line of some block
        if not needed and self._count >= 0:
            return ""
        self._seen[key] += 1
        value = self._wanted[key][1]
        if plain == line and self._fold_value(old.strip()) == self._fold_value(value.strip()):
            return line
        return written + separator + value + (ending_of(line) or "\n")

    def lacking(self) -> "list[str]":
        least = 1 if self._count < 0 else self._count
        lines = {folded: f"{key}{self._separator}{value}\n" for folded, (key, value) in self._wanted.items()}
        return [line for key, line in lines.items() for _ in range(least - self._seen[key])]
