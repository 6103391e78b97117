"""The steps that the git states share."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Change, Done
from thin_runtime.providers.git.remote import split_login
from thin_runtime.providers.git.repository import commit_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Mapping

    from thin_runtime.host.access import Writer
    from thin_runtime.providers.git.remote import Remote
    from thin_runtime.providers.git.repository import Repository

ANY_FILES = {("anything", ""): True}  # a dry run cannot know what a commit holds


class Revision:
    """What `rev` means on a remote. `kind` is `head`, `branch`, `tag` or `commit`; a commit's `id` may be short."""

    def __init__(self, rev: str, refs: "Mapping[str, str]") -> None:
        self.name = rev
        for kind, ref in (("head", rev), ("branch", f"refs/heads/{rev}"), ("tag", f"refs/tags/{rev}")):
            found = commit_of(refs, ref)
            if found and (kind != "head" or rev == "HEAD"):
                self.kind, self.ref, self.id = kind, ref, found
                return
        if not is_commit_id(rev):
            raise HostError(f"the remote has no branch or tag `{rev}`")
        self.kind, self.ref, self.id = "commit", rev.lower(), rev.lower()

    def is_at(self, commit: "str | None") -> bool:
        return commit is not None and commit.startswith(self.id)


def is_commit_id(rev: str) -> bool:
    return 4 <= len(rev) <= 64 and not rev.lower().strip("0123456789abcdef")


def step(
    repository: "Repository", action: str, changes: "dict[str, Any]", work: "Callable[[Repository], object]", done: str
) -> Change:
    """A change that turns out as predicted, or fails."""

    def apply(writer: "Writer") -> Done:
        work(repository.using(writer))
        return Done(done, changes)

    return Change(action, changes, apply, dict(ANY_FILES))


def room_step(repository: "Repository", force: bool, argument: str, label: str) -> "Change | None":
    """Empty the folder for a new repository, if `force` allows it."""
    folder, files = str(repository.folder), repository.host.files
    if files.kind(folder, follow=True) not in (None, "directory"):
        raise HostError(f"{folder} exists, and is not a folder")
    if not files.names(folder):
        return None
    if not force or folder == "/":
        advice = f"; `{argument}: true` deletes what it holds" if argument and not force else ""
        raise HostError(f"{folder} is neither empty nor a git repository{advice}")

    def empty(writer: "Writer") -> Done:
        for name in writer.files.names(folder):
            writer.files.remove(f"{folder}/{name}")
        return Done(f"emptied {folder}", {label: True})

    return Change(f"empty {folder}", {label: True}, empty)


def clone_step(repository: "Repository", remote: "Remote", *options: str) -> Change:
    target = str(repository.folder)
    changes = {"new": f"{remote.url} => {target}"}
    what = f"{remote.url} to {target}"
    change = step(repository, f"clone {what}", changes, lambda it: remote.clone(it, *options), f"cloned {what}")
    change.effects["path", repository.host.files.real_path(target)] = "directory"
    return change


def address_step(
    repository: "Repository", settings: "Mapping[str, list[str]]", name: str, remote: "Remote"
) -> "Change | None":
    """Point the remote called `name` at the right address."""
    old = settings.get(f"remote.{name}.url", [""])[0]
    if remote.is_at(old):
        return None
    changes = {f"remotes/{name}": {"old": split_login(old)[0] or None, "new": remote.url}}
    words = ("remote", "set-url" if old else "add", name, remote.url)
    what = f"the remote {name} to {remote.url}"
    return step(repository, f"set {what}", changes, lambda it: it.git(*words), f"set {what}")


def submodules_step(repository: "Repository", remote: "Remote", moved: bool) -> "Change | None":
    """After HEAD has `moved`, it is not known beforehand what the submodules need."""
    if not moved and not repository.submodules_differ():
        return None
    changes = {} if moved else {"submodules": "updated"}
    return step(repository, "update the submodules", changes, remote.update_submodules, "updated the submodules")


def fetched_commit(repository: "Repository", remote: "Remote", wanted: Revision, *options: str) -> str:
    """The full ID of a revision. One that no fetched branch or tag leads to is asked for by itself."""
    commit = repository.commit(wanted.id)
    if commit is None:
        remote.contact(repository, "fetch", *options, "--", remote.url, wanted.ref)
        commit = repository.commit(wanted.id)
    if commit is None:
        raise HostError(f"{remote.url} has no revision `{wanted.name}`")
    return commit
