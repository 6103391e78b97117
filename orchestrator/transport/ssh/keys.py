"""The user's keys, from files and agents. Each is loaded once, when it is first needed."""

import asyncio
import copy
import logging
import os
from base64 import b64encode
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from functools import cache, cached_property

import asyncssh
from asyncssh import SSHCertificate, SSHKeyPair

from orchestrator.transport.ssh.route import Hop

_log = logging.getLogger(__name__)
_DEFAULT_FILES = [f"~/.ssh/id_{kind}" for kind in ("ed25519", "ecdsa", "rsa", "ed25519_sk", "ecdsa_sk")]
_AGENT_SECONDS = 10


class KeyFile:
    """A private key, or only the public half of one that an agent holds."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.locked = False
        self.problem = ""  # why there is no `pair`
        self.pair: SSHKeyPair | None = None
        self._tried: set[str | None] = set()
        self.unlock(None)

    def unlock(self, passphrase: str | None) -> bool:
        if self.pair is None and passphrase not in self._tried and (self.locked or passphrase is None):
            self._tried.add(passphrase)
            try:
                # Checking the user's own RSA key takes a tenth of a second, and OpenSSH does not.
                key = asyncssh.read_private_key(self.path, passphrase, unsafe_skip_rsa_key_validation=True)
                self.pair, self.locked, self.problem = asyncssh.load_keypairs([key])[0], False, ""
            except OSError as error:
                self.problem = error.strerror or str(error)
            except ValueError as error:
                self.locked |= str(error).startswith("Passphrase")
                self.problem = "the passphrase is wrong" if passphrase else str(error)
        return self.pair is not None

    @cached_property
    def public(self) -> bytes | None:
        if self.pair is not None:
            return self.pair.key_public_data
        for path in (self.path, f"{self.path}.pub"):
            with suppress(OSError, ValueError):
                return asyncssh.read_public_key(path).public_data
        return None


class _Agent(asyncssh.SSHAgentClient):
    """One socket for all logins."""

    async def sign(self, key_blob: bytes, data: bytes, flags: int = 0) -> bytes:
        # A login that gives up must still read its answer, or the next one would get it.
        return await asyncio.shield(super().sign(key_blob, data, flags))

    @cached_property
    def keys(self) -> "asyncio.Task[Sequence[SSHKeyPair]]":
        return asyncio.create_task(self._list())

    async def _list(self) -> Sequence[SSHKeyPair]:
        try:
            return await asyncio.wait_for(self.get_keys(), _AGENT_SECONDS)
        except (ValueError, asyncio.TimeoutError) as error:
            _log.info("the SSH agent gives no keys: %s", error)
            return []


def agent_path(hop: Hop) -> str:
    named = hop.options.text("identityagent", "SSH_AUTH_SOCK")
    if named == "SSH_AUTH_SOCK" or (named[:1] == "$" and named[1:].isidentifier()):
        return os.environ.get(named.lstrip("$"), "")
    return hop.options.path(named)


class Keyring:
    def __init__(self, passphrases: Sequence[str]) -> None:
        self._passphrases = passphrases
        self._files: dict[str, KeyFile] = {}
        self._certificates: dict[str, Sequence[SSHCertificate]] = {}
        self._agents: dict[str, _Agent] = {}

    def named(self, hop: Hop) -> list[str]:
        return list(dict.fromkeys([*hop.keys, *hop.options.paths("identityfile")]))

    def files(self, hop: Hop) -> list[KeyFile]:
        """The named ones, and the usual ones unless the configuration names any or allows only the named."""
        only_named = "identityfile" in hop.options.given or (hop.keys and hop.options.flag("identitiesonly"))
        usual = [] if only_named else filter(os.path.exists, map(os.path.expanduser, _DEFAULT_FILES))
        paths = dict.fromkeys([*self.named(hop), *usual])
        self._files.update({path: KeyFile(path) for path in paths if path not in self._files})
        return [self._files[path] for path in paths]

    async def held(self, hop: Hop) -> Sequence[SSHKeyPair]:
        """The agent's keys."""
        if not (path := agent_path(hop)):
            return []
        if path not in self._agents:
            self._agents[path] = _Agent(path)
        return await asyncio.shield(self._agents[path].keys)

    def opened(self, file: KeyFile, hop: Hop) -> SSHKeyPair | None:
        any(file.unlock(passphrase) for passphrase in (hop.passphrase, *self._passphrases))
        return file.pair

    async def offers(self, hop: Hop, passed_over: list[KeyFile]) -> AsyncIterator[tuple[str, SSHKeyPair]]:
        """Keys to try, each with a label. The named ones go first, since six wrong keys end a login."""
        held, named, files = await self.held(hop), self.named(hop), self.files(hop)
        in_agent = {file: [pair for pair in held if _public_half(pair) == file.public] for file in files}
        first = [file for file in files if file.path in named or in_agent[file]]
        for file in first:
            for offer in self._from_file(file, in_agent[file], hop, passed_over):
                yield offer
        for pair in [] if hop.options.flag("identitiesonly") else held:
            if not any(pair in pairs for pairs in in_agent.values()):
                for form in [*self._certified(pair, None, hop), pair]:
                    yield f"{pair.get_comment() or pair.get_algorithm()} (agent)", form
        for file in files:
            for offer in [] if file in first else self._from_file(file, [], hop, passed_over):
                yield offer

    def _from_file(
        self, file: KeyFile, in_agent: list[SSHKeyPair], hop: Hop, passed_over: list[KeyFile]
    ) -> list[tuple[str, SSHKeyPair]]:
        forms = [pair for pair in in_agent if pair.has_cert]
        if pair := next((pair for pair in in_agent if not pair.has_cert), None) or self.opened(file, hop):
            forms += [*self._certified(pair, file, hop), pair]
        if not forms:
            passed_over.append(file)
        return [(file.path + " (certificate)" * form.has_cert, form) for form in forms]

    def _certified(self, pair: SSHKeyPair, file: KeyFile | None, hop: Hop) -> list[SSHKeyPair]:
        beside = [f"{file.path.removesuffix('.pub')}-cert.pub"] if file else []
        forms = []
        for path in [*hop.options.paths("certificatefile"), *beside]:
            for certificate in self._read_certificates(path):
                if certificate.key.public_data == pair.key_public_data:
                    forms.append(copy.copy(pair))
                    forms[-1].set_certificate(certificate)
        return forms

    def _read_certificates(self, path: str) -> Sequence[SSHCertificate]:
        if path not in self._certificates:
            self._certificates[path] = []
            with suppress(OSError, ValueError):
                self._certificates[path] = asyncssh.read_certificate_list(path)
        return self._certificates[path]

    def close(self) -> None:
        for agent in self._agents.values():
            agent.keys.cancel()
            agent.close()


def _public_half(pair: SSHKeyPair) -> bytes:
    """An agent lists a certificate without the key that it is for."""
    return _certified_key(pair.algorithm, pair.public_data) if pair.has_cert else pair.key_public_data


@cache
def _certified_key(algorithm: bytes, certificate: bytes) -> bytes:
    with suppress(ValueError):
        return asyncssh.import_certificate(b"%s %s" % (algorithm, b64encode(certificate))).key.public_data
    return certificate
