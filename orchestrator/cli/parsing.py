"""The argument parser that every command fills in."""

import argparse
from collections.abc import Sequence
from typing import NoReturn

from orchestrator.errors import UsageError


class Parser(argparse.ArgumentParser):
    """A command sets `epilog` to its examples. Options are never abbreviated: a typo must not pick another."""

    def __init__(self, prog: str, description: str) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(prog, description=description, allow_abbrev=False, formatter_class=formatter)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see `{self.prog} --help`")

    def read(self, words: Sequence[str]) -> argparse.Namespace:
        """Options may stand anywhere, unless a positional argument takes the remainder."""
        if any(action.nargs == argparse.REMAINDER for action in self._actions):
            return self.parse_args(words)
        return self.parse_intermixed_args(words)
