"""Functions that read and change git repositories.

Each takes `user`, to run git as; `opts`, for the git command; `git_opts`, for git itself; and `ignore_retcode`. Those
that reach a remote also take `identity`, `https_user` and `https_pass`, as the state `git.latest` does.
"""

from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.providers.git.calls import GitCall, operands_of
from thin_runtime.providers.git.config import Config, values_of
from thin_runtime.providers.git.remote import Remote, split_login
from thin_runtime.providers.git.repository import Repository, names_under, operand, refs_in
from thin_runtime.providers.shell import items_of, words_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader, Writer

_STATUS_WORDS = {"M": "modified", "A": "new", "D": "deleted", "??": "untracked"}


@function("git.version", effect=READS)
def version(host: "Reader", versioninfo: bool = False) -> "Any":
    """Git's version, as text or as a list of numbers."""
    text = Repository(host, None).git("--version").split()[2]
    return [int(part) if part.isdigit() else part for part in text.split(".")] if versioninfo else text


@function("git.revision", effect=READS)
def revision(host: "Reader", cwd: str, rev: str = "HEAD", short: bool = False, **common: "Any") -> str:
    """The ID of a revision."""
    return GitCall(host, cwd, {**common, "opts": ["--short"] * short}).command("rev-parse", rev)


@function("git.rev_parse", effect=READS)
def rev_parse(host: "Reader", cwd: str, rev: "str | None" = None, **common: "Any") -> str:
    """What `git rev-parse` prints."""
    return GitCall(host, cwd, common).command("rev-parse", rev)


@function("git.current_branch", effect=READS)
def current_branch(host: "Reader", cwd: str, **common: "Any") -> str:
    """The branch that is checked out, or HEAD if none is."""
    return GitCall(host, cwd, common).branch() or "HEAD"


@function("git.describe", effect=READS)
def describe(host: "Reader", cwd: str, rev: str = "HEAD", **common: "Any") -> str:
    """A revision's name from the nearest tag, or else its short ID."""
    return GitCall(host, cwd, {**common, "opts": ["--always", *words_of(common.get("opts"))]}).command("describe", rev)


@function("git.diff", effect=READS)
def diff(
    host: "Reader",
    cwd: str,
    item1: "str | None" = None,
    item2: "str | None" = None,
    cached: bool = False,
    paths: "str | list[str] | None" = None,
    **common: "Any",
) -> str:
    """What `git diff` prints."""
    git = GitCall(host, cwd, common)
    git.opts += ["--cached"] * cached
    return git.command("diff", item1, item2, "--", *items_of(paths))


@function("git.status", effect=READS)
def status(host: "Reader", cwd: str, **common: "Any") -> "dict[str, list[str]]":
    """The files that are `modified`, `new`, `deleted` and `untracked`."""
    found: "dict[str, list[str]]" = {}
    entries = iter(GitCall(host, cwd, common).git("status", "-z", "--porcelain").split("\0")[:-1])
    for entry in entries:
        code = entry[:2].strip()
        found.setdefault(_STATUS_WORDS.get(code, code), []).append(entry[3:])
        if code[0] in "RC":
            next(entries)  # its former name
    return found


@function("git.list_branches", effect=READS)
def list_branches(host: "Reader", cwd: str, remote: bool = False, **common: "Any") -> "list[str]":
    """The local branches, or the copies of the remotes' branches."""
    return list(names_under(GitCall(host, cwd, common).refs(), "refs/remotes/" if remote else "refs/heads/"))


@function("git.list_tags", effect=READS)
def list_tags(host: "Reader", cwd: str, **common: "Any") -> "list[str]":
    """The tags."""
    return list(names_under(GitCall(host, cwd, common).refs(), "refs/tags/"))


@function("git.is_worktree", effect=READS)
def is_worktree(host: "Reader", cwd: str, **common: "Any") -> bool:
    """Whether a folder is a work tree that `git worktree add` made."""
    return host.files.kind(f"{cwd}/.git") == "file" and "/worktrees/" in str(host.files.text(f"{cwd}/.git"))


@function("git.merge_base", effect=READS)
def merge_base(
    host: "Reader", cwd: str, refs: "str | list[str]", is_ancestor: bool = False, **common: "Any"
) -> "str | bool":
    """The common ancestor of `refs`, or with `is_ancestor` whether the first leads to the second."""
    git = GitCall(host, cwd, common)
    return git.is_ancestor(*operands_of(*items_of(refs))) if is_ancestor else git.command("merge-base", *items_of(refs))


@function("git.remotes", effect=READS)
def remotes(host: "Reader", cwd: str, redact_auth: bool = True, **common: "Any") -> "dict[str, dict[str, str]]":
    """The `fetch` and `push` address of each remote."""
    found: "dict[str, dict[str, str]]" = {}
    for line in GitCall(host, cwd, common).git("remote", "--verbose").splitlines():
        name, _, rest = line.partition("\t")
        url, _, use = rest.rpartition(" (")
        found.setdefault(name, {})[use.partition(")")[0]] = split_login(url)[0] if redact_auth else url
    return found


