"""Files that come from encoded text, and sources that are kept in the host's state folder."""

import os

from thin_runtime.common.digests import digest_of
from thin_runtime.common.errors import HostError
from thin_runtime.common.lookups import traverse
from thin_runtime.common.plans import Change, Done, Unchanged, combine
from thin_runtime.common.registry import state
from thin_runtime.host.sources import Content
from thin_runtime.modules.cp import cached_as, is_cached
from thin_runtime.providers import paths
from thin_runtime.providers.owners import Access
from thin_runtime.providers.wholefile import WholeFile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader, Writer


@state("file.decode", ignores=("checksum",))
def decode(
    host: "Reader",
    name: str,
    encoded_data: "str | None" = None,
    contents_pillar: "str | None" = None,
    encoding_type: str = "base64",
) -> "Plan":
    """Give the file `name` the bytes that `encoded_data`, or the pillar at `contents_pillar`, holds in base64."""
    from base64 import b64decode

    if bool(encoded_data) == bool(contents_pillar):
        raise HostError("give either `encoded_data` or `contents_pillar`")
    if encoding_type != "base64":
        raise HostError("the only `encoding_type` is base64")
    text = traverse(host.pillar, contents_pillar) if contents_pillar else encoded_data
    if not isinstance(text, str):
        raise HostError(f"the pillar has no text at {contents_pillar}" if contents_pillar else "the data must be text")
    try:
        content = Content.of(b64decode("".join(text.split()), validate=True))
    except ValueError:
        raise HostError("the data is not valid base64") from None
    content.secret = True  # masking knows only the encoded form
    path = paths.absolute(name)
    return combine(WholeFile(host, path, Access(host, None, None, None)).steps(content), f"{path} is as wanted")


@state(
    "file.cached", lacks=("source_hash_sig", "signed_by_any", "signed_by_all", "keyring", "gnupghome", "sig_backend")
)
def cached(
    host: "Reader",
    name: str,
    source_hash: "str | None" = None,
    source_hash_name: "str | None" = None,
    skip_verify: bool = False,
    use_etag: bool = False,
) -> "Plan":
    """Keep a copy of the salt:// address or URL `name` on the host, at the path that `cp.is_cached` gives.

    A path on the host is only checked. The other arguments are those of `file.managed`.
    """
    content = host.sources.open(name, source_hash, skip_verify, source_hash_name, use_etag=use_etag)
    if content.path is not None:
        return Unchanged(f"{content.path} is on the host")
    kept = is_cached(host, name)
    if kept and content.is_at(host.files, kept):
        return Unchanged(f"it is kept as {kept}")
    content.reach()

    def apply(writer: "Writer") -> Done:
        path, old = cached_as(writer, name), digest_of(writer.files.pieces(kept)) if kept else None
        writer.files.make_directory(os.path.dirname(path), 0o700, parents=True)
        writer.files.write(path, content.pieces(), 0o600)
        return Done(f"kept it as {path}", {"hash": {"old": old, "new": digest_of(writer.files.pieces(path))}})

    return Change("keep a copy on the host", {"cached": content.address}, apply)
