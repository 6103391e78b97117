"""Which algorithms to offer: the quickest safe ones first, unless the configuration says otherwise."""

from collections.abc import Iterable, Sequence
from functools import cache

from asyncssh.encryption import get_default_encryption_algs, get_encryption_algs
from asyncssh.kex import get_default_kex_algs, get_kex_algs
from asyncssh.mac import get_default_mac_algs, get_mac_algs
from asyncssh.public_key import (
    get_certificate_algs,
    get_default_certificate_algs,
    get_default_public_key_algs,
    get_public_key_algs,
)

from orchestrator.transport.ssh.options import Options
from orchestrator.transport.ssh.patterns import matches

_QUICKEST = (
    "mlkem768x25519-sha256",
    "curve25519-sha256",
    "curve25519-sha256@libssh.org",
    "ecdh-sha2-nistp256",
    "aes128-gcm@openssh.com",
    "aes256-gcm@openssh.com",
    "aes128-ctr",
)
_LISTS = {
    "kexalgorithms": (get_default_kex_algs, get_kex_algs),
    "ciphers": (get_default_encryption_algs, get_encryption_algs),
    "macs": (get_default_mac_algs, get_mac_algs),
}
_CERTIFICATE = "-cert-v01@openssh.com"


def _names(algorithms: Iterable[bytes]) -> list[str]:
    return [name for name in map(bytes.decode, algorithms) if not name.startswith("gss-")]


def _edited(setting: str, usual: Sequence[str], possible: Sequence[str]) -> tuple[str, ...]:
    """A list in the configuration replaces the usual one, or after `+`, `-` or `^` changes it."""
    patterns = setting.lstrip("+-^").split(",")
    named = [name for pattern in patterns for name in possible if matches(name, [pattern])]
    edits = {"+": [*usual, *named], "^": [*named, *usual], "-": [name for name in usual if name not in named]}
    return tuple(dict.fromkeys(edits.get(setting[:1], named) if setting else usual))


@cache
def _chosen(keyword: str, setting: str) -> tuple[str, ...]:
    usual, possible = (_names(get()) for get in _LISTS[keyword])
    usual = [name for name in usual if not name.endswith("-sha1") or keyword == "macs"]
    usual.sort(key=lambda name: _QUICKEST.index(name) if name in _QUICKEST else len(_QUICKEST))
    return _edited(setting, usual, possible)


def chosen(options: Options, keyword: str) -> tuple[str, ...]:
    if names := _chosen(keyword, options.text(keyword)):
        return names
    raise options.mistake(keyword, "a list with an algorithm that asyncssh has")


def for_user_key(options: Options) -> tuple[str, ...]:
    """Nothing leaves it to asyncssh."""
    keyword = next(filter(options.text, ("pubkeyacceptedalgorithms", "pubkeyacceptedkeytypes")), None)
    if keyword is None:
        return ()
    usual = _names(get_default_certificate_algs() + get_default_public_key_algs())
    if names := _edited(options.text(keyword), usual, _names(get_certificate_algs() + get_public_key_algs())):
        return names
    raise options.mistake(keyword, "a list with an algorithm that asyncssh has")


def for_host_key(options: Options, kinds: Sequence[str], certificates: bool) -> tuple[str, ...]:
    plain = [name for kind in kinds for name in (["rsa-sha2-512", "rsa-sha2-256"] if kind == "ssh-rsa" else [kind])]
    names = [name + _CERTIFICATE for name in plain] + plain
    if setting := options.text("hostkeyalgorithms"):
        allowed = _edited(setting, names, _names(get_certificate_algs() + get_public_key_algs()))
        names = [name for name in names if name in allowed] + [name for name in allowed if name not in names]
    if names := [name for name in names if certificates or not name.endswith(_CERTIFICATE)]:
        return tuple(names)
    raise options.mistake("hostkeyalgorithms", "a list with an algorithm that a known key can have")
