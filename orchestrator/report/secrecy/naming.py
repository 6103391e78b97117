"""Which values are secret, to judge by their keys and their looks."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

_ENDINGS = (
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "credential",
    "apikey",
    "privkey",
    "bindpw",
    "rootpw",
)
_WORDS = {"pass", "pw", "pwd", "psk", "creds", "authorization", "dbpass", "authpass"}
_KINDS_OF_KEY = (
    "access account activation api app application auth client crypt deploy enc encrypt encryption hmac licence "
    "license master preshared priv private secret session shared sign signing ssh ssl tls unseal"
)
# A key that ends in one of these tells about a secret, or stands beside one.
_HARMLESS = (
    "address age algorithm attempts auth authentication backend bits cmd command complexity days dir directory "
    "disable disabled email enable enabled encoding encryption endpoint engine expiration expires expiry file "
    "filename files folder format grains group header host hostname id len length lifetime location login max method "
    "min mode name names owner path paths pillar policy port prompt provider pub public ref region required scheme "
    "size source store timeout ttl type uri url user username version"
)
_SECRET_KEYS, _HARMLESS_WORDS = frozenset(_KINDS_OF_KEY.split()), frozenset(_HARMLESS.split())
_NOT_SECRETS = {"", "*", "!", "!!"}  # as for a locked account


@lru_cache(maxsize=16384)
def judge(key: str) -> bool | None:
    """True for a secret's key, False for one that is harmless even under a secret's, and otherwise None."""
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key).lower())
    if not words:
        return None
    if words[-1] in _HARMLESS_WORDS and words[-2:] != ["secret", "id"]:
        return False
    if "/" in key or words[-2:] == ["proxy", "pass"]:  # a state's ID that is a path; nginx's directive
        return None
    for before, word in zip(["", *words], words, strict=False):
        if word in _WORDS or word.removesuffix("s").endswith(_ENDINGS):
            return True
        if word.endswith("key") and (word.removesuffix("key") or before) in _SECRET_KEYS:
            return True
    return None


def secrets_in(data: Any, secret: bool = False) -> Iterator[Any]:
    """The texts and numbers under secret-looking keys, and private keys and URLs' passwords under any key."""
    stack = [(data, secret)]
    while stack:
        value, secret = stack.pop()
        if isinstance(value, str):
            if secret and not _is_harmless(value):
                yield value
            if "://" in value:
                yield from url_passwords(value)
            if "PRIVATE KEY" in value:
                yield from re.findall(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s([^-]+(?:-(?!-)[^-]+)*)", value)
        elif isinstance(value, list | tuple):
            stack += [(item, secret) for item in value]
        elif isinstance(value, dict | Mapping):
            for key, item in value.items():
                judged = judge(key) if isinstance(key, str) else None
                stack.append((item, secret if judged is None else judged))
        elif secret and isinstance(value, bytes | int | float) and not isinstance(value, bool):
            yield value


def url_passwords(text: str) -> list[str]:
    return re.findall(r"://[^\s:/@]{0,200}:([^\s/@]{1,500})@", text)


def _is_harmless(value: str) -> bool:
    """Such as the place of a key, where the key itself could stand."""
    places = ("salt://", "/etc/", "/var/", "/srv/", "/home/", "/root/", "/opt/", "/run/", "/usr/", "~/.ssh/")
    return value in _NOT_SECRETS or value.startswith((*places, "ssh-rsa ", "ssh-ed25519 ", "ecdsa-sha2-"))
