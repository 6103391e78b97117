"""Functions for the package manager's repositories."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Change, Failed
from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.providers.repos.planning import plan_absent, plan_managed, repositories

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader, Writer


def _carry_out(host: "Writer", change: Change) -> str:
    outcome = change.apply(host)
    if isinstance(outcome, Failed):
        raise HostError(outcome.comment)
    return outcome.comment


@function("pkg.list_repos", effect=READS)
def list_repos(host: "Reader", **unused: "Any") -> "Any":
    """Every repository: by address with apt, and otherwise by ID."""
    return repositories(host).listing(host)


@function("pkg.get_repo", effect=READS)
def get_repo(host: "Reader", repo: str, **unused: "Any") -> "Any":
    """One repository's settings; empty if there is no such one."""
    return repositories(host).describe(host, repo)


@function("pkg.mod_repo", effect=WRITES)
def mod_repo(host: "Writer", repo: str, **arguments: "Any") -> "dict[str, Any]":
    """Add or change a repository, with the arguments of the state `pkgrepo.managed`."""
    plan = plan_managed(host, repo, arguments)
    if isinstance(plan, Change):
        _carry_out(host, plan)
    return {repo: get_repo(host, repo)}


@function("pkg.del_repo", effect=WRITES)
def del_repo(host: "Writer", repo: str, **arguments: "Any") -> str:
    """Remove a repository."""
    plan = plan_absent(host, repo, arguments)
    if not isinstance(plan, Change):
        raise HostError(f"there is no repository {repo}")
    return _carry_out(host, plan)
