"""The arguments that all git functions take."""

import os

from thin_runtime.common.errors import HostError
from thin_runtime.providers.git.remote import Remote
from thin_runtime.providers.git.repository import Repository, absolute, operand
from thin_runtime.providers.shell import words_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader
    from thin_runtime.host.processes import Completed

_LOGIN = ("identity", "https_user", "https_pass")
_COMMON = {"user", "opts", "git_opts", "ignore_retcode", "password", "output_encoding", "saltenv", *_LOGIN}


class GitCall(Repository):
    def __init__(self, host: "Reader", cwd: "str | None", common: "dict[str, Any]") -> None:
        unknown = sorted(set(common) - _COMMON)
        if unknown:
            raise HostError(f"there is no argument `{unknown[0]}`")
        folder = cwd and absolute("cwd", os.path.expanduser(cwd))
        super().__init__(host, folder, common.get("user"), words_of(common.get("git_opts")))
        self.opts = words_of(common.get("opts"))
        self._common = common

    def _checked(self, done: "Completed") -> "Completed":
        return done if self._common.get("ignore_retcode") else done.check()

    def command(self, name: str, *operands: "Any") -> str:
        """Operands that are None are left out."""
        return self._checked(self.run([name, *self.opts, *operands_of(*operands)])).out

    def remote_at(self, url: str) -> Remote:
        return Remote(url, *(self._common.get(key) for key in _LOGIN))

    def contacting(self, name: str, remote: "str | None", *operands: "Any") -> str:
        """`remote` is a remote's name, an address, or None for the default."""
        urls = self.settings().get(f"remote.{remote or 'origin'}.url") if self.folder else None
        target = self.remote_at(urls[0] if urls else remote or "origin")
        first = remote if urls or remote is None else target.url
        return self._checked(target.contact(self, name, *self.opts, *operands_of(first, *operands))).out


def operands_of(*values: "Any") -> "list[str]":
    return ["--" if value == "--" else operand("name", value) for value in values if value is not None]
