"""Running git in one folder, as one user."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.text import to_text
from thin_runtime.host.access import Writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Mapping, Sequence

    from thin_runtime.host.access import Reader
    from thin_runtime.host.processes import Completed

# Nothing waits for a person or for a stalled server, and looking does not refresh the index.
_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GIT_EDITOR": "true",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_HTTP_LOW_SPEED_LIMIT": "1",
    "GIT_HTTP_LOW_SPEED_TIME": "300",
}


def operand(what: str, value: object) -> str:
    """A user's word that git must not take for an option."""
    word = "" if value is None else str(value)
    if not word or word.startswith("-"):
        raise HostError(f"`{word}` is not a valid {what}")
    return word


def absolute(what: str, path: object) -> str:
    if not str(path).startswith("/"):
        raise HostError(f"`{what}` must be an absolute path, not {path}")
    return str(path).rstrip("/") or "/"


def refs_in(listing: str) -> "dict[str, str]":
    """Lines of an ID and a name, as `ls-remote` and `show-ref` print them."""
    pairs = (line.split(None, 1) for line in listing.splitlines())
    return {pair[1]: pair[0] for pair in pairs if len(pair) == 2 and pair[0] != "ref:"}


def names_under(refs: "Mapping[str, str]", prefix: str) -> "dict[str, str]":
    return {name[len(prefix) :]: id_ for name, id_ in refs.items() if name.startswith(prefix) and name[-3:] != "^{}"}


def commit_of(refs: "Mapping[str, str]", name: str) -> "str | None":
    return refs.get(name + "^{}") or refs.get(name)


class Repository:
    """`folder` is None for commands that need no repository."""

    def __init__(
        self, host: "Reader", folder: "str | None", user: "str | int | None" = None, options: "Sequence[str]" = ()
    ) -> None:
        self.host = host
        self._options = options
        self.folder = folder
        self.user = user or None

    def using(self, host: "Reader") -> "Repository":
        return Repository(host, self.folder, self.user, self._options)

    def outside(self) -> "Repository":
        """For commands that run before the folder is there."""
        return Repository(self.host, None, self.user, self._options)

    def create(self, bare: bool, template: object, separate_git_dir: object, shared: object, *options: str) -> str:
        if isinstance(shared, int):
            shared = str(shared).lower() if isinstance(shared, bool) else f"0{shared}"  # YAML has read 0660 as 660
        named = {"template": template, "separate-git-dir": separate_git_dir, "shared": shared}
        words = ["--bare"] * bare + [f"--{key}={value}" for key, value in named.items() if value is not None]
        return self.outside().git("init", *words, *options, "--", str(self.folder))

    def run(self, words: "Sequence[str]", env: "Mapping[str, str] | None" = None) -> "Completed":
        """Only a Writer's repository may be given words that change it."""
        run = self.host.change if isinstance(self.host, Writer) else self.host.run
        return run(
            ["git", *self._options, *words], cwd=self.folder or "/", env={**_UNATTENDED, **(env or {})}, user=self.user
        )

    def git(self, *words: str) -> str:
        return self.run(words).check().out

    def answer(self, *words: str) -> "str | None":
        """For commands that exit with 1 to say no."""
        done = self.run(words)
        return None if done.retcode == 1 else done.check().out

    def exists(self, bare: bool = False) -> bool:
        """Whether the folder is itself a repository: one that only lies inside another is not."""
        return self.host.files.status(f"{self.folder}/{'HEAD' if bare else '.git'}", follow=True) is not None

    def refs(self) -> "dict[str, str]":
        return refs_in(self.answer("show-ref", "--head", "--dereference") or "")

    def commit(self, rev: str) -> "str | None":
        """The full ID, if the commit is here."""
        done = self.run(["rev-parse", "--quiet", "--verify", rev + "^{commit}"])
        return done.out if done.ok else None

    def branch(self) -> "str | None":
        """None if HEAD is detached."""
        name = self.answer("symbolic-ref", "--quiet", "HEAD")
        return name and name[len("refs/heads/") :]

    def is_dirty(self) -> bool:
        """Whether tracked files differ from HEAD."""
        return bool(self.git("status", "--porcelain", "--untracked-files=no", "--ignore-submodules"))

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.answer("merge-base", "--is-ancestor", older, newer) is not None

    def submodules_differ(self) -> bool:
        if self.host.files.status(f"{self.folder}/.gitmodules") is None:
            return False
        return any(line[:1] in "-+" for line in self.git("submodule", "status", "--recursive").splitlines())

    def settings(
        self, scope: "Sequence[str]" = ("--local",), matching: "Sequence[str]" = (".",)
    ) -> "dict[str, list[str]]":
        """The values of each key. `matching` is an expression for keys, and perhaps one for values."""
        done = self.run(["config", *scope, "--null", "--get-regexp", "--", *matching])
        found: "dict[str, list[str]]" = {}
        for entry in to_text(b"" if done.retcode == 1 else done.check().stdout).split("\0")[:-1]:
            key, _, value = entry.partition("\n")
            found.setdefault(key, []).append(value)
        return found
