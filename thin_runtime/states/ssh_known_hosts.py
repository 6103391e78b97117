"""States for the servers whose keys a host, or one of its users, trusts."""

import os

from thin_runtime.common.errors import HostError, Missing
from thin_runtime.common.plans import Unchanged
from thin_runtime.common.registry import state
from thin_runtime.providers.accounts.lookup import find_user
from thin_runtime.providers.rewrite import rewrite
from thin_runtime.providers.settings.known_hosts import (
    address_of,
    entries_in,
    entry_of,
    file_of,
    has_fingerprint,
    hashed,
    scan,
    without,
)
from thin_runtime.providers.settings.ssh_keys import key_type, rewrite_for, type_within
from thin_runtime.providers.settings.steps import lines_of, text_of, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader
    from thin_runtime.providers.accounts.lookup import Record


@state("ssh_known_hosts.present")
def present(
    host: "Reader",
    name: str,
    user: "str | None" = None,
    fingerprint: "str | None" = None,
    key: "str | None" = None,
    port: "int | str | None" = None,
    enc: "str | None" = None,
    config: "str | None" = None,
    hash_known_hosts: bool = True,
    timeout: int = 5,
    fingerprint_hash_type: "str | None" = None,
) -> "Plan":
    """Trust the key of the server `name`, for `user` or else for everyone on the host.

    Give the `key`, or else its `fingerprint` (`SHA256:...`, or pairs of hex digits by `fingerprint_hash_type`): the
    server is then asked for its keys, and the one that matches is stored. With neither, it is asked on every run
    and whatever it shows is trusted, which does not guard against an impostor. `enc` limits the type of key.
    """
    path, address = file_of(host, user, config), address_of(name, port)
    stored = entries_in(host, path, address, fingerprint_hash_type)
    settled = Unchanged(f"{path} has the key of {address}")
    if fingerprint and not key and any(has_fingerprint(entry, fingerprint) for entry in stored):
        return settled
    if key:
        key = word(key.strip(), "key")
        wanted = [entry_of(address, key_type(enc or type_within(key) or "ssh-rsa"), key, fingerprint_hash_type)]
    else:
        wanted = _shown(scan(host, name, enc, port, timeout, fingerprint_hash_type), address, fingerprint)
    keys, types = {entry["key"] for entry in wanted}, {entry["enc"] for entry in wanted}
    new = [entry for entry in wanted if entry["key"] not in {each["key"] for each in stored}]
    if not new:
        return settled
    if hash_known_hosts:
        new = [{**entry, "hostname": hashed(address, os.urandom(20))} for entry in new]

    def is_outdated(entry: "Record") -> bool:
        return entry["key"] not in keys and (entry["enc"] in types or not (enc or key))

    lines = without(lines_of(host.files.text(path)), address, is_outdated)
    lines += ["{hostname} {enc} {key}".format(**entry) for entry in new]
    return rewrite_for(host, user or None, path, text_of(lines), {"old": stored or None, "new": new}) or settled


def _shown(entries: "list[Record]", address: str, fingerprint: "str | None") -> "list[Record]":
    if not entries:
        raise Missing(f"{address} showed no host key to ssh-keyscan")
    matching = [entry for entry in entries if not fingerprint or has_fingerprint(entry, fingerprint)]
    if not matching:
        shown = ", ".join(f"{entry['enc']} {entry['fingerprint']}" for entry in entries)
        raise HostError(f"no key of {address} has the fingerprint {fingerprint}; it shows {shown}")
    return matching


@state("ssh_known_hosts.absent")
def absent(
    host: "Reader", name: str, user: "str | None" = None, config: "str | None" = None, port: "int | str | None" = None
) -> "Plan":
    """Forget every key of the server `name`. Other names on the same line keep theirs."""
    if user and find_user(host, user) is None:
        return Unchanged(f"there is no user {user}")
    path, address = file_of(host, user, config), address_of(name, port)
    stored = entries_in(host, path, address)
    text = text_of(without(lines_of(host.files.text(path)), address, lambda entry: True))
    step = rewrite(host, path, text, {"old": stored, "new": None}) if stored else None
    return step or Unchanged(f"{path} has no key of {address}")
