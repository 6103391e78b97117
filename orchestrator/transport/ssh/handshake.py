"""One attempt to log in: the host's key is checked, and the user's keys and password are offered."""

import logging
import os
import re
from base64 import b64decode, b64encode
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import asyncssh
from asyncssh.public_key import decode_ssh_public_key

from orchestrator.transport.ssh import algorithms
from orchestrator.transport.ssh.connection import Connection, connect
from orchestrator.transport.ssh.keys import KeyFile, Keyring, agent_path
from orchestrator.transport.ssh.route import Hop
from orchestrator.transport.ssh.trust import HostKey, LoginRefused, Refused, Trust, TryAgain

_log = logging.getLogger(__name__)
_METHODS = "gssapi-with-mic,publickey,keyboard-interactive,password"
_KEEPALIVE_SECONDS = 15


def _host_key(key: asyncssh.SSHKey) -> HostKey:
    return HostKey(key.get_algorithm(), b64encode(key.public_data).decode())


class Handshake(asyncssh.SSHClient):
    def __init__(self, hop: Hop, trust: Trust, keyring: Keyring) -> None:
        self.authenticating = False
        self._hop = hop
        self._trust = trust
        self._passed_over: list[KeyFile] = []
        self._offers = keyring.offers(hop, self._passed_over)
        self._password = None if trust.doubtful else hop.password
        self._tried: list[str] = []
        self._unanswered: str | None = None
        self._takes_password = self._asked = False
        self._verdict: Exception | None = None

    async def connect(self, way: Any) -> Connection:
        """Raises Refused, TryAgain, or what asyncssh does if the connection fails before the login."""
        try:
            return await connect(way, self._hop.host, self._hop.port, lambda: self, **self._arguments())
        except asyncssh.HostKeyNotVerifiable as error:
            if self._verdict is None and self._trust.authorities:
                _log.info("%s: the host's certificate is not valid: %s", self._hop.host, error.reason)
                self._trust.distrust_certificate(error.reason)
                raise TryAgain from None
            raise self._verdict or Refused(f"the host key is not valid: {error.reason}") from None
        except (asyncssh.Error, OSError) as error:
            if self.authenticating:
                raise LoginRefused(self._why_refused(error)) from None
            raise

    def _arguments(self) -> dict[str, Any]:
        """Everything is stated, so that asyncssh reads no file of its own."""
        options, trust = self._hop.options, self._trust
        return {
            "config": None,
            "username": self._hop.user,
            "known_hosts": ((), (), tuple(self._revoked()) if trust.authorities else ()),
            "host_key_alias": options.text("hostkeyalias") or None,
            "server_host_key_algs": algorithms.for_host_key(options, trust.kinds(), bool(trust.authorities)),
            "pubkey_signature_algs": algorithms.for_user_key(options),
            "kex_algs": algorithms.chosen(options, "kexalgorithms"),
            "encryption_algs": algorithms.chosen(options, "ciphers"),
            "mac_algs": algorithms.chosen(options, "macs"),
            "compression_algs": ("zlib@openssh.com", "none")[:: 1 if options.flag("compression") else -1],
            "x509_trusted_certs": None,
            "x509_trusted_cert_paths": None,
            "client_keys": None,
            "agent_path": None,
            "agent_forwarding": self._forwarded_agent(),
            "preferred_auth": self._methods(),
            "gss_host": self._hop.host if options.flag("gssapiauthentication") else None,
            "gss_kex": False,
            "gss_delegate_creds": options.flag("gssapidelegatecredentials"),
            "login_timeout": 0,
            "keepalive_interval": options.seconds("serveraliveinterval") or _KEEPALIVE_SECONDS,
            "keepalive_count_max": max(1, options.number("serveralivecountmax", 3)),
            "utf8_decode_errors": "replace",
        }

    def _revoked(self) -> list[asyncssh.SSHKey]:
        keys = []
        for key in self._trust.revoked():
            with suppress(ValueError):
                keys.append(decode_ssh_public_key(b64decode(key)))
        return keys

    def _methods(self) -> tuple[str, ...]:
        options = self._hop.options
        allowed = {
            "publickey": options.text("pubkeyauthentication").lower() not in ("no", "false"),
            "password": options.flag("passwordauthentication", default=True),
            "keyboard-interactive": options.flag("kbdinteractiveauthentication", default=True),
            "gssapi-with-mic": options.flag("gssapiauthentication"),
        }
        return tuple(filter(allowed.get, options.text("preferredauthentications", _METHODS).split(",")))

    def _forwarded_agent(self) -> str | bool:
        setting = self._hop.options.text("forwardagent", "no")
        if setting.lower() in ("no", "false") or self._trust.doubtful:
            return False
        path = agent_path(self._hop) if setting.lower() in ("yes", "true") else self._hop.options.path(setting)
        return path if os.path.exists(path) else False

    def validate_host_public_key(self, host: str, addr: str, port: int, key: asyncssh.SSHKey) -> bool:
        try:
            self._trust.check(_host_key(key))
        except (Refused, TryAgain) as verdict:
            self._verdict = verdict
            return False
        _log.debug("%s: host key %s", self._hop.host, _host_key(key))
        return True

    def validate_host_ca_key(self, host: str, addr: str, port: int, key: asyncssh.SSHKey) -> bool:
        return _host_key(key).key in self._trust.authorities

    def begin_auth(self, username: str) -> None:
        """The host has now proved that it holds the key."""
        self.authenticating = True
        if self._trust.new_key is not None:
            self._trust.remember(self._trust.new_key)

    def auth_banner_received(self, msg: str, lang: str) -> None:
        _log.debug("%s: banner: %s", self._hop.host, msg[:1000])

    async def public_key_auth_requested(self) -> asyncssh.SSHKeyPair | None:
        async for label, pair in self._offers:
            self._note(label)
            return pair
        return None

    def password_auth_requested(self) -> str | None:
        """Once in all, by either method."""
        password, self._password, self._takes_password = self._password, None, True
        if password is not None:
            self._note("the password")
        return password

    def kbdint_auth_requested(self) -> str | None:
        asked_before, self._asked, self._takes_password = self._asked, True, True
        return None if self._password is None or asked_before else ""

    def kbdint_challenge_received(
        self, name: str, instructions: str, lang: str, prompts: Sequence[tuple[str, bool]]
    ) -> list[str] | None:
        if not prompts:
            return []
        (prompt, echo), *more = prompts
        if not more and not echo and re.search("(?i)pass(?!phrase)", prompt) and self._password is not None:
            return [self.password_auth_requested() or ""]
        self._unanswered = prompts[-1][0].strip()[:100]
        return None

    def _note(self, offer: str) -> None:
        _log.info("%s: offering %s", self._hop.host, offer)
        self._tried.append(offer)

    def _why_refused(self, error: Exception) -> str:
        denied = isinstance(error, asyncssh.PermissionDenied)
        head = "permission denied" if denied else f"the login was cut short ({error})"
        notes = [f"{head} for {self._hop.user}@{self._hop.host}", f"tried {', '.join(self._tried) or 'no key'}"]
        for file in self._passed_over:
            locked = file.locked and file.problem.startswith("Passphrase")
            advice = "it is encrypted; use ssh-add, --ask-passphrase or ORCH_PASSPHRASE" if locked else file.problem
            notes.append(f"could not use {file.path}: {advice}")
        if self._unanswered:
            notes.append(f"the host asks `{self._unanswered}`; for a second factor, reach it with `via: ssh`")
        elif self._takes_password and self._hop.password is None:
            notes.append("the host takes passwords: see --ask-pass")
        return "; ".join(notes)
