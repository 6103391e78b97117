"""The `gpg` and `age` renderers. Plain text stays in memory, and each ciphertext is decrypted once in a run."""

import asyncio
import os
import re
from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from orchestrator import yaml_io
from orchestrator.bridge import wait_for
from orchestrator.fileserver.site import Site
from orchestrator.programs import kept, once, output_of
from orchestrator.render.scope import Scope
from thin_runtime.common.binding import as_list
from thin_runtime.common.text import to_bytes, to_text

GPG_SECONDS = 120  # long enough to type a passphrase
_GPG_AT_ONCE = 4  # gpg-agent runs out of locked memory under many more
_SALT_KEYS = "/etc/salt/gpgkeys"

# A block that is cut short is taken too, so that it fails and is not written to a host as it is.
_ARMOUR = {
    kind: re.compile(rf"-----BEGIN {label}-----.*?(?:-----END {label}-----|\Z)", re.DOTALL)
    for kind, label in {"gpg": "PGP MESSAGE", "age": "AGE ENCRYPTED FILE"}.items()
}


def decrypt(kind: str, data: Any, scope: Scope) -> Any:
    """A copy of `data` in which each armoured block, in text at any depth, is plain. Raises ValueError."""
    if kind not in _ARMOUR:
        raise ValueError(f"there is no way to decrypt called `{kind}`; choose from {', '.join(_ARMOUR)}")
    armour = _ARMOUR[kind]
    places: dict[str, str] = {}
    _each_text(data, "", lambda text, place: places.update(dict.fromkeys(armour.findall(text), place)))
    if not places:
        return data
    plain = dict(zip(places, wait_for(_open_all(kind, places, scope.site)), strict=True))
    for secret in plain.values():
        scope.note_secret(secret.rstrip("\n"))
        if isinstance(data, str):  # a whole file, of which a later renderer will make values
            with suppress(yaml_io.YamlError):
                scope.note_secret(yaml_io.load(secret))

    def opened(text: str, _: str) -> str | bytes:
        replaced, count = armour.subn(lambda block: plain[block[0]], text)
        return _text_or_bytes(replaced.rstrip("\n")) if count else text

    return _each_text(data, "", opened)


def _each_text(data: Any, place: str, change: Callable[[str, str], Any]) -> Any:
    if isinstance(data, dict):
        return {key: _each_text(item, f"{place}:{key}", change) for key, item in data.items()}
    if isinstance(data, list):
        return [_each_text(item, f"{place}:{at}", change) for at, item in enumerate(data)]
    return change(data, place[1:]) if isinstance(data, str) else data


def _text_or_bytes(text: str) -> str | bytes:
    """A secret that is not UTF-8, such as a keytab, is bytes, as in Salt."""
    return to_bytes(text) if re.search("[\udc80-\udcff]", text) else text


async def _open_all(kind: str, places: dict[str, str], site: Site) -> list[str]:
    open_one = _gpg if kind == "gpg" else _age
    work = (once(site, block, partial(open_one, _straightened(block), site)) for block in places)
    results = await asyncio.gather(*work, return_exceptions=True)
    plain = []
    for place, result in zip(places.values(), results, strict=True):
        if isinstance(result, ValueError):
            raise ValueError(f"{kind} cannot decrypt {f'`{place}`' if place else 'the text'}: {result}")
        if isinstance(result, BaseException):
            raise result
        plain.append(to_text(result))
    return plain


def _straightened(block: str) -> list[str]:
    """Its lines. A block may be indented, or written on one line with `\\n`."""
    return [line.strip() for line in block.replace("\\n", "\n").splitlines()]


async def _gpg(lines: list[str], site: Site) -> bytes:
    folder = site.spec.options.get("gpg_keydir") or (_SALT_KEYS if os.access(_SALT_KEYS, os.R_OK) else None)
    home = ["--homedir", os.path.expanduser(str(folder))] if folder else []
    if home and not os.path.isdir(home[1]):
        raise ValueError(f"gpg_keydir: there is no folder {folder}")
    argv = ["gpg", *home, "--batch", "--quiet", "--no-tty", "--skip-verify", "--output", "-", "--decrypt"]
    async with kept(site, _gpg, lambda: asyncio.Semaphore(_GPG_AT_ONCE)):
        return await output_of(argv, GPG_SECONDS, to_bytes("\n".join([*lines, ""])))


async def _age(lines: list[str], site: Site) -> bytes:
    import pyrage

    identities = kept(site, _age, lambda: _identities(site.spec.options.get("age_identity")))
    try:
        plain: bytes = pyrage.decrypt(b64decode("".join(lines[1:-1])), identities)
    except (pyrage.DecryptError, OSError) as error:
        raise ValueError(str(error)) from None
    return plain


def _identities(paths: Any) -> list[Any]:
    import pyrage

    if not paths:
        raise ValueError("name the file that holds the key with the option age_identity")
    identities = []
    for path in as_list(paths):
        try:
            content = Path(str(path)).expanduser().read_bytes()
            lines = (line.strip() for line in to_text(content).splitlines())
            own = [pyrage.x25519.Identity.from_str(line) for line in lines if line.startswith("AGE-SECRET-KEY-")]
            identities += own or [pyrage.ssh.Identity.from_buffer(content)]
        except OSError as error:
            raise ValueError(f"age_identity: {path}: {error.strerror}") from None
        except pyrage.IdentityError:
            raise ValueError(f"{path} holds no age key, nor an Ed25519 or RSA key without a passphrase") from None
    return identities
