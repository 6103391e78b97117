"""OpenSSH's known_hosts files, and asking a server for its keys."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.text import to_bytes, to_text
from thin_runtime.providers.settings.ssh_keys import blob_of, fingerprint_of, is_base64, path_for
from thin_runtime.providers.settings.steps import lines_of, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from thin_runtime.host.access import Reader
    from thin_runtime.providers.accounts.lookup import Record

_HASHED = "|1|"


def file_of(host: "Reader", user: "str | None", config: "str | None") -> str:
    if user:
        return path_for(host, user, config or ".ssh/known_hosts")
    if config and not config.startswith("/"):
        raise HostError("without `user`, `config` must be an absolute path")
    return config or "/etc/ssh/ssh_known_hosts"


def address_of(name: str, port: "int | str | None") -> str:
    name = word(name, "name").lower()
    return name if str(port or 22) == "22" else f"[{name}]:{word(port, 'port')}"


def hashed(address: str, salt: bytes) -> str:
    import hmac
    from binascii import b2a_base64

    digest = hmac.new(salt, to_bytes(address), "sha1").digest()
    return _HASHED + "|".join(to_text(b2a_base64(part, newline=False)) for part in (salt, digest))


def _is_for(name: str, address: str) -> bool:
    if not name.startswith(_HASHED):
        return name.lower() == address
    salt = name.split("|")[2]
    return is_base64(salt) and hashed(address, blob_of(salt)) == name


def entry_in(line: str, address: str, hash_type: "str | None" = None) -> "Record | None":
    """The key that a line gives to exactly this address. Patterns, authorities and revocations give none."""
    fields = line.split()
    if len(fields) < 3 or fields[0][0] in "#@" or not any(_is_for(name, address) for name in fields[0].split(",")):
        return None
    return entry_of(fields[0], fields[1], fields[2], hash_type)


def entry_of(names: str, enc: str, key: str, hash_type: "str | None") -> "Record":
    """A key that is not base64, which ssh passes over, has no fingerprint."""
    fingerprint = fingerprint_of(key, hash_type) if is_base64(key) else None
    return {"hostname": names, "enc": enc, "key": key, "fingerprint": fingerprint}


def entries_in(host: "Reader", path: str, address: str, hash_type: "str | None" = None) -> "list[Record]":
    return [
        entry for entry in (entry_in(line, address, hash_type) for line in lines_of(host.files.text(path))) if entry
    ]


def without(lines: "list[str]", address: str, unwanted: "Callable[[Record], bool]") -> "list[str]":
    """Other names that share a line keep it."""
    kept = []
    for line in lines:
        entry = entry_in(line, address)
        if entry is None or not unwanted(entry):
            kept.append(line)
            continue
        others = [name for name in entry["hostname"].split(",") if not _is_for(name, address)]
        if others:
            kept.append(line.replace(entry["hostname"], ",".join(others), 1))
    return kept


def has_fingerprint(entry: "Record", fingerprint: str) -> bool:
    """Takes Salt's pairs of hex digits, and the two forms that ssh-keygen prints."""
    from binascii import b2a_base64

    if entry["fingerprint"] is None:
        return False
    if fingerprint.startswith("SHA256:"):
        digest = bytes.fromhex(fingerprint_of(entry["key"]).replace(":", ""))
        return to_text(b2a_base64(digest)).rstrip("=\n") == fingerprint[7:].rstrip("=")
    if fingerprint.startswith("MD5:"):
        return fingerprint_of(entry["key"], "md5") == fingerprint[4:].lower()
    return bool(entry["fingerprint"] == fingerprint.lower())


def scan(
    host: "Reader", name: str, enc: "str | None", port: "int | str | None", timeout: int, hash_type: "str | None"
) -> "list[Record]":
    """The keys that the server shows, sorted by type; none if it does not answer."""
    options = ["-T", str(timeout), "-p", str(port or 22), *(["-t", enc] if enc else [])]
    address = address_of(name, port)
    done = host.run(["ssh-keyscan", *options, name])
    found = sorted(line.split()[1:3] for line in lines_of(done.out) if len(line.split()) > 2 and line[0] != "#")
    return [entry_of(address, kind, key, hash_type) for kind, key in found if is_base64(key)]
