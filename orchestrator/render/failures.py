"""From an exception in a template to a message with its place."""

from collections.abc import Sequence
from dataclasses import replace

from orchestrator.errors import OrchError, TreeError
from orchestrator.render.limits import OverLimit
from orchestrator.render.positions import LONGEST_CHAIN, Place, problem_at
from thin_runtime.common.errors import describe


def failure(error: BaseException, places: Sequence[Place], words: str | None = None) -> BaseException:
    """What to raise for `error`. `places` leads from the outermost file to the line that raised it."""
    if isinstance(error, TreeError):
        outer = tuple(map(str, reversed(places)))
        return TreeError(
            replace(problem, chain=tuple(dict.fromkeys(problem.chain + outer))[:LONGEST_CHAIN])
            if problem.file
            else problem_at(problem.message, places)
            for problem in error.problems
        )
    if isinstance(error, OrchError):  # a lost link is no mistake of the tree
        return error
    return TreeError(problem_at(words or _words(error), places))


def _words(error: BaseException) -> str:
    if isinstance(error, RecursionError):
        return "recursion without end, or nesting too deep, in macros, includes, imports or data"
    if isinstance(error, MemoryError):
        return "rendering needs more memory than there is"
    return str(error) if isinstance(error, OverLimit) else describe(error)
