"""`orch call`."""

import re
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from orchestrator.cli.execute import add_fleet_options, execute
from orchestrator.cli.pairs import typed
from orchestrator.cli.parsing import Parser
from orchestrator.cli.trees import add_tree_options, tree_from
from orchestrator.errors import UsageError
from orchestrator.run.call import CallJob

_EXAMPLES = """examples:
  orch call -i hosts test.ping
  orch call -i hosts cmd.run 'df -h .' cwd=/var
  orch call -i hosts state.single pkg.installed name=jq
  orch call --local sys.doc file.search"""


def split_arguments(words: Sequence[str]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """As in Salt, a word that starts with a name and `=` is a keyword argument."""
    keywords = [re.fullmatch(r"([A-Za-z_][\w.-]*)=(?!=)(.*)", word, re.DOTALL) for word in words]
    args = tuple(typed(word) for word, keyword in zip(words, keywords, strict=True) if not keyword)
    return args, {keyword[1]: typed(keyword[2]) for keyword in keywords if keyword}


def configure(parser: Parser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("function", metavar="FUNCTION", help="such as pkg.version")
    parser.add_argument("words", nargs="*", default=[], metavar="ARG|KEY=VALUE")
    parser.add_argument("--test", action="store_true", help="refuse a function that would change the host")
    add_tree_options(parser)
    add_fleet_options(parser)


def main(arguments: Namespace) -> int:
    if arguments.function.startswith("state.") and arguments.function != "state.single":
        raise UsageError(f"use `orch apply`, `orch show` or `orch salt-ssh` in place of {arguments.function}")
    args, kwargs = split_arguments(arguments.words)
    tree = tree_from(arguments, needs_states=False)
    return execute(arguments, CallJob(arguments.function, args, kwargs, tree, arguments.test))
