"""Functions for authorized keys and known hosts."""

import os

from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Change
from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.providers.settings import known_hosts
from thin_runtime.providers.settings.ssh_keys import AuthorizedKey, fingerprint_of, is_base64, path_for
from thin_runtime.providers.settings.steps import carry_out, lines_of
from thin_runtime.states import ssh_auth, ssh_known_hosts
from thin_runtime.states.ssh_auth import DEFAULT_FILE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.providers.accounts.lookup import Record


@function("ssh.auth_keys", effect=READS)
def auth_keys(
    host: "Reader", user: str, config: str = DEFAULT_FILE, fingerprint_hash_type: "str | None" = None
) -> "Record":
    """For each key that may log in as `user`: its `enc`, `comment`, `options` and `fingerprint`."""
    entries = map(AuthorizedKey.parse, lines_of(host.files.text(path_for(host, user, config))))
    return {
        entry.key: {
            "enc": entry.enc,
            "comment": entry.comment,
            "options": entry.option_list(),
            "fingerprint": fingerprint_of(entry.key, fingerprint_hash_type),
        }
        for entry in entries
        if entry and is_base64(entry.key)
    }


@function("ssh.check_key", effect=READS)
def check_key(
    host: "Reader",
    user: str,
    key: str,
    enc: "str | None" = None,
    comment: str = "",
    options: "list[str] | None" = None,
    config: str = DEFAULT_FILE,
) -> str:
    """What `ssh.set_auth_key` would do: `add`, `update`, or nothing because the key `exists`."""
    plan = ssh_auth.present(host, key, user, enc, comment, None, options, config)
    return "exists" if not isinstance(plan, Change) else "add" if "New" in plan.predicted.values() else "update"


@function("ssh.set_auth_key", effect=WRITES)
def set_auth_key(
    host: "Writer",
    user: str,
    key: str,
    enc: "str | None" = None,
    comment: str = "",
    options: "list[str] | None" = None,
    config: str = DEFAULT_FILE,
    fingerprint_hash_type: "str | None" = None,
) -> str:
    """Let a key log in as `user`. Returns `new`, `replace` or `no change`."""
    need = check_key(host, user, key, enc, comment, options, config)
    carry_out(host, ssh_auth.present(host, key, user, enc, comment, None, options, config))
    return {"add": "new", "update": "replace", "exists": "no change"}[need]


@function("ssh.rm_auth_key", effect=WRITES)
def rm_auth_key(host: "Writer", user: str, key: str, config: str = DEFAULT_FILE) -> str:
    """Stop a key from logging in as `user`."""
    return "Key removed" if carry_out(host, ssh_auth.absent(host, key, user, None, config)) else "Key not present"


@function("ssh.host_keys", effect=READS)
def host_keys(host: "Reader", keydir: str = "/etc/ssh", private: bool = False, certs: bool = True) -> "dict[str, str]":
    """The host's public keys, by file name. Private keys never leave the host."""
    if private:
        raise HostError("orch does not send private host keys: leave `private` out")
    names = [name for name in host.files.names(keydir) if name.startswith("ssh_host_") and name.endswith(".pub")]
    return {
        name: (host.files.text(f"{keydir}/{name}") or "").strip()
        for name in names
        if certs or not name.endswith("-cert.pub")
    }


@function("ssh.get_known_host_entries", effect=READS)
def get_known_host_entries(
    host: "Reader",
    user: "str | None",
    hostname: str,
    config: "str | None" = None,
    port: "int | None" = None,
    fingerprint_hash_type: "str | None" = None,
) -> "list[Record] | None":
    """The stored keys of a server, each with `hostname`, `enc`, `key` and `fingerprint`; None if there are none."""
    path = known_hosts.file_of(host, user, config)
    return known_hosts.entries_in(host, path, known_hosts.address_of(hostname, port), fingerprint_hash_type) or None


@function("ssh.recv_known_host_entries", effect=READS)
def recv_known_host_entries(
    host: "Reader",
    hostname: str,
    enc: "str | None" = None,
    port: "int | None" = None,
    hash_known_hosts: bool = True,
    timeout: int = 5,
    fingerprint_hash_type: "str | None" = None,
) -> "list[Record] | None":
    """The keys that a server shows now; None if it does not answer."""
    entries = known_hosts.scan(host, hostname, enc, port, timeout, fingerprint_hash_type)
    for entry in entries if hash_known_hosts else ():
        entry["hostname"] = known_hosts.hashed(entry["hostname"], os.urandom(20))
    return entries or None


@function("ssh.set_known_host", effect=WRITES)
def set_known_host(host: "Writer", user: "str | None" = None, hostname: str = "", **details: "Any") -> "Record":
    """Trust a server's key. It takes the arguments of the state `ssh_known_hosts.present`."""
    plan = ssh_known_hosts.present(host, hostname, user, **details)
    carry_out(host, plan)
    return {"status": "updated", **plan.predicted} if isinstance(plan, Change) else {"status": "exists"}


@function("ssh.rm_known_host", effect=WRITES)
def rm_known_host(
    host: "Writer",
    user: "str | None" = None,
    hostname: str = "",
    config: "str | None" = None,
    port: "int | None" = None,
) -> "Record":
    """Forget every key of a server."""
    removed = carry_out(host, ssh_known_hosts.absent(host, hostname, user, config, port))
    return {"status": "removed" if removed else "absent"}