@function("git.remote_get", effect=READS)
def remote_get(host: "Reader", cwd: str, remote: str = "origin", **common: "Any") -> "dict[str, str]":
    """The `fetch` and `push` address of one remote."""
    found = remotes(host, cwd, **common)
    if remote not in found:
        raise HostError(f"{cwd} has no remote {remote}")
    return found[remote]


@function("git.ls_remote", effect=READS)
def ls_remote(
    host: "Reader", cwd: "str | None" = None, remote: str = "origin", ref: "str | None" = None, **common: "Any"
) -> "dict[str, str]":
    """The ID of each ref on a remote, which is given by its name or its address."""
    return refs_in(GitCall(host, cwd, common).contacting("ls-remote", remote, ref))


@function("git.remote_refs", effect=READS)
def remote_refs(
    host: "Reader", url: str, heads: bool = False, tags: bool = False, filter: "str | None" = None, **common: "Any"
) -> "dict[str, str]":
    """The ID of each ref at an address, or only of branches or tags."""
    return ls_remote(host, None, url, filter, **{**common, "opts": ["--heads"] * heads + ["--tags"] * tags})


@function("git.clone", effect=WRITES)
def clone(host: "Writer", cwd: str, url: str, name: "str | None" = None, **common: "Any") -> bool:
    """Clone `url` as the folder `cwd`, or as `name` inside it."""
    git = GitCall(host, f"{cwd}/{name}" if name else cwd, common)
    git.remote_at(url).clone(git, *git.opts)
    return True


@function("git.init", effect=WRITES)
def init(
    host: "Writer",
    cwd: str,
    bare: bool = False,
    template: "str | None" = None,
    separate_git_dir: "str | None" = None,
    shared: "bool | str | int | None" = None,
    **common: "Any",
) -> str:
    """Make a repository."""
    git = GitCall(host, cwd, common)
    return git.create(bare, template, separate_git_dir, shared, *git.opts)


@function("git.fetch", effect=WRITES)
def fetch(
    host: "Writer",
    cwd: str,
    remote: "str | None" = None,
    force: bool = False,
    refspecs: "str | list[str] | None" = None,
    **common: "Any",
) -> "dict[str, Any]":
    """Fetch, and give the `new branches`, `updated branches`, `new tags` and `updated tags`."""
    git = GitCall(host, cwd, common)
    git.opts += ["--force"] * force
    before = git.refs()
    git.contacting("fetch", remote or ("origin" if refspecs else None), *items_of(refspecs))
    after = git.refs()
    news: "dict[str, Any]" = {}
    for kind, prefix in (("branches", "refs/remotes/"), ("branches", "refs/heads/"), ("tags", "refs/tags/")):
        for full, new in names_under(after, prefix).items():
            old, name = before.get(prefix + full), full.partition("/")[2] if prefix == "refs/remotes/" else full
            if old == new or name == "HEAD":
                continue
            if old and kind == "branches":
                news.setdefault("updated branches", {})[name] = {"old": old[:7], "new": new[:7]}
            else:
                news.setdefault(f"{'updated' if old else 'new'} {kind}", []).append(name)
    return news


@function("git.pull", effect=WRITES)
def pull(host: "Writer", cwd: str, **common: "Any") -> str:
    """Run `git pull`."""
    return GitCall(host, cwd, common).contacting("pull", None)


@function("git.push", effect=WRITES)
def push(host: "Writer", cwd: str, remote: "str | None" = None, ref: "str | None" = None, **common: "Any") -> str:
    """Run `git push`."""
    return GitCall(host, cwd, common).contacting("push", remote or ("origin" if ref else None), ref)


@function("git.submodule", effect=WRITES)
def submodule(host: "Writer", cwd: str, command: str, **common: "Any") -> str:
    """Run `git submodule COMMAND`."""
    git = GitCall(host, cwd, common)
    git.opts.insert(0, operand("command", command))
    return git.contacting("submodule", None)


@function("git.remote_set", effect=WRITES)
def remote_set(
    host: "Writer", cwd: str, url: str, remote: str = "origin", push_url: "str | None" = None, **common: "Any"
) -> "dict[str, str]":
    """Add a remote or change its address, and give its addresses. No login is stored."""
    git = GitCall(host, cwd, common)
    verb = "set-url" if f"remote.{remote}.url" in git.settings() else "add"
    git.command("remote", verb, remote, Remote(url).url)
    if push_url:
        git.git("remote", "set-url", "--push", remote, Remote(push_url).url)
    return remote_get(host, cwd, remote, **common)


