"""Hosts' answers as text, in the format that the settings choose."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from orchestrator import yaml_io
from orchestrator.report.printable import printable
from orchestrator.report.shapes import plain
from orchestrator.saltssh.config import Config
from orchestrator.saltssh.output.colors import Ink
from orchestrator.saltssh.output.highstate import MANNERS, Layout, highstate
from orchestrator.saltssh.output.nested import nested
from thin_runtime.common.binding import as_list

_NAMES = ("highstate", "nested", "json", "yaml", "txt", "text", "raw", "pprint", "quiet")


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    indent: int | None
    layout: Layout
    ink: Ink

    @classmethod
    def of(cls, config: Config, colored: bool) -> "Format":
        """`colored` holds unless a setting says otherwise. Raises UsageError."""
        terse, hidden = (
            tuple(word for item in as_list(config.values.get(key)) for word in str(item).split(","))
            for key in ("state_output_terse", "state_output_exclude")
        )
        layout = Layout(
            config.choice("state_output", "full", MANNERS),
            config.flag("state_verbose", True) and not config.flag("state_output_diff"),
            config.flag("state_output_profile", True),
            config.flag("state_output_pct"),
            bool(config.values.get("state_tabular")),
            terse,
            hidden,
        )
        indented = config.values.get("output_indent") not in (None, "pretty")
        indent = config.number("output_indent", 0, -100, 100) if indented else None
        colored = config.flag("force_color") or (colored and config.flag("color", True) and not config.flag("no_color"))
        return cls(config.choice("output", "highstate", _NAMES), indent, layout, Ink(colored))

    def text(self, answers: dict[str, Any], of_states: bool = False) -> str:
        """With a final newline, unless it is empty."""
        text = "\n".join(self._lines(plain(answers), of_states)).rstrip()
        return text and f"{text}\n"

    def _lines(self, answers: dict[str, Any], of_states: bool) -> Iterator[str]:
        if self.name in ("highstate", "nested"):
            for host in sorted(answers) if self.name == "nested" or not of_states else answers:
                if self.name == "highstate" and of_states:
                    yield from highstate(host, answers[host], self.layout, self.ink)
                else:
                    yield from nested({host: answers[host]}, self.ink)
        elif self.name in ("txt", "text"):
            for host, answer in answers.items():
                lines = answer.splitlines() if isinstance(answer, str) else [answer]
                yield from (printable(f"{host}: {line}") for line in lines)
        elif self.name != "quiet":
            text = self._serialized(answers, escaped=False)
            yield text if printable(text) == text else self._serialized(answers, escaped=True)

    def _serialized(self, answers: dict[str, Any], escaped: bool) -> str:
        """With `escaped`, JSON and YAML hold only ASCII. Python's own forms always spell out what is unsafe."""
        flat = self.indent is not None and self.indent < 0
        if self.name == "json":
            indent = 4 if self.indent is None else self.indent
            return json.dumps(answers, indent=None if flat else indent, ensure_ascii=escaped)
        if self.name == "yaml":
            return yaml_io.dump(
                answers, default_flow_style=flat, indent=None if flat else self.indent, allow_unicode=not escaped
            )
        if self.name == "pprint":
            from pprint import pformat

            return pformat(answers, indent=1 if flat or self.indent is None else self.indent)
        return repr(answers)
