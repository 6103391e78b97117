"""Every contact with another repository."""

from os.path import expanduser, normpath

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError, Missing
from thin_runtime.providers.git import supplied
from thin_runtime.providers.git.repository import Repository, operand, refs_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Sequence

    from thin_runtime.host.processes import Completed

# Git asks this for the login, which so stays out of argument lists and out of the repository's configuration.
_HELPER = """!f() { printf 'username=%s\\npassword=%s\\n' "$ORCH_GIT_USER" "$ORCH_GIT_PASSWORD"; }; f"""
_SSH = 'ssh -i "$ORCH_GIT_KEY" -o BatchMode=yes -o ConnectTimeout=60 -o ServerAliveInterval=60'


def split_login(url: str) -> "tuple[str, str]":
    """An HTTP(S) address without its `user:password`, and that."""
    scheme, _, rest = url.partition("://")
    authority, slash, path = rest.partition("/")
    login, _, server = authority.rpartition("@")
    return (f"{scheme}://{server}{slash}{path}", login) if scheme in ("http", "https") else (url, "")


class Remote:
    """`url` holds no credentials, and so may be shown and stored."""

    def __init__(self, url: str, identity: "Any" = None, https_user: "Any" = None, https_pass: "Any" = None) -> None:
        self.url, login = split_login(operand("repository address", url))
        self._keys = [str(key) for key in as_list(identity)]
        self._login: "list[str]" = []
        if https_user is not None or https_pass is not None:
            if self.url.startswith("http://"):
                raise HostError("`https_user` and `https_pass` are not sent over plain HTTP")
            self._login = ["" if part is None else str(part) for part in (https_user, https_pass)]
        elif login:
            from urllib.parse import unquote

            self._login = [unquote(part) for part in login.partition(":")[::2]]

    def is_at(self, url: "str | None") -> bool:
        return url is not None and normpath(split_login(url)[0]) == normpath(self.url)

    def contact(self, repository: Repository, *words: str) -> "Completed":
        """Run a git command that may reach this remote. Each key is tried in turn."""
        mirrors = supplied.mirrors_of(repository.host, self.url)
        if mirrors:
            return supplied.run_against(mirrors, repository, words)
        options, env = [], {}
        if self._login and self.url.startswith(("http://", "https://")):
            helper = f"credential.{'/'.join(self.url.split('/')[:3])}.helper"  # a submodule elsewhere gets nothing
            options += ["-c", f"{helper}="] * bool(self._login[1]) + ["-c", f"{helper}={_HELPER}"]
            env = {"ORCH_GIT_USER": self._login[0], "ORCH_GIT_PASSWORD": self._login[1]}
        if not self._keys:
            return repository.run([*options, *words], env)
        for key in self._keys:
            done = _with_key(repository, key, [*options, *words], env)
            if done.ok:
                break
        return done

    def refs(self, repository: Repository, *options: str) -> "dict[str, str]":
        mirror = None if options else supplied.mirrors_of(repository.host, self.url).get(self.url)
        if mirror:
            return supplied.refs_of(mirror)
        done = self.contact(repository, "ls-remote", *options, "--", self.url)
        try:
            return refs_in(done.check().out)
        except HostError as error:
            # In a dry run, the key, the known host or the repository itself may be yet to come.
            raise (Missing if repository.host.pending else HostError)(f"cannot read {self.url}: {error}") from None

    def clone(self, repository: Repository, *options: str) -> None:
        self.contact(repository.outside(), "clone", "--quiet", *options, "--", self.url, str(repository.folder)).check()

    def fetch(self, repository: Repository, refspecs: "Sequence[str]", *options: str) -> None:
        done = self.contact(repository, "fetch", *options, "--", self.url, *refspecs)
        if not done.ok and "[rejected]" in done.err:
            raise HostError(f"the remote's history was rewritten; `force_fetch: true` accepts that: {done.err}")
        done.check()

    def update_submodules(self, repository: Repository) -> None:
        repository.git("submodule", "--quiet", "sync", "--recursive")
        self.contact(repository, "submodule", "update", "--init", "--recursive").check()


def _with_key(repository: Repository, key: str, words: "list[str]", env: "dict[str, str]") -> "Completed":
    host = repository.host
    if key.startswith("salt://"):
        from thin_runtime.providers.owners import uid_of

        with host.sources.open(key).on_disk("identity", 0o400, uid_of(host, repository.user)) as path:
            return _with_key(repository, path, words, env)
    if key.startswith("~"):
        key = expanduser(key)
    if not key.startswith("/"):
        raise HostError(f"`identity` must be an absolute path or a salt:// address, not {key}")
    if host.files.status(key, follow=True) is None:
        raise Missing(f"the identity {key} does not exist")
    env = {**env, "ORCH_GIT_KEY": key}
    # Trees that name a key expect a new server to be accepted. One whose key has changed is still refused.
    done = repository.run(words, {**env, "GIT_SSH_COMMAND": f"{_SSH} -o StrictHostKeyChecking=accept-new"})
    too_old = not done.ok and "accept-new" in done.err  # OpenSSH before 7.6, for which the server must be known
    return repository.run(words, {**env, "GIT_SSH_COMMAND": _SSH}) if too_old else done
