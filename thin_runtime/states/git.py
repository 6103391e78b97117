"""States for git repositories."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Change, Done, Unchanged, combine
from thin_runtime.common.registry import state
from thin_runtime.providers.git import checkout
from thin_runtime.providers.git.checkout import Revision, step
from thin_runtime.providers.git.config import Config, values_of
from thin_runtime.providers.git.latest import Update, Wishes
from thin_runtime.providers.git.remote import Remote
from thin_runtime.providers.git.repository import Repository, absolute, commit_of, operand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader, Writer

_IGNORED = ("password", "output_encoding")


@state("git.latest", ignores=_IGNORED)
def latest(
    host: "Reader",
    name: str,
    target: str,
    rev: str = "HEAD",
    branch: "str | None" = None,
    user: "str | None" = None,
    update_head: bool = True,
    force_checkout: bool = False,
    force_clone: bool = False,
    force_fetch: bool = False,
    force_reset: "bool | str" = False,
    submodules: bool = False,
    bare: bool = False,
    mirror: bool = False,
    remote: str = "origin",
    fetch_tags: bool = True,
    sync_tags: bool = True,
    depth: "int | None" = None,
    identity: "str | list[str] | None" = None,
    https_user: "str | None" = None,
    https_pass: "str | None" = None,
    refspec_branch: str = "*",
    refspec_tag: str = "*",
) -> "Plan":
    """Make sure that `target` is a clone of the repository `name`, at the remote's branch, tag or commit `rev`.

    `branch` is the local branch to be on; without it, whichever is checked out is moved. Git runs as `user`.

    No work is lost unless an argument allows it. `force_reset` allows a move that is no fast-forward and discards
    uncommitted changes; as `remote-changes` it does so only when there is something new. `force_checkout` discards
    them to change branch. `force_clone` empties a `target` that is no repository. `force_fetch` accepts rewritten
    history from the remote.

    With `update_head: false` it only fetches. `sync_tags` deletes the tags that the remote lacks. `identity` is one
    or more SSH keys without a passphrase, on the host or at `salt://`; with it, a server that is not yet known is
    trusted on first use. `https_user` and `https_pass`, and a login inside `name`, are handed to git
    for each contact and never stored.
    """
    rev, remote, bare = operand("rev", rev), operand("remote", remote), bare or mirror
    branch = None if branch is None else operand("branch", branch)
    if force_reset not in (True, False, "remote-changes"):
        raise HostError("`force_reset` must be true, false or remote-changes")
    if bare and rev != "HEAD":
        raise HostError("`rev` does not go with `bare` or `mirror`")
    wishes = Wishes(locals())
    repository = Repository(host, absolute("target", target), user)
    return Update(repository, Remote(name, identity, https_user, https_pass), wishes).plan()


@state("git.detached", ignores=_IGNORED)
def detached(
    host: "Reader",
    name: str,
    rev: str,
    target: str,
    remote: str = "origin",
    user: "str | None" = None,
    force_clone: bool = False,
    force_checkout: bool = False,
    fetch_remote: bool = True,
    hard_reset: bool = False,
    submodules: bool = False,
    identity: "str | list[str] | None" = None,
    https_user: "str | None" = None,
    https_pass: "str | None" = None,
) -> "Plan":
    """Make sure that `target` is a clone of `name` with the branch, tag or commit `rev` checked out, on no branch.

    The remote is not contacted for a commit that is there already, nor with `fetch_remote: false`. `hard_reset`
    discards uncommitted changes. The other arguments are those of `git.latest`.
    """
    rev, remote = operand("rev", rev), operand("remote", remote)
    repository = Repository(host, absolute("target", target), user)
    origin = Remote(name, identity, https_user, https_pass)
    if not repository.exists():
        room = checkout.room_step(repository, force_clone, "force_clone", "forced clone")
        wanted = Revision(rev, origin.refs(repository.outside()))
        steps = [room, checkout.clone_step(repository, origin, f"--origin={remote}")]
        move: "Change | None" = _detach_step(repository, origin, remote, wanted, None, force=True)
    else:
        ours = repository.refs()
        wanted = _revision_for(repository, origin if fetch_remote else None, remote, rev, ours)
        steps = [checkout.address_step(repository, repository.settings(), remote, origin)]
        if hard_reset and repository.is_dirty():
            action, done = "discard uncommitted changes", "discarded uncommitted changes"
            steps.append(step(repository, action, {"forced update": True}, lambda it: it.git("reset", "--hard"), done))
        head = ours.get("HEAD")
        move = None if wanted.is_at(head) else _detach_step(repository, origin, remote, wanted, head, force_checkout)
    modules = checkout.submodules_step(repository, origin, move is not None) if submodules else None
    return combine([*steps, move, modules], f"{target} is at {rev}")


def _revision_for(
    repository: Repository, origin: "Remote | None", remote: str, rev: str, ours: "dict[str, str]"
) -> Revision:
    if checkout.is_commit_id(rev) and repository.commit(rev):
        return Revision(rev, {})
    if origin is not None:
        return Revision(rev, origin.refs(repository))
    known = commit_of(ours, f"refs/remotes/{remote}/{rev}") or commit_of(ours, f"refs/tags/{rev}")
    if known is None:
        raise HostError(f"`{rev}` has not been fetched, and `fetch_remote` is false")
    return Revision(known, {})


def _detach_step(
    repository: Repository, origin: Remote, remote: str, wanted: Revision, head: "str | None", force: bool
) -> Change:
    def detach(writer: "Writer") -> Done:
        clone = repository.using(writer)
        if clone.commit(wanted.id) is None:
            origin.fetch(clone, [f"+refs/heads/*:refs/remotes/{remote}/*", "+refs/tags/*:refs/tags/*"])
        commit = checkout.fetched_commit(clone, origin, wanted)
        clone.git("checkout", "--quiet", "--detach", *["--force"] * force, commit)
        return Done(f"checked out {commit[:7]}", {"HEAD": {"old": head, "new": commit}})

    return Change(f"check out {wanted.name}", {"HEAD": {"old": head, "new": wanted.id}}, detach, checkout.ANY_FILES)


@state("git.cloned", ignores=_IGNORED)
def cloned(
    host: "Reader",
    name: str,
    target: str,
    branch: "str | None" = None,
    user: "str | None" = None,
    identity: "str | list[str] | None" = None,
    https_user: "str | None" = None,
    https_pass: "str | None" = None,
) -> "Plan":
    """Make sure that `target` is a clone of `name`, on `branch` if one is given. It is never updated."""
    repository = Repository(host, absolute("target", target), user)
    wanted = None if branch is None else operand("branch", branch)
    if not repository.exists():
        checkout.room_step(repository, False, "", "")
        options = [f"--branch={wanted}"] if wanted else []
        return checkout.clone_step(repository, Remote(name, identity, https_user, https_pass), *options)
    current = wanted and repository.branch()
    if (
        wanted is None
        or current == wanted
        or (current is None and repository.commit(wanted) == repository.commit("HEAD"))
    ):
        return Unchanged(f"{target} is cloned")
    changes, what = {"branch": {"old": current, "new": wanted}}, f"out {wanted}"
    return step(repository, f"check {what}", changes, lambda it: it.git("checkout", wanted, "--"), f"checked {what}")


@state("git.present", ignores=_IGNORED)
def present(
    host: "Reader",
    name: str,
    force: bool = False,
    bare: bool = True,
    template: "str | None" = None,
    separate_git_dir: "str | None" = None,
    shared: "bool | str | int | None" = None,
    user: "str | None" = None,
) -> "Plan":
    """Make sure that the folder `name` is a repository, by default a bare one. `force` empties it if it is not.

    `template`, `separate_git_dir` and `shared` are the options of `git init`.
    """
    repository = Repository(host, absolute("name", name), user)
    if repository.exists(bare):
        return Unchanged(f"{name} is a repository")

    def create(it: Repository) -> None:
        it.create(bare, template, separate_git_dir, shared)

    creation = step(repository, "create the repository", {"new": name}, create, "created the repository")
    return combine([checkout.room_step(repository, force, "force", "forced init"), creation], "")


@state("git.config_set", ignores=_IGNORED)
def config_set(
    host: "Reader",
    name: str,
    value: "str | int | bool | None" = None,
    multivar: "list[str] | str | None" = None,
    repo: "str | None" = None,
    user: "str | None" = None,
    **options: "Any",
) -> "Plan":
    """Give the key `name` one `value`, or the values `multivar`: in `repo`, or with `global: true` for `user`."""
    config, wanted = Config(host, repo, user, options), values_of(value, multivar)
    old = config.get(name)
    if old == wanted:
        return Unchanged(f"{name} is set")
    changes = {name: {"old": old, "new": wanted}}
    return step(config.repository, f"set {name}", changes, lambda it: config.set(it.host, name, wanted), f"set {name}")


@state("git.config_unset", ignores=_IGNORED)
def config_unset(
    host: "Reader",
    name: str,
    value_regex: "str | None" = None,
    repo: "str | None" = None,
    user: "str | None" = None,
    all: bool = False,
    **options: "Any",
) -> "Plan":
    """Remove the keys that the expression `name` matches whole: from `repo`, or with `global: true` for `user`.

    `value_regex` limits that to some values. Several values of one key are removed only with `all`.
    """
    config = Config(host, repo, user, options)
    found = config.matching(f"^{str(name).lstrip('^').rstrip('$')}$", value_regex)
    if not found:
        return Unchanged("no such key is set")
    several = [key for key, values in found.items() if len(values) > 1]
    if several and not all:
        raise HostError(f"{', '.join(several)} has several values; `all: true` removes them all")

    def unset(it: Repository) -> None:
        for key in found:
            config.unset(it.host, key, value_regex)

    return step(config.repository, f"unset {', '.join(found)}", found, unset, f"unset {', '.join(found)}")
