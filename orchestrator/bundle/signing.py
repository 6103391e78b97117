"""Signatures, by OpenSSH's own `ssh-keygen -Y`: it knows agents, security keys, certificates and revocation lists."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from orchestrator.errors import UsageError

NAMESPACE = "orch-bundle"
_ARMOURED = re.compile(rb"-----BEGIN SSH SIGNATURE-----\n([A-Za-z0-9+/=]+\n)+-----END SSH SIGNATURE-----\n+")


@dataclass(frozen=True, slots=True)
class Trust:
    """An `allowed_signers` file, and perhaps a list of revoked keys."""

    signers: str
    revoked: str | None = None


@dataclass(frozen=True, slots=True)
class Signer:
    """`principal` is None if nobody was asked whether the key is trusted."""

    key: str
    principal: str | None


def _keygen(*words: str, input: bytes = b"") -> tuple[bool, str]:
    """Whether it succeeded, with its output or its complaint."""
    try:
        done = subprocess.run(["ssh-keygen", *words], input=input, capture_output=True)
    except OSError as error:
        raise UsageError(f"bundles need ssh-keygen, of OpenSSH 8.2 or later: {error.strerror}") from None
    said = done.stderr or done.stdout if done.returncode else done.stdout
    return not done.returncode, said.decode(errors="replace").strip()


def check_key(key: str) -> None:
    """Before the work, whose end is too late to learn that the key is of no use."""
    if not os.path.isfile(key):
        raise UsageError(f"--sign: there is no file {key}")
    is_private = Path(key).read_bytes().startswith(b"-----BEGIN")
    usable, said = _keygen(*(["-y", "-P", ""] if is_private else ["-l"]), "-f", key)
    if not usable and "passphrase" not in said:
        raise UsageError(f"--sign: {said}")


def sign(data: bytes, key: str) -> bytes:
    """With a public key, the agent signs."""
    with TemporaryDirectory() as folder:
        Path(folder, "manifest").write_bytes(data)
        signed, said = _keygen("-q", "-Y", "sign", "-n", NAMESPACE, "-f", key, f"{folder}/manifest")
        if not signed:
            raise UsageError(f"cannot sign with {key}: {said}")
        return Path(folder, "manifest.sig").read_bytes()


def signer_of(data: bytes, signature: bytes, trust: Trust | None) -> Signer:
    """Raises ValueError unless the signature holds and, if `trust` is given, its key is trusted."""
    if not _ARMOURED.fullmatch(signature):
        raise ValueError("its signature is damaged")
    with TemporaryDirectory() as folder:
        path = Path(folder, "signature")
        path.write_bytes(signature)
        holds, said = _keygen("-Y", "check-novalidate", "-n", NAMESPACE, "-s", str(path), input=data)
        if not holds:
            raise ValueError(f"its signature does not hold, so it was altered: {' '.join(said.splitlines())}")
        key = said.replace(" key ", " ").rpartition(" with ")[2]
        return Signer(key, _principal(data, str(path), key, trust) if trust else None)


def _principal(data: bytes, signature: str, key: str, trust: Trust) -> str:
    for path in filter(None, (trust.signers, trust.revoked)):
        if not os.path.isfile(path):
            raise UsageError(f"there is no file {path}")
    files = ["-f", trust.signers, "-s", signature]
    found, principals = _keygen("-Y", "find-principals", *files)
    why = "it lists no such key that is valid now; a line there is `NAME KEY-TYPE KEY`"
    for principal in principals.splitlines() if found else ():
        revoked = ["-r", trust.revoked] if trust.revoked else []
        trusted, why = _keygen("-Y", "verify", *files, *revoked, "-n", NAMESPACE, "-I", principal, input=data)
        if trusted:
            return principal
    raise ValueError(f"it is signed by {key}, which {trust.signers} does not trust: {' '.join(why.splitlines())}")
