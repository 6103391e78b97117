"""YAML as Salt reads it, within limits.

Values are built straight from libyaml's events. That is twice as fast as PyYAML's nodes, and uses no
recursion, so that nesting and aliases can be counted before they do harm.
"""

import marshal
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import yaml

from thin_runtime.common.frames import MARSHAL_VERSION

DEEPEST = 100
MOST_ALIASED = 2_000_000  # values that aliases may add to one document; 64 characters of text count as one

Path = tuple[str | int, ...]

_KEPT_BYTES, _KEPT_TEXTS = 48 << 20, 1024
_NO_BREAK_SPACE = "a no-break space (U+00A0) stands where YAML needs a plain one"
_TAG = "tag:yaml.org,2002:"
_TEXT_TAGS = {"!", *(_TAG + name for name in ("str", "timestamp", "value", "python/unicode", "python/str"))}
_COLLECTION_TAGS = {None, "!", *(_TAG + name for name in ("map", "seq", "omap", "python/tuple"))}
_MERGE, _NO_KEY = object(), object()
_resolver = yaml.resolver.Resolver()
_constructor = yaml.constructor.SafeConstructor()


class YamlError(Exception):
    def __init__(self, message: str, line: int | None) -> None:
        super().__init__(message)
        self.message = message
        self.line = line


def _tagged(tag: str, text: str) -> Any:
    if tag in _TEXT_TAGS:
        return text
    if tag == _TAG + "merge":
        return _MERGE
    if tag == _TAG + "int" and text.startswith("0") and not text.startswith(("0b", "0x")):
        text = text.lstrip("0_") or "0"  # 0644 is 644, so that modes read as they are written
    if tag not in {_TAG + name for name in ("int", "float", "bool", "null", "binary")}:
        raise ValueError(f"unknown tag {tag}")
    return _constructor.yaml_constructors[tag](_constructor, yaml.ScalarNode(tag, text))


@lru_cache(maxsize=8192)
def _plain(text: str) -> Any:
    if "\xa0" in text and re.match(r"([\w.-]+:|-)?\xa0", text):
        raise ValueError(_NO_BREAK_SPACE)
    return _tagged(_resolver.resolve(yaml.ScalarNode, text, (True, False)), text)


@dataclass(slots=True)
class _Open:
    """A mapping or list that is being read."""

    value: Any
    anchor: str | None = None
    size_before: int = 0
    key: Any = _NO_KEY
    merged: dict[Any, Any] | None = None


class _Builder:
    def __init__(self) -> None:
        self._stack = [_Open([])]
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0
        self._aliased = 0

    def build(self, events: Iterator[Any]) -> Any:
        steps = {
            yaml.ScalarEvent: self._scalar,
            yaml.MappingStartEvent: self._open,
            yaml.SequenceStartEvent: self._open,
            yaml.MappingEndEvent: self._close,
            yaml.SequenceEndEvent: self._close,
            yaml.AliasEvent: self._alias,
            yaml.DocumentStartEvent: self._start_document,
        }
        for event in events:
            step = steps.get(type(event))
            try:
                if step:
                    step(event)
            except (ValueError, KeyError, yaml.YAMLError) as error:
                raise YamlError(str(error), event.start_mark.line + 1) from None
        documents = self._stack[0].value
        if self._aliased:
            _refuse_deep(documents)
        return documents[0] if documents else None

    def _start_document(self, event: Any) -> None:
        if self._stack[0].value:
            raise ValueError("a second YAML document starts here, and a file may hold only one")

    def _scalar(self, event: Any) -> None:
        text = event.value
        value = _tagged(event.tag, text) if event.tag else _plain(text) if event.implicit[0] else text
        size = 1 + (len(text) >> 6)
        self._size += size
        if event.anchor:
            self._anchors[event.anchor] = value, size
        self._add(value)

    def _open(self, event: Any) -> None:
        if len(self._stack) > DEEPEST:
            raise ValueError(f"nested more than {DEEPEST} levels deep")
        if event.tag not in _COLLECTION_TAGS:
            raise ValueError(f"unknown tag {event.tag}")
        self._stack.append(_Open({} if type(event) is yaml.MappingStartEvent else [], event.anchor, self._size))
        self._size += 1

    def _close(self, event: Any) -> None:
        closed = self._stack.pop()
        value = {**closed.merged, **closed.value} if closed.merged else closed.value
        if closed.anchor:
            self._anchors[closed.anchor] = value, self._size - closed.size_before
        self._add(value)

    def _alias(self, event: Any) -> None:
        if event.anchor not in self._anchors:
            raise ValueError(
                f"the alias *{event.anchor} has no finished anchor before it; quote text that starts with *"
            )
        value, size = self._anchors[event.anchor]
        self._size += size
        self._aliased += size
        if self._aliased > MOST_ALIASED:
            raise ValueError(f"aliases expand to more than {MOST_ALIASED:,} values")
        self._add(value)

    def _add(self, value: Any) -> None:
        top = self._stack[-1]
        if type(top.value) is list:
            top.value.append("<<" if value is _MERGE else value)
        elif top.key is _NO_KEY:
            if isinstance(value, dict | list):
                raise ValueError("a mapping or list stands where a key must; is there a {{ }} that was not rendered?")
            if value in top.value:
                raise ValueError(f"the key `{value}` is given twice")
            top.key = value
        else:
            if top.key is _MERGE:
                top.merged = {**(top.merged or {}), **_to_merge(value)}
            else:
                top.value[top.key] = "<<" if value is _MERGE else value
            top.key = _NO_KEY


