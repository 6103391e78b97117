"""Bringing a repository up to date with a remote."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Change, Done, combine
from thin_runtime.providers.git import checkout
from thin_runtime.providers.git.checkout import Revision, step
from thin_runtime.providers.git.repository import commit_of, names_under

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Writer
    from thin_runtime.providers.git.remote import Remote
    from thin_runtime.providers.git.repository import Repository


class Wishes:
    """The arguments of `git.latest` that steer an update."""

    rev: str
    branch: "str | None"
    remote: str
    update_head: bool
    force_checkout: bool
    force_clone: bool
    force_fetch: bool
    force_reset: "bool | str"
    submodules: bool
    bare: bool
    mirror: bool
    fetch_tags: bool
    sync_tags: bool
    depth: "int | None"
    refspec_branch: str
    refspec_tag: str

    def __init__(self, arguments: "dict[str, Any]") -> None:
        for name in Wishes.__annotations__:
            setattr(self, name, arguments[name])


def _matching(names: "dict[str, str]", pattern: str) -> "dict[str, str]":
    """A refspec's pattern has at most one star."""
    start, star, end = pattern.partition("*")
    return {n: id_ for n, id_ in names.items() if (n.startswith(start) and n.endswith(end) if star else n == pattern)}


class Update:
    """Plans from what the remote lists, so that a run with nothing to do fetches nothing."""

    def __init__(self, repository: "Repository", remote: "Remote", wishes: Wishes) -> None:
        self._repository = repository
        self._remote = remote
        self._wishes = wishes
        self._depth = [] if wishes.depth is None else [f"--depth={wishes.depth}"]
        self._exists = repository.exists(wishes.bare)
        self._room = None
        if not self._exists:
            self._room = checkout.room_step(repository, wishes.force_clone, "force_clone", "forced clone")
        self._theirs = remote.refs(repository if self._exists else repository.outside())
        self._ours = repository.refs() if self._exists else {}
        self._settings = repository.settings() if self._exists else {}

    def plan(self) -> "Plan":
        wishes = self._wishes
        is_empty = wishes.rev == "HEAD" and "HEAD" not in self._theirs
        wanted = None if wishes.bare or is_empty else Revision(wishes.rev, self._theirs)
        if wanted and self._depth and wanted.kind == "commit":
            raise HostError("with `depth`, `rev` must name a branch or a tag")
        if not self._exists:
            return combine([self._room, *self._first_steps(wanted)], "")
        steps = [checkout.address_step(self._repository, self._settings, wishes.remote, self._remote)]
        if wishes.bare:
            steps.append(self._bare_step())
        elif wanted:
            steps += self._later_steps(wanted)
        elif "HEAD" in self._ours:
            raise HostError("the remote is empty or has no default branch, but the checkout has commits")
        return combine(steps, f"{self._repository.folder} is up to date")

    def _first_steps(self, wanted: "Revision | None") -> "list[Change | None]":
        wishes = self._wishes
        options = ["--mirror"] if wishes.mirror else ["--bare"] if wishes.bare else [f"--origin={wishes.remote}"]
        if self._depth and wanted and wanted.kind != "head":
            options.append(f"--branch={wanted.name}")
        clone = checkout.clone_step(self._repository, self._remote, *options, *self._depth)
        if wanted is None:
            return [clone]

        def place(writer: "Writer") -> Done:
            repository = self._repository.using(writer)
            commit = checkout.fetched_commit(repository, self._remote, wanted, *self._depth)
            if wishes.branch:
                repository.git("checkout", "--quiet", "--force", "-B", wishes.branch, commit)
            elif repository.commit("HEAD") != commit:
                repository.git("reset", "--quiet", "--hard", commit)
            self._track(repository, wanted)
            return Done(f"checked out {wanted.name}", {"revision": {"old": None, "new": commit}})

        placing = Change(f"check out {wanted.name}", {"revision": {"old": None, "new": wanted.id}}, place)
        return [clone, placing, self._submodules_step(moved=True)]

    def _submodules_step(self, moved: bool) -> "Change | None":
        return checkout.submodules_step(self._repository, self._remote, moved) if self._wishes.submodules else None

    def _bare_step(self) -> "Change | None":
        prefixes = ["refs/"] if self._wishes.mirror else ["refs/heads/"] + ["refs/tags/"] * self._wishes.fetch_tags
        changed = {}
        for prefix in prefixes:
            ours, theirs = names_under(self._ours, prefix), names_under(self._theirs, prefix)
            for name in {**ours, **theirs} if self._wishes.mirror else theirs:
                if ours.get(name) != theirs.get(name):
                    changed[prefix + name] = {"old": ours.get(name), "new": theirs.get(name)}
        if not changed:
            return None
        refspecs = [f"{prefix}*:{prefix}*" for prefix in prefixes]
        options = ["--force", "--prune"] if self._wishes.mirror else ["--force"] * self._wishes.force_fetch
        return step(
            self._repository,
            "fetch",
            {"refs": changed},
            lambda it: self._remote.fetch(it, refspecs, *options, *self._depth),
            f"fetched {len(changed)} refs",
        )

    def _later_steps(self, wanted: Revision) -> "list[Change | None]":
        wishes, head = self._wishes, self._ours.get("HEAD")
        current = self._repository.branch()
        switching = wishes.branch is not None and wishes.branch != current
        tag = commit_of(self._ours, wanted.ref) if wanted.kind == "tag" else None
        if tag and tag != wanted.id and not wishes.force_reset:
            raise HostError(f"the tag {wanted.name} has moved on the remote; `force_reset: true` follows it")
        moving = switching or (wishes.update_head and not wanted.is_at(head))
        resetting = wishes.force_reset is True and wanted.is_at(head) and self._repository.is_dirty()
        move = self._move_step(wanted, switching) if moving or resetting else None
        steps = [self._fetch_step(wanted, moving), move]
        if move is None and wishes.update_head and current and self._upstream(wanted) != self._tracked(current):
            upstream = {"old": self._tracked(current), "new": self._upstream(wanted)}
            if wanted.kind != "head":
                action, changes = "set the tracked branch", {"upstream": upstream}
                steps.append(step(self._repository, action, changes, lambda it: self._track(it, wanted), action))
        return [*steps, self._submodules_step(moved=move is not None)]

    def _fetch_step(self, wanted: Revision, moving: bool) -> "Change | None":
        wishes = self._wishes
        ours, theirs = names_under(self._ours, "refs/tags/"), names_under(self._theirs, "refs/tags/")
        all_tags = wishes.fetch_tags and not self._depth
        followed = _matching(theirs, wishes.refspec_tag) if all_tags else {}
        new = sorted(name for name, id_ in followed.items() if ours.get(name) != id_)
        gone = sorted(set(ours) - set(theirs)) if wishes.sync_tags else []
        changes: "dict[str, Any]" = {key: tags for key, tags in (("new_tags", new), ("deleted_tags", gone)) if tags}
        tracking = self._ours.get(f"refs/remotes/{wishes.remote}/{wanted.name}")
        stale = tracking != wanted.id if wanted.kind == "branch" else not wanted.is_at(self._ours.get("HEAD"))
        if not changes and not (stale and (moving or self._repository.commit(wanted.id) is None)):
            return None

        def fetch(repository: "Repository") -> None:
            options = ["--no-tags", *self._depth] + ["--force"] * bool(wishes.force_fetch or self._depth)
            self._remote.fetch(repository, self._refspecs(wanted, all_tags), *options)
            checkout.fetched_commit(repository, self._remote, wanted, *self._depth)
            if gone:
                repository.git("tag", "--delete", "--", *gone)

        return step(self._repository, "fetch", changes, fetch, "fetched")

    def _refspecs(self, wanted: Revision, all_tags: bool) -> "list[str]":
        wishes = self._wishes
        branches = [] if self._depth else [wishes.refspec_branch]
        tags = [wishes.refspec_tag] if all_tags else []
        if wanted.kind in ("branch", "tag"):
            patterns = branches if wanted.kind == "branch" else tags
            if not any(_matching({wanted.name: ""}, pattern) for pattern in patterns):
                patterns.append(wanted.name)
        refspecs = [f"refs/heads/{name}:refs/remotes/{wishes.remote}/{name}" for name in branches]
        return refspecs + [f"+refs/tags/{name}:refs/tags/{name}" for name in tags] or ["HEAD"]

    def _move_step(self, wanted: Revision, switching: bool) -> Change:
        wishes, head = self._wishes, self._ours.get("HEAD")
        base = self._ours.get(f"refs/heads/{wishes.branch}") if switching else head
        dirty = head is not None and self._repository.is_dirty()
        if dirty and not (wishes.force_checkout if switching else wishes.force_reset):
            argument = "force_checkout" if switching else "force_reset"
            raise HostError(f"{self._repository.folder} has uncommitted changes; `{argument}: true` discards them")

        def changes_for(repository: "Repository", commit: "str | None") -> "dict[str, Any]":
            changes: "dict[str, Any]" = {}
            if (commit and self._loses_commits(repository, base, commit)) or dirty:
                changes["forced update"] = True
            if not wanted.is_at(head):
                changes["revision"] = {"old": head, "new": commit or wanted.id}
            if switching:
                changes["local branch"] = {"old": repository.branch(), "new": wishes.branch}
            return changes

        def move(writer: "Writer") -> Done:
            repository = self._repository.using(writer)
            commit = checkout.fetched_commit(repository, self._remote, wanted, *self._depth)
            changes = changes_for(repository, commit)
            if switching:
                repository.git("checkout", "--quiet", *["--force"] * dirty, "-B", str(wishes.branch), commit)
            elif "forced update" in changes or self._depth or head is None:
                repository.git("reset", "--quiet", "--hard", commit)
            else:
                repository.git("merge", "--quiet", "--ff-only", commit)
            self._track(repository, wanted)
            return Done(f"{'reset' if 'forced update' in changes else 'moved'} to {commit[:7]}", changes)

        predicted = changes_for(self._repository, self._repository.commit(wanted.id))
        return Change(f"move to {wanted.id[:7]}", predicted, move, checkout.ANY_FILES)

    def _loses_commits(self, repository: "Repository", base: "str | None", commit: str) -> bool:
        """Fails unless `force_reset` allows that."""
        if base is None or repository.is_ancestor(base, commit):
            return False
        fetched = [id_ for ref, id_ in self._ours.items() if ref.startswith(("refs/remotes/", "refs/tags/"))]
        if self._depth and base in fetched:
            return False  # a shallow history cannot show the way, but the commit came from the remote
        if not self._wishes.force_reset:
            raise HostError(
                f"going from {base[:7]} to {commit[:7]} is not a fast-forward; `force_reset: true` allows it"
            )
        return True

    def _upstream(self, wanted: Revision) -> "str | None":
        return f"{self._wishes.remote}/{wanted.name}" if wanted.kind == "branch" else None

    def _tracked(self, branch: str) -> "str | None":
        remote, ref = (self._settings.get(f"branch.{branch}.{key}", [""])[-1] for key in ("remote", "merge"))
        return f"{remote}/{ref[len('refs/heads/') :]}" if remote and ref else None

    def _track(self, repository: "Repository", wanted: Revision) -> None:
        branch = None if wanted.kind == "head" else repository.branch()
        if branch is None:
            return
        for key, value in (("remote", self._wishes.remote), ("merge", wanted.ref)):
            if wanted.kind == "branch":
                repository.git("config", f"branch.{branch}.{key}", value)
            else:
                repository.run(["config", "--unset-all", f"branch.{branch}.{key}"])  # it may not be set
