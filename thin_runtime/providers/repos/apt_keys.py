"""The keys that apt trusts. Each goes to the source's `signed-by` file, or to one of its own in trusted.gpg.d."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Change, Done
from thin_runtime.common.text import to_bytes, to_text
from thin_runtime.providers.repos import put
from thin_runtime.providers.repos.openpgp import keyring, parse_keys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Mapping, Sequence

    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.providers.repos.apt_format import Source
    from thin_runtime.providers.repos.openpgp import Key

_TRUSTED = "/etc/apt/trusted.gpg"
_UBUNTU_KEYSERVER = "hkps://keyserver.ubuntu.com"


def _keyring_of(source: "Source") -> str:
    named = source.options.get("signed-by", "").partition(",")[0]
    if named.startswith("/"):
        return named
    place = source.uri.partition(":")[2].rpartition("@")[2].strip("/")
    return f"{_TRUSTED}.d/{''.join(sign if sign.isalnum() and sign < '~' else '-' for sign in place)[:200]}.gpg"


def _trusted_keyrings(host: "Reader") -> "list[str]":
    names = host.files.names(f"{_TRUSTED}.d")
    return [_TRUSTED, *(f"{_TRUSTED}.d/{name}" for name in names if name.endswith((".gpg", ".asc")))]


def _keys_in(host: "Reader", path: str) -> "list[Key]":
    try:
        return parse_keys(to_bytes(host.files.text(path) or ""), path)
    except HostError:
        return []  # nor does apt find any there


def key_ids(given: "Any") -> "list[str]":
    """YAML reads 0x1234ABCD as a number, and so it does an ID that has only digits."""
    ids = []
    for item in as_list(given):
        if isinstance(item, int):
            item = str(item) if len(str(item)) in (8, 16, 40) else f"{item:08X}"
        text = str(item).replace(" ", "").upper().replace("0X", "", 1)
        if len(text) < 8 or text.strip("0123456789ABCDEF"):
            raise HostError(f"`{item}` is not the ID or fingerprint of a key")
        ids.append(text)
    return ids


def _download(host: "Reader", address: str) -> bytes:
    return host.sources.open(address, skip_verify=True).read()


def _parsed(content: bytes, origin: str) -> "list[Key]":
    keys = parse_keys(content, origin)
    if not keys:
        raise HostError(f"{origin} holds no key")
    return keys


def keyserver_address(keyserver: str, key_id: str) -> str:
    scheme, _, place = keyserver.rstrip("/").rpartition("://")
    secure = scheme in ("hkps", "https")
    port = ":11371" if scheme in ("", "hkp") and ":" not in place else ""
    return f"{'https' if secure else 'http'}://{place}{port}/pks/lookup?op=get&options=mr&search=0x{key_id}"


def _from_keyserver(host: "Reader", keyserver: str, key_id: str) -> "list[Key]":
    """No signature is checked here, so a subkey's ID counts only from a server that TLS vouches for."""
    address = keyserver_address(keyserver, key_id)
    secure = address.startswith("https:")
    keys = [
        key for key in _parsed(_download(host, address), f"the answer of {keyserver}") if key.has_id(key_id, secure)
    ]
    if not keys:
        raise HostError(f"{keyserver} sent no key {key_id}" + ("" if secure else "; the ID of a subkey needs hkps://"))
    return keys


def _of_ppa(host: "Reader", ppa: str, keyserver: str) -> "list[Key]":
    from json import loads

    owner, _, name = ppa.partition("/")
    about = _download(host, f"https://api.launchpad.net/1.0/~{owner}/+archive/ubuntu/{name}")
    return _from_keyserver(host, keyserver, key_ids(str(loads(to_text(about)).get("signing_key_fingerprint")))[0])


def trust(host: "Reader", source: "Source", given: "Mapping[str, Any]", is_new: bool) -> "Change | None":
    """A key on the network is fetched only if its keyring is missing, or the source `is_new` or changed."""
    if sum(bool(given.get(key)) for key in ("key_url", "key_text", "keyid")) > 1:
        raise HostError("give only one of `key_url`, `key_text` and `keyid`")
    path, url, keyserver = _keyring_of(source), given.get("key_url"), given.get("keyserver")
    if given.get("keyid"):
        return _trust_ids(host, source, key_ids(given["keyid"]), keyserver or (given.get("ppa") and _UBUNTU_KEYSERVER))
    if given.get("key_text") or (url and url.startswith(("salt://", "/", "file://"))):
        keys = _parsed(_download(host, url) if url else to_bytes(given["key_text"]), url or "`key_text`")
        present = {key.data for key in _keys_in(host, path)}
        return None if all(key.data in present for key in keys) else _adding(path, lambda _: keys)
    if url:
        if url.startswith("http:") and not given.get("allow_insecure_key", True):
            raise HostError("`key_url` is plain HTTP, which `allow_insecure_key: false` rules out")
        needed = is_new or not _keys_in(host, path)
        return _adding(path, lambda writer: _parsed(_download(writer, url), "`key_url`")) if needed else None
    if given.get("ppa") and is_new:
        return _adding(path, lambda writer: _of_ppa(writer, given["ppa"], keyserver or _UBUNTU_KEYSERVER))
    return None


def _trust_ids(host: "Reader", source: "Source", ids: "Sequence[str]", keyserver: "Any") -> "Change | None":
    if not keyserver:
        raise HostError("`keyid` needs `keyserver`")
    path = _keyring_of(source)
    keyrings = [path] if "signed-by" in source.options else _trusted_keyrings(host)
    present = [key for each in keyrings for key in _keys_in(host, each)]
    missing = [key_id for key_id in ids if not any(key.has_id(key_id) for key in present)]
    if not missing:
        return None
    return _adding(path, lambda writer: [key for each in missing for key in _from_keyserver(writer, keyserver, each)])


def _adding(path: str, fetch: "Callable[[Reader], list[Key]]") -> Change:
    """Other keys in the file stay: several sources may share it."""

    def apply(writer: "Writer") -> Done:
        before = {key.fingerprints[0]: key for key in _keys_in(writer, path)}
        new = {key.fingerprints[0]: key for key in fetch(writer)}
        added = [name for name, key in new.items() if name not in before or before[name].data != key.data]
        if not added:
            return Done("", {})
        put(writer, path, keyring(path, list({**before, **new}.values())))
        return Done(f"put the key in {path}", {"key": {"file": path, "fingerprints": added}})

    return Change(f"put the key in {path}", {"key": {"file": path}}, apply, {("repository", ""): True})


def distrust(host: "Reader", source: "Source | None", given: "Any") -> "Change | None":
    ids, contents = key_ids(given), {}
    for path in {*_trusted_keyrings(host), *([_keyring_of(source)] if source else [])}:
        keys = _keys_in(host, path)
        kept = [key for key in keys if not any(map(key.has_id, ids))]
        if len(kept) < len(keys):
            contents[path] = keyring(path, kept) if kept else None

    def apply(writer: "Writer") -> Done:
        for path, content in contents.items():
            put(writer, path, content)
        return Done(f"removed the key from {', '.join(contents)}", {"keyid": given})

    return Change(f"remove the key {', '.join(ids)}", {"keyid": given}, apply) if contents else None