def _to_merge(value: Any) -> dict[Any, Any]:
    mappings = value if isinstance(value, list) else [value]
    if not all(isinstance(mapping, dict) for mapping in mappings):
        raise ValueError("`<<` takes a mapping or a list of mappings")
    return {key: item for mapping in reversed(mappings) for key, item in mapping.items()}


def _refuse_deep(level: list[Any]) -> None:
    """Aliases can nest values deeper than the text does."""
    for _ in range(DEEPEST + 1):
        children = (
            value.values() if isinstance(value, dict) else value for value in level if type(value) in (dict, list)
        )
        level = [child for group in children for child in group]
        if not level:
            return
    raise YamlError(f"aliases nest values more than {DEEPEST} levels deep", None)


def _explained(error: yaml.MarkedYAMLError, text: str) -> YamlError:
    """Where the cause is one that cannot be seen, name that in place of what the parser made of it."""
    words = " ".join(filter(None, [error.problem, error.context]))
    if error.problem_mark is None:
        return YamlError(words, None)
    at, lines = error.problem_mark.line, [*text.split("\n"), ""]
    for number in range(min(at, len(lines) - 1), max(at - 2, -1), -1):
        if re.match(r"[ -]*([\w.-]+:)?\xa0", lines[number]):
            return YamlError(_NO_BREAK_SPACE, number + 1)
        if lines[number].startswith("```"):
            return YamlError("a Markdown fence is no part of YAML; remove the line", number + 1)
    tabbed = "".join(lines[at : at + 1]).lstrip(" ").startswith("\t")
    return YamlError("a tab is used to indent" if tabbed else words, at + 1)


def _events(text: str) -> Iterator[Any]:
    try:
        yield from iter(yaml.CSafeLoader(text).get_event, None)
    except yaml.MarkedYAMLError as error:
        raise _explained(error, text) from None
    except yaml.reader.ReaderError as error:
        raise YamlError(error.reason, text.encode()[: error.position].count(b"\n") + 1) from None
    except UnicodeEncodeError as error:
        raise YamlError("the text is not UTF-8", text.count("\n", 0, error.start) + 1) from None


class _Parsed:
    """The texts that were parsed last, up to a total size: most are the same for every host."""

    def __init__(self) -> None:
        self._frozen: dict[str, bytes] = {}
        self._size = 0

    def get(self, text: str) -> bytes:
        frozen = self._frozen.pop(text, None)
        if frozen is None:
            frozen = marshal.dumps(_Builder().build(_events(text)), MARSHAL_VERSION)
            self._size += len(text) + len(frozen)
        while self._frozen and (self._size > _KEPT_BYTES or len(self._frozen) > _KEPT_TEXTS):
            oldest = next(iter(self._frozen))
            self._size -= len(oldest) + len(self._frozen.pop(oldest))
        self._frozen[text] = frozen
        return frozen


_parsed = _Parsed()


def load(text: str) -> Any:
    """A fresh value on each call, in which nothing is shared; None for an empty document. Raises YamlError."""
    return marshal.loads(_parsed.get(text))


@lru_cache(maxsize=16)
def _lines(text: str) -> dict[Path, int]:
    lines: dict[Path, int] = {}
    path: list[str | int] = []
    counts: list[tuple[bool, int]] = []  # for each open collection: is it a mapping, and how many nodes it has had
    for event in _events(text):
        if isinstance(event, yaml.CollectionEndEvent):
            path.pop()
            counts.pop()
        elif isinstance(event, yaml.NodeEvent):
            if counts:
                is_mapping, count = counts[-1]
                counts[-1] = is_mapping, count + 1
                if not is_mapping or count % 2 == 0:
                    path[-1] = getattr(event, "value", "") if is_mapping else count
                    lines.setdefault(tuple(path), event.start_mark.line + 1)  # type: ignore[union-attr]
            if isinstance(event, yaml.CollectionStartEvent):
                path.append("")
                counts.append((isinstance(event, yaml.MappingStartEvent), 0))
    return lines


def line_of(text: str, path: Path) -> int | None:
    """The line of the key or item at `path`, or of the nearest thing that holds it. Keys are given as text."""
    lines = _lines(text)
    return next((lines[path[:length]] for length in range(len(path), 0, -1) if path[:length] in lines), None)


def dump(data: object, **options: Any) -> str:
    text: str = yaml.dump(data, Dumper=yaml.CSafeDumper, **options)
    return text
