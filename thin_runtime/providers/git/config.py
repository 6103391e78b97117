"""Git's configuration, of a repository or of a user."""

from thin_runtime.common.errors import HostError, Missing
from thin_runtime.providers.git.repository import Repository, absolute, operand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader


def values_of(value: "Any", multivar: "Any") -> "list[str]":
    if (value is None) == (multivar is None):
        raise HostError("give either `value` or `multivar`")
    if multivar is None:
        return [str(value)]
    return [str(item) for item in multivar] if isinstance(multivar, list) else str(multivar).split(",")


class Config:
    """`options` may hold `global`, which Python allows no parameter to be called."""

    def __init__(self, host: "Reader", repo: "str | None", user: "str | None", options: "dict[str, Any]") -> None:
        unknown = sorted(set(options) - {"global", "password", "output_encoding", "ignore_retcode"})
        if unknown:
            raise HostError(f"there is no argument `{unknown[0]}`")
        if not options.get("global") and not repo:
            raise HostError("name the repository, or set `global: true`")
        folder = None if options.get("global") else absolute("repo", repo)
        self.repository = Repository(host, folder, user)
        if folder and host.pending and not (self.repository.exists() or self.repository.exists(bare=True)):
            raise Missing(f"{folder} is not a repository")
        self._scope = "--local" if folder else "--global"

    def get(self, key: str) -> "list[str] | None":
        found = self.repository.answer("config", self._scope, "--null", "--get-all", operand("key", key))
        return None if found is None else found.split("\0")[:-1]

    def matching(self, key_regex: str, value_regex: "Any" = None) -> "dict[str, list[str]]":
        return self.repository.settings([self._scope], [key_regex] + [str(value_regex)] * (value_regex is not None))

    def set(self, host: "Reader", key: str, values: "list[str]", add: bool = False) -> None:
        for number, value in enumerate(values):
            how = "--add" if add or number else "--replace-all"
            self.repository.using(host).git("config", self._scope, how, "--", key, value)

    def unset(self, host: "Reader", key: str, value_regex: "Any" = None, every: bool = True) -> None:
        pattern = [] if value_regex is None else [str(value_regex)]
        how = "--unset-all" if every else "--unset"
        self.repository.using(host).git("config", self._scope, how, "--", key, *pattern)
