"""What the verbs of `orch bundle` share."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from os.path import expanduser
from typing import Any

from orchestrator.bundle.signing import Trust
from orchestrator.cli.parsing import Parser
from orchestrator.errors import UsageError
from orchestrator.report.outlet import Outlet
from orchestrator.report.printable import one_line
from orchestrator.report.shapes import FORMAT, to_json
from thin_runtime.common.errors import HostError, describe


def add_trust_options(parser: Parser, required: bool = True) -> Any:
    """Gives the group."""
    parser.add_argument("file", type=expanduser, metavar="FILE", help="the bundle, or the first of its parts")
    group = parser.add_argument_group("bundle")
    add = group.add_argument
    add(
        "--trust", required=required, type=expanduser, metavar="FILE", help="an allowed_signers file, as for ssh-keygen"
    )
    add("--revoked", type=expanduser, metavar="FILE", help="signing keys that are no longer trusted, or a KRL")
    return group


def trust_from(arguments: Namespace) -> Trust:
    return Trust(arguments.trust, arguments.revoked)


@contextmanager
def plain_errors() -> Iterator[None]:
    """A full disk or an unreadable file is no bug."""
    try:
        yield
    except BrokenPipeError:
        raise
    except (OSError, HostError) as error:
        raise UsageError(describe(error)) from None


def report(arguments: Namespace, shape: Mapping[str, Any], lines: Iterable[str]) -> None:
    text = (f"{one_line(line)}\n" for line in lines)
    Outlet(sys.stdout).write_all(text if arguments.out == "text" else [f"{to_json({'format': FORMAT, **shape})}\n"])
