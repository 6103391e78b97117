"""Whether to trust the key that a host shows."""

import logging
import re
import shlex
import subprocess
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from itertools import chain

from orchestrator.errors import Unreachable
from orchestrator.transport.link import LoginSettings
from orchestrator.transport.ssh.known_hosts import Entry, KnownHosts
from orchestrator.transport.ssh.route import Hop

_log = logging.getLogger(__name__)
_KINDS = ("ssh-ed25519", "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521", "ssh-rsa")
_KRL_MAGIC = b"SSHKRL\n\0"


class Refused(Unreachable):
    """The host's key or the login was refused. Another try would not help, and may be held against us."""


class LoginRefused(Refused):
    """The host took none of the keys or passwords."""


@dataclass(frozen=True, slots=True)
class HostKey:
    kind: str
    key: str  # in base64

    def __str__(self) -> str:
        return f"{self.kind} SHA256:{b64encode(sha256(b64decode(self.key)).digest()).decode().rstrip('=')}"


class UnknownKey(Refused):
    def __init__(self, trust: "Trust", key: HostKey) -> None:
        self.trust, self.key = trust, key
        note = f", and its certificate is not valid ({trust.bad_certificate})" if trust.bad_certificate else ""
        super().__init__(
            f"the host key of {trust.name} is unknown{note}: {key}. If that is the right fingerprint, "
            "run again with --accept-new-host-keys"
        )


class TryAgain(Exception):
    """Start the login again, on the terms that `Trust` now gives: it may ask for another kind of key."""


@cache
def _revocations(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise Refused(f"no host key can be trusted without RevokedHostKeys {path}: {error.strerror}") from None


def _in_krl(path: str, key: HostKey) -> bool:
    """Only ssh-keygen reads that format. If it cannot, the key counts as revoked."""
    command = ["ssh-keygen", "-Q", "-f", path, "/dev/stdin"]
    with suppress(OSError):
        return subprocess.run(command, input=f"{key.kind} {key.key}\n".encode(), capture_output=True).returncode != 0
    return True


class Trust:
    """For one login, over all of its attempts."""

    def __init__(self, hop: Hop, settings: LoginSettings, read: Callable[[str], KnownHosts]) -> None:
        options = hop.options
        self.name = hop.known_as
        self.policy = options.choice("stricthostkeychecking", "ask", "yes", "no", "accept-new")
        if settings.accept_new_host_keys and self.policy != "no":
            self.policy = "accept-new"
        self.new_key: HostKey | None = None
        self.bad_certificate = ""
        self.doubtful = False  # a changed key was let through, so no password or agent may go to this host
        own = options.paths("userknownhostsfile", "~/.ssh/known_hosts", "~/.ssh/known_hosts2")
        shared = options.words("globalknownhostsfile", "/etc/ssh/ssh_known_hosts", "/etc/ssh/ssh_known_hosts2")
        self._files = list(map(read, [*own, *shared]))
        self._writable = self._files[0] if own else None
        self._hash = options.flag("hashknownhosts")
        self._answered = settings.trusted_keys
        self._revocation_files = options.paths("revokedhostkeys")
        self._asked_for: str | None = None
        # As in OpenSSH, a line without a port serves for every port of a host that has no line of its own.
        self._portless = hop.host if self.name.startswith("[") else None
        self.authorities = {entry.key for entry in self._marked("@cert-authority")}
        if any(_revocations(path).startswith(_KRL_MAGIC) for path in self._revocation_files):
            self.authorities.clear()  # asyncssh does not show us the certificate, so we could not check it

    def _marked(self, marker: str) -> list[Entry]:
        names = filter(None, (self.name, self._portless))
        return [entry for name in names for file in self._files for entry in file.marked(marker, name)]

    def _listed(self) -> Iterator[Entry]:
        plain = (file.plain(self.name) for file in self._files)
        return chain.from_iterable(chain(plain, (file.hashed(self.name) for file in self._files)))

    def is_listed(self) -> bool:
        return bool(self.authorities) or any(self._listed())

    def distrust_certificate(self, why: str) -> None:
        """As in OpenSSH, the host's plain key may still be known."""
        self.authorities.clear()
        self.bad_certificate = why

    def kinds(self) -> list[str]:
        """The kinds of key to ask for, the likeliest to be known first."""
        listed = {entry.kind for file in self._files for entry in file.plain(self.name)}
        likely = listed or {kind for file in self._files for kind in file.hashed_kinds}
        return sorted(_KINDS, key=lambda kind: (kind != self._asked_for, kind not in likely))

    def revoked(self) -> dict[str, str]:
        """Keys in base64, and where each is revoked."""
        places = {entry.key: entry.place for entry in self._marked("@revoked")}
        for path in self._revocation_files:
            places.update(dict.fromkeys(re.findall(r"\bAAAA\S+", _revocations(path).decode("latin-1")), path))
        return places

    def check(self, key: HostKey) -> None:
        """Returns if the key may be used. Raises Refused or TryAgain."""
        self._check_not_revoked(key)
        if (self.name, key.key) in self._answered or any(file.has(self.name, key.key) for file in self._files):
            return
        known = next(self._listed(), None)
        if known is None:
            self._check_unlisted(key)
        elif known.kind != key.kind and self._asked_for is None:
            self._asked_for = known.kind
            raise TryAgain
        elif self.policy == "no":
            if not self.doubtful:
                _log.warning("warning: the host key of %s has changed, and StrictHostKeyChecking is off", self.name)
                self.doubtful = True
                raise TryAgain
        else:
            known = next((entry for entry in self._listed() if entry.kind == key.kind), known)
            raise Refused(
                f"the host key of {self.name} has changed: it shows {key}, which is not the key in {known.place}. "
                "Someone may be intercepting the connection. If the host was given a new key, remove the old one: "
                + shlex.join(["ssh-keygen", "-f", known.path, "-R", self.name])
            )

    def _check_not_revoked(self, key: HostKey) -> None:
        krls = (path for path in self._revocation_files if _revocations(path).startswith(_KRL_MAGIC))
        if place := self.revoked().get(key.key) or next((path for path in krls if _in_krl(path, key)), None):
            raise Refused(f"the host key of {self.name} is revoked in {place}: {key}. The host needs a new key")

    def _check_unlisted(self, key: HostKey) -> None:
        if self._portless and any(file.has(self._portless, key.key) for file in self._files):
            return
        if self.policy not in ("accept-new", "no"):
            raise UnknownKey(self, key)
        self.new_key = key

    def remember(self, key: HostKey) -> None:
        if self._writable is None or self._writable.has(self.name, key.key):
            return
        try:
            self._writable.add(self.name, key.kind, key.key, self._hash)
            _log.info("%s: added the host key %s to %s", self.name, key, self._writable.path)
        except OSError as error:
            _log.warning("warning: cannot add the key of %s to %s: %s", self.name, self._writable.path, error.strerror)
