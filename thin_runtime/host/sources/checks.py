"""`source_hash` in all its forms: a hash, `type=hash`, or the address of a file of hashes."""

import os

from thin_runtime.common.digests import digest_of
from thin_runtime.common.errors import HostError, Missing
from thin_runtime.common.text import to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Sequence

    from thin_runtime.host.sources import Sources
    from thin_runtime.host.sources.content import Content

KINDS = {32: "md5", 40: "sha1", 56: "sha224", 64: "sha256", 96: "sha384", 128: "sha512"}
_LARGEST_LIST = 16 << 20


class WrongHash(Missing):
    """A dry run does not count it as a failure: an earlier state may put the right file there."""


def parse_hash(text: str) -> "tuple[str, str]":
    """The kind, and the hash in lower case."""
    kind, _, value = (part.strip().lower() for part in text.replace(":", "=").rpartition("="))
    if len(value) not in KINDS or value.strip("0123456789abcdef") or kind not in ("", KINDS[len(value)]):
        forms = ", ".join(f"{name} ({length} digits)" for length, name in KINDS.items())
        raise HostError(
            f"`{text}` is not a hash, `type=hash` or the address of a file of hashes; the types are {forms}"
        )
    return KINDS[len(value)], value


def hash_in(listing: str, names: "Sequence[str]") -> "tuple[str, str] | None":
    """The hash for the first of `names` that a file of hashes has; otherwise its only hash."""
    import re

    by_name: "dict[str, str]" = {}
    hashes = set()
    for line in listing.splitlines():
        runs = [
            run for run in re.findall(r"(?<![0-9A-Za-z])[0-9A-Fa-f]{32,128}(?![0-9A-Za-z])", line) if len(run) in KINDS
        ]
        if runs:
            tagged = re.match(r"\w+ ?\((.*)\) ?= ", line)  # as BSD's tools and OpenSSL write it
            value = runs[-1] if tagged else runs[0]
            name = tagged.group(1) if tagged else line.replace(value, "", 1).strip().lstrip("*")
            hashes.add(value)
            for spelling in (name, os.path.basename(name)):
                by_name.setdefault(spelling, value)
    found = [by_name[name] for name in names if name and name in by_name] or list(hashes) * (len(hashes) == 1)
    return parse_hash(found[0]) if found else None


class Checks:
    """How one source is to be verified."""

    def __init__(
        self, sources: "Sources", given: object, hash_name: "str | None", verify_ssl: bool, destination: str
    ) -> None:
        self._sources = sources
        self._hash_name = hash_name
        self._expected: "tuple[str, str] | None" = None
        self.given = str(given) if given else ""
        self.verify_ssl = verify_ssl
        self.destination = destination

    def expected(self, address: str) -> "tuple[str, str] | None":
        if self.given and self._expected is None:
            is_address = self.given.startswith("/") or "://" in self.given
            self._expected = self._from_listing(address) if is_address else parse_hash(self.given)
        return self._expected

    def _from_listing(self, address: str) -> "tuple[str, str]":
        listing = self._sources.open(self.given, skip_verify=True, verify_ssl=self.verify_ssl)
        signed = self._sources.signed_part(listing) if self._sources.signed_part else listing
        own_name = os.path.basename(address.partition("?")[0])
        names = [str(self._hash_name or ""), own_name, address, self.destination, os.path.basename(self.destination)]
        found = hash_in(to_text(signed.read_if_small(_LARGEST_LIST) or b""), names)
        if found is None:
            raise HostError(f"{listing.address} has no hash for {names[0] or own_name}; `source_hash_name` picks one")
        return found

    def compare(self, address: str, actual: str) -> None:
        expected = self.expected(address)
        if expected is not None and actual != expected[1]:
            raise WrongHash(f"the {expected[0]} checksum of {address} is {actual}, not {expected[1]}")

    def verify(self, content: "Content") -> None:
        expected = self.expected(content.address)
        if expected is not None:
            kind = expected[0]
            self.compare(content.address, content.digest if kind == "sha256" else digest_of(content.pieces(), kind))
