"""The options for batches, time limits and workers."""

import math
import os
from argparse import ArgumentTypeError, Namespace

from orchestrator.cli.parsing import Parser
from orchestrator.errors import UsageError
from orchestrator.run.settings import Rollout, Scheduler, Share


def seconds(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"`{text}` is not a number of seconds")


def _share(text: str) -> Share:
    try:
        return Share.parse(text)
    except ValueError:
        raise ArgumentTypeError(f"`{text}` is not a number of hosts or a percentage") from None


def _series(text: str) -> tuple[Share, ...]:
    shares = tuple(map(_share, text.split(",")))
    if not all(share.amount for share in shares):
        raise ArgumentTypeError("a batch cannot be empty")
    return shares


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"`{text}` is not a number above 0")
    return int(text)


def add_rollout_options(parser: Parser) -> None:
    add = parser.add_argument_group("rollout").add_argument
    add("-j", "--parallel", type=_count, metavar="N", help="hosts at once (128; 256 with workers)")
    add("--batch", type=_series, metavar="N|N%", help="hosts in a batch, or a rising series such as 1,10%%,50%%")
    add("--batch-wait", type=seconds, default=0, metavar="SECONDS", help="pause between batches")
    add("--max-fail", type=_share, metavar="N|N%", help="start no host once more have ended badly (0 with --batch)")
    add("--health", metavar="COMMAND", help="a shell command that each host must pass when it is done")
    add("--splay", type=seconds, default=0, metavar="SECONDS", help="first wait a random time, up to this long")
    add("--timeout", type=seconds, metavar="SECONDS", help="limit for each host (an hour with --cron; 0 is none)")
    add("--run-timeout", type=seconds, metavar="SECONDS", help="limit for the whole run")


def add_scale_options(parser: Parser) -> None:
    add = parser.add_argument_group("scale").add_argument
    add("--workers", type=_count, metavar="N", help="processes that visit hosts (by the fleet's size and the cores)")
    add("--scheduler", metavar="ADDRESS", help="visit the hosts from the workers of this Dask scheduler")
    add("--tls-ca", metavar="FILE", help="the authority that signed the cluster's certificates")
    add("--tls-cert", metavar="FILE", help="this machine's certificate for the cluster")
    add("--tls-key", metavar="FILE", help="its key, unless the certificate's file holds it")


def scheduler_from(arguments: Namespace) -> Scheduler | None:
    if not getattr(arguments, "scheduler", None):
        return None
    if arguments.local and not arguments.inventory:
        raise UsageError("--local is this machine, which a cluster's workers are not; leave out --scheduler")
    files = (path and os.path.expanduser(path) for path in (arguments.tls_ca, arguments.tls_cert, arguments.tls_key))
    return Scheduler(arguments.scheduler, *files)


def rollout_from(arguments: Namespace) -> Rollout:
    return Rollout(
        arguments.parallel or 0,
        arguments.batch or (),
        arguments.batch_wait,
        arguments.max_fail,
        arguments.health,
        arguments.splay,
        arguments.run_timeout or None,
    )
