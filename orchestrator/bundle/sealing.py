"""Encryption with age, to age, Ed25519 or RSA keys."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyrage

from orchestrator.errors import UsageError
from orchestrator.inventory.source import read_text
from orchestrator.streams import Consumer, Pump


@dataclass(frozen=True, slots=True)
class Recipient:
    """`public` is the key as text, without its comment."""

    public: str
    key: Any


def read_recipients(paths: Sequence[str]) -> list[Recipient]:
    """Each file has one key a line."""
    found = {}
    for path in paths:
        text = read_text(Path(path).expanduser())
        lines = [(number, line.split()) for number, line in enumerate(text.splitlines(), 1)]
        keys = [(number, words) for number, words in lines if words and words[0][0] != "#"]
        if not keys or "PRIVATE KEY" in text or "AGE-SECRET-KEY" in text:
            raise UsageError(f"--encrypt-to: {path} must hold public keys, and no private one")
        for number, words in keys:
            is_age = words[0].startswith("age1")
            public = words[0] if is_age else " ".join(words[:2])
            try:
                found[public] = Recipient(public, (pyrage.x25519 if is_age else pyrage.ssh).Recipient.from_str(public))
            except pyrage.RecipientError:
                raise UsageError(f"{path}:{number}: age encrypts only to age, Ed25519 and RSA keys") from None
    return [found[public] for public in sorted(found)]


def read_identities(paths: Sequence[str], passphrase: Callable[[str], str]) -> list[Any]:
    """`passphrase` is asked for that of a locked key, which is then unlocked in memory."""
    identities = []
    for path in paths:
        text = read_text(Path(path).expanduser())
        lines = [line.strip() for line in text.splitlines() if line.startswith("AGE-SECRET-KEY-")]
        try:
            identities += [pyrage.x25519.Identity.from_str(line) for line in lines] or [_ssh(path, text, passphrase)]
        except (pyrage.IdentityError, ValueError) as error:
            raise UsageError(f"--identity: {path} is no usable age, Ed25519 or RSA private key: {error}") from None
    return identities


def _ssh(path: str, text: str, passphrase: Callable[[str], str]) -> Any:
    try:
        return pyrage.ssh.Identity.from_buffer(text.encode())
    except pyrage.IdentityError:
        from orchestrator.transport.ssh.library import import_asyncssh

    import_asyncssh()
    from asyncssh import KeyImportError, import_private_key

    try:
        key = import_private_key(text)
    except KeyImportError as error:
        if not str(error).startswith("Passphrase"):
            raise
        key = import_private_key(text, passphrase(path))
    return pyrage.ssh.Identity.from_buffer(key.export_private_key())


def seal(pieces: Iterator[bytes], consume: Consumer, recipients: Sequence[Recipient]) -> None:
    keys = [recipient.key for recipient in recipients]
    Pump(pieces, consume).run(lambda source, sink: pyrage.encrypt_io(source, sink, keys))


def unseal(pieces: Iterator[bytes], consume: Consumer, identities: Sequence[Any]) -> None:
    """`pieces` are read to their end, so that an altered member is reported as that, and not as a wrong key."""

    def stream(source: Pump, sink: Pump) -> None:
        try:
            pyrage.decrypt_io(source, sink, list(identities))
        except (pyrage.DecryptError, OSError) as error:
            raise UsageError(f"the keys of --identity do not open this bundle: {error}") from None

    try:
        Pump(pieces, consume).run(stream)
    except UsageError:
        _drain(pieces)
        raise
    _drain(pieces)


def _drain(pieces: Iterator[bytes]) -> None:
    for _ in pieces:
        pass
