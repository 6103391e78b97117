"""The argument parser that every command fills in."""

import argparse
import os
from collections.abc import Callable, Sequence
from typing import NoReturn

from orchestrator.errors import UsageError
from thin_runtime.common.binding import suggestion

CONFIG = "orch.yml"


class Parser(argparse.ArgumentParser):
    """A command sets `epilog` to its examples. Options are never abbreviated: a typo must not pick another."""

    def __init__(self, prog: str, description: str) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(prog, description=description, allow_abbrev=False, formatter_class=formatter)
        self.add_argument("--no-config", action="store_true", help=f"do not read {CONFIG}")
        self.reader: Callable[[Sequence[str]], argparse.Namespace] | None = None

    def leave_words_to(self, reader: Callable[[Sequence[str]], argparse.Namespace]) -> None:
        """For a command that has another program's command line, and so no orch.yml."""
        self.reader = reader
        self._remove_action(self._option_string_actions.pop("--no-config"))

    @property
    def options(self) -> dict[str, argparse.Action]:
        """By their long names, without the dashes in front."""
        return {name[2:]: action for action in self._actions for name in action.option_strings if name[:2] == "--"}

    @property
    def positionals(self) -> list[argparse.Action]:
        return [action for action in self._actions if not action.option_strings]

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see `{self.prog} --help`")

    def read(self, words: Sequence[str]) -> argparse.Namespace:
        """The namespace's `configured` names the options whose values came from orch.yml."""
        if self.reader:
            return self.reader(words)
        if not self.usage:  # in place of a screenful of options
            names = [str(action.metavar or action.dest.upper()) for action in self.positionals]
            shown = [
                f"[{n}...]" if a.nargs in ("*", "...") else n for n, a in zip(names, self.positionals, strict=True)
            ]
            self.usage = " ".join([self.prog, "[OPTION...]", *shown])
        if "--no-config" not in words and os.path.exists(CONFIG):
            from orchestrator.cli.config import read_with_config

            return read_with_config(self, words)
        return self.parse(words)

    def parse(self, words: Sequence[str]) -> argparse.Namespace:
        """Options may stand anywhere, unless a positional argument takes the remainder."""
        arguments = argparse.Namespace(configured=frozenset())
        if any(action.nargs == argparse.REMAINDER for action in self.positionals) or "--" in words:
            arguments, unknown = self.parse_known_args(words, arguments)
        else:
            arguments, unknown = self.parse_known_intermixed_args(words, arguments)
        if unknown:
            word = unknown[0].partition("=")[0]
            advice = suggestion(word, [f"--{name}" for name in self.options]) if word.startswith("-") else ""
            raise UsageError(f"`{word}` is not an argument of `{self.prog}`{advice}")
        return arguments
