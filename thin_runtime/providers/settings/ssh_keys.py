"""Public keys, and the files in which OpenSSH keeps them."""

import os

from thin_runtime.common.errors import HostError, Missing
from thin_runtime.common.plans import Change
from thin_runtime.common.text import to_text
from thin_runtime.providers.accounts.lookup import existing_user
from thin_runtime.providers.rewrite import rewrite
from thin_runtime.providers.settings.steps import one_line, rewrite_in_folder, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Changes, Outcome
    from thin_runtime.host.access import Reader, Writer

_SHORT_TYPES = {
    **dict.fromkeys(("r", "rsa"), "ssh-rsa"),
    **dict.fromkeys(("d", "dsa", "dss"), "ssh-dss"),
    **dict.fromkeys(("e", "ecdsa"), "ecdsa-sha2-nistp256"),
    "ed25519": "ssh-ed25519",
}
_TYPE_PREFIXES = ("ssh-", "ecdsa-", "sk-", "rsa-sha2-")
_BASE64 = frozenset("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")


def key_type(enc: str) -> str:
    enc = _SHORT_TYPES.get(enc, enc)
    if not word(enc, "enc").startswith(_TYPE_PREFIXES):
        raise HostError(f"`{enc}` is not a type of SSH key")
    return enc


def is_base64(key: str) -> bool:
    return bool(key) and len(key) % 4 == 0 and _BASE64.issuperset(key[:-2] + key[-2:].rstrip("="))


def checked_key(key: str) -> str:
    if not is_base64(key):
        raise HostError(f"`{key[:40]}` is not a public key: it is not base64")
    return key


def blob_of(key: str) -> bytes:
    from binascii import a2b_base64

    return a2b_base64(checked_key(key))


def type_within(key: str) -> "str | None":
    """A key starts with its own type."""
    blob = blob_of(key)
    name = to_text(blob[4 : 4 + int.from_bytes(blob[:4], "big")])
    return name if name.startswith(_TYPE_PREFIXES) and name.isprintable() else None


def fingerprint_of(key: str, hash_type: "str | None" = None) -> str:
    """Pairs of hex digits, as Salt writes them."""
    import hashlib

    name = (hash_type or "sha256").lower()
    if name not in hashlib.algorithms_guaranteed:
        raise HostError(f"`fingerprint_hash_type` cannot be {hash_type}")
    return ":".join(f"{byte:02x}" for byte in hashlib.new(name, blob_of(key)).digest())


def _split_outside_quotes(text: str, separators: str, most: int = -1) -> "list[str]":
    parts, start, quoted = [], 0, False
    for at, character in enumerate(text):
        if character == '"' and text[at - 1 : at] != "\\":
            quoted = not quoted
        elif character in separators and not quoted:
            parts.append(text[start:at])
            start = at + 1
            if len(parts) == most:
                break
    return [*parts, text[start:]]


class AuthorizedKey:
    def __init__(self, key: str, enc: str, comment: str = "", options: str = "") -> None:
        self.key = key
        self.enc = enc
        self.comment = comment
        self.options = options

    @classmethod
    def parse(cls, line: str) -> "AuthorizedKey | None":
        """None for a line that holds no key."""
        line, options = line.strip(), ""
        if line.startswith("#"):
            return None
        if not line.startswith(_TYPE_PREFIXES):
            options, line = (_split_outside_quotes(line, " \t", 1) + [""])[:2]
        enc, key, comment = (line.split(None, 2) + [""] * 3)[:3]
        return cls(key, enc, comment, options) if key and enc.startswith(_TYPE_PREFIXES) else None

    def option_list(self) -> "list[str]":
        return _split_outside_quotes(self.options, ",") if self.options else []

    def line(self) -> str:
        if len(_split_outside_quotes(self.options + " ", " \t")) != 2:
            raise HostError("`options` holds a space outside quotes, or a quote that is not closed")
        return one_line(f"{self.options} {self.enc} {self.key} {self.comment}".lstrip(), "a key with its options")


def path_for(host: "Reader", user: str, config: str) -> str:
    """`config` as sshd reads it: %u is the user, %h the home, and a relative path starts at the home."""
    home = existing_user(host, user)["home"]
    pieces = [piece.replace("%u", str(user)).replace("%h", home) for piece in config.split("%%")]
    if any("%" in piece for piece in pieces):
        raise HostError(f"`config` may hold %u, %h and %%, but no other token: {config}")
    return os.path.join(str(home), "%".join(pieces))


def rewrite_for(host: "Reader", user: "str | None", path: str, text: str, changes: "Changes") -> "Change | None":
    """`rewrite`, where a new file and its folder are for `user` alone; with no user, for everyone to read."""
    if user is None:
        return rewrite_in_folder(host, path, text, changes)
    account, folder = existing_user(host, user), os.path.dirname(path)
    uid, gid = account["uid"], account["gid"]
    step = rewrite(host, path, text, changes, 0o600, uid, gid)
    if step is None or host.files.kind(folder, follow=True):
        return step
    if path.startswith(account["home"].rstrip("/") + "/") and not host.files.kind(account["home"], follow=True):
        raise Missing(f"the home of {user}, {account['home']}, does not exist")
    write = step.apply

    def apply(writer: "Writer") -> "Outcome":
        writer.files.make_directory(folder, 0o700, parents=True, uid=uid, gid=gid)
        if writer.which("restorecon"):  # sshd may not read what has the home's label
            writer.change(["restorecon", folder])
        return write(writer)

    return Change(
        step.action, changes, apply, {**host.files.forecast.directory(folder, 0o700, uid, gid), **step.effects}
    )
