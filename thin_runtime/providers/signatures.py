"""GnuPG signatures on a source, or on its file of hashes."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.host.sources import Content, Sources

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping

    from thin_runtime.host.access import Reader


class Signers:
    """Judges by a state's `signed_by_any`, `signed_by_all`, `keyring` and `gnupghome`."""

    def __init__(self, host: "Reader", arguments: "Mapping[str, Any]") -> None:
        if arguments.get("sig_backend", "gpg") != "gpg":
            raise HostError("`sig_backend` can only be gpg")
        self._host = host
        self._arguments = arguments
        self._any, self._all = (
            {str(key).replace(" ", "").upper() for key in as_list(arguments.get(name))}
            for name in ("signed_by_any", "signed_by_all")
        )

    def verify(self, content: Content, signature: "str | bool") -> None:
        """`signature` is the address of a detached one, or True if the content holds its own."""
        self._check(content, signature, ["--verify"])

    def signed_part(self, listing: Content) -> Content:
        """Of a file of hashes. Text around a signature that is inside the file is not covered by it."""
        signature, listing = self._arguments["source_hash_sig"], Content.of(listing.read())
        listing.address = "the file of hashes"
        signed = self._check(listing, signature, ["--decrypt" if signature is True else "--verify"])
        return Content.of(signed) if signature is True else listing

    def _check(self, content: Content, signature: "str | bool", action: "list[str]") -> bytes:
        given = self._arguments
        command = ["gpg", "--batch", "--no-autostart", "--no-auto-check-trustdb", "--no-auto-key-retrieve"]
        command += ["--homedir", given["gnupghome"]] if given.get("gnupghome") else []
        command += ["--no-default-keyring", "--keyring", given["keyring"]] if given.get("keyring") else []
        detached = b""
        if signature is not True:
            found = Sources(self._host).open(signature, skip_verify=True, verify_ssl=given.get("verify_ssl", True))
            detached = found.read_if_small(1 << 20) or b""
        content.keep()
        with content.on_disk("content") as path:
            status = f"{path}.status"
            files = [path] if signature is True else ["-", path]
            done = self._host.run([*command, "--status-file", status, *action, *files], detached)
            signers = _signers_in(self._host.files.text(status) or "")
        chosen = (not self._any or signers & self._any) and self._all <= signers
        if not (signers and chosen if self._any or self._all else signers and done.ok):
            raise HostError(f"{content.address} does not have the signature that is asked for: {done.err[-2000:]}")
        return done.stdout


def _signers_in(status: str) -> "set[str]":
    """The fingerprints of the keys, and of their primary keys, whose signatures are good: not expired or revoked."""
    signers: "set[str]" = set()
    good = False
    for words in (line.split()[1:] for line in status.splitlines()):
        if words[:1] == ["VALIDSIG"] and good:
            signers.update((words[1], words[-1]))
        elif words and words[0].endswith("SIG"):
            good = words[0] == "GOODSIG"
    return signers