@function("git.checkout", effect=WRITES)
def checkout(host: "Writer", cwd: str, rev: "str | None" = None, force: bool = False, **common: "Any") -> str:
    """Run `git checkout`."""
    git = GitCall(host, cwd, common)
    git.opts[:0] = ["--force"] * force
    return git.command("checkout", rev)


@function("git.branch", effect=WRITES)
def branch(host: "Writer", cwd: str, name: "str | None" = None, **common: "Any") -> bool:
    """Run `git branch`."""
    GitCall(host, cwd, common).command("branch", name)
    return True


@function("git.tag", effect=WRITES)
def tag(host: "Writer", cwd: str, name: str, ref: str = "HEAD", message: "str | None" = None, **common: "Any") -> str:
    """Make a tag, or with `opts=-d` delete one."""
    git = GitCall(host, cwd, common)
    git.opts += [f"--message={message}"] * (message is not None)
    return git.command("tag", name, None if {"-d", "--delete"} & set(git.opts) else ref)


@function("git.add", effect=WRITES)
def add(host: "Writer", cwd: str, filename: str, **common: "Any") -> str:
    """Run `git add`."""
    git = GitCall(host, cwd, common)
    return git.git("add", "--verbose", *git.opts, "--", str(filename))


@function("git.rm", effect=WRITES)
def rm(host: "Writer", cwd: str, filename: str, **common: "Any") -> str:
    """Run `git rm`."""
    git = GitCall(host, cwd, common)
    return git.git("rm", *git.opts, "--", str(filename))


@function("git.commit", effect=WRITES)
def commit(host: "Writer", cwd: str, message: str, filename: "str | None" = None, **common: "Any") -> str:
    """Commit what is staged, or one file."""
    git = GitCall(host, cwd, common)
    git.opts.append(f"--message={message}")
    return git.command("commit", "--", filename)


@function("git.merge", effect=WRITES)
def merge(host: "Writer", cwd: str, rev: "str | None" = None, **common: "Any") -> str:
    """Run `git merge`."""
    return GitCall(host, cwd, common).command("merge", rev)


@function("git.rebase", effect=WRITES)
def rebase(host: "Writer", cwd: str, rev: str = "master", **common: "Any") -> str:
    """Run `git rebase`."""
    return GitCall(host, cwd, common).command("rebase", rev)


@function("git.reset", effect=WRITES)
def reset(host: "Writer", cwd: str, **common: "Any") -> str:
    """Run `git reset`."""
    return GitCall(host, cwd, common).command("reset")


@function("git.stash", effect=WRITES)
def stash(host: "Writer", cwd: str, action: str = "save", **common: "Any") -> str:
    """Run `git stash ACTION`."""
    git = GitCall(host, cwd, common)
    git.opts.insert(0, operand("action", action))
    return git.command("stash")


@function("git.discard_local_changes", effect=WRITES)
def discard_local_changes(host: "Writer", cwd: str, path: str = ".", **common: "Any") -> str:
    """Undo the changes that are not staged."""
    return GitCall(host, cwd, common).command("checkout", "--", path)


@function("git.config_get", effect=READS)
def config_get(
    host: "Reader", key: str, cwd: "str | None" = None, user: "str | None" = None, all: bool = False, **options: "Any"
) -> "Any":
    """A key's last value, or with `all` each; None if it is not set. Without `cwd` the user's own settings are read."""
    values = Config(host, cwd, user, {"global": cwd is None, **options}).get(key)
    return values if all or not values else values[-1]


@function("git.config_get_regexp", "git.config_get_regex", effect=READS)
def config_get_regexp(
    host: "Reader",
    key: str,
    value_regex: "str | None" = None,
    cwd: "str | None" = None,
    user: "str | None" = None,
    **options: "Any",
) -> "dict[str, list[str]]":
    """The values of each key that an expression matches."""
    return Config(host, cwd, user, {"global": cwd is None, **options}).matching(key, value_regex)


@function("git.config_set", effect=WRITES)
def config_set(
    host: "Writer",
    key: str,
    value: "Any" = None,
    multivar: "Any" = None,
    cwd: "str | None" = None,
    user: "str | None" = None,
    add: bool = False,
    **options: "Any",
) -> "list[str] | None":
    """Set a key in `cwd`, or with `global=True` for the user, and give its values. `add` keeps those that it has."""
    config = Config(host, cwd, user, options)
    config.set(host, key, values_of(value, multivar), add)
    return config.get(key)


@function("git.config_unset", effect=WRITES)
def config_unset(
    host: "Writer",
    key: str,
    value_regex: "str | None" = None,
    cwd: "str | None" = None,
    user: "str | None" = None,
    all: bool = False,
    **options: "Any",
) -> bool:
    """Remove a key from `cwd`, or with `global=True` from the user's settings."""
    Config(host, cwd, user, options).unset(host, key, value_regex, all)
    return True
