"""Where a state's content comes from: the tree (salt://), the host's own files, or a URL."""

import os

from thin_runtime.common.binding import as_list
from thin_runtime.common.contents import contents_of, encoded
from thin_runtime.common.digests import digest_of
from thin_runtime.common.errors import HostError, Missing
from thin_runtime.common.text import to_text
from thin_runtime.host.sources.content import Content, NotFound, Supplied

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Mapping

    from thin_runtime.host.access import Reader
    from thin_runtime.host.sources.checks import Checks

__all__ = ["Accumulators", "Content", "Sources", "digest_of"]

URL_SCHEMES = ("http://", "https://", "ftp://")
_LARGEST_TEMPLATE = 16 << 20


class Accumulators(dict):  # type: ignore[type-arg]
    """What `file.accumulated` has gathered, as {file: {name: [texts]}}. It is `host.kept(Accumulators)`."""


class Sources:
    """`arguments` are for a state that another state may call, whose own are then not the declared ones."""

    def __init__(self, host: "Reader", arguments: "Mapping[str, Any] | None" = None) -> None:
        self._host = host
        self._known: "Mapping[str, Any]" = host.chunk.files if host.chunk else {}
        self._arguments = host.arguments if arguments is None else arguments
        self.signed_part: "Callable[[Content], Content] | None" = None  # set if a file of hashes must be signed
        if self._arguments.get("template") and "templates" not in self._known:
            raise HostError("only a state that an SLS file declares with `template` can have a template")

    def open(
        self,
        source: "Any",
        source_hash: "str | None" = None,
        skip_verify: bool = False,
        source_hash_name: "str | None" = None,
        verify_ssl: bool = True,
        destination: str = "",
        use_etag: bool = False,
    ) -> Content:
        """The first of the addresses that exists, rendered if it is a `source` of a state that has `template`.

        An item of a list may be {address: its hash}. A URL needs a hash, or `skip_verify`; nothing is downloaded
        until the content is read. `destination` is the file that is to get it, which a file of hashes may name.
        """
        candidates = [
            next(iter(item.items())) if isinstance(item, dict) and item else (item, None) for item in as_list(source)
        ]
        absences = []
        for number, (address, own_hash) in enumerate(candidates, 1):
            address, given = str(address), own_hash or source_hash
            try:
                if address.startswith("salt://"):
                    return self.from_tree(address, self._described(address))
                from thin_runtime.host.sources.checks import Checks

                checks = Checks(self, None if skip_verify else given, source_hash_name, verify_ssl, destination)
                if address.startswith(URL_SCHEMES):
                    content = self._at_url(address, checks, skip_verify, use_etag, number < len(candidates))
                else:
                    content = self._on_host(address, checks)
                return self._rendered(address, content) if self._is_template(address) else content
            except NotFound as absence:
                absences.append(absence)
        if not absences:
            raise HostError("no source is given")
        message = "; ".join(map(str, absences))
        paths = [absence.path for absence in absences if absence.path is not None]
        error = self._host.files.absence(paths[0], message) if paths else None
        raise error if isinstance(error, Missing) else NotFound(message)

    def expected_hash(
        self,
        address: str,
        source_hash: "str | None",
        source_hash_name: "str | None" = None,
        verify_ssl: bool = True,
        destination: str = "",
    ) -> "tuple[str, str] | None":
        """The kind and value of the hash that `source_hash` gives for an address, which is not fetched."""
        from thin_runtime.host.sources.checks import Checks

        return Checks(self, source_hash, source_hash_name, verify_ssl, destination).expected(address)

    def _is_template(self, address: str) -> bool:
        marked = self._known.get("templates")
        from_slot = (
            self._host.chunk and self._host.chunk.has_slots and address in as_list(self._arguments.get("source"))
        )
        return marked is not None and bool(address in marked or from_slot)

    def _described(self, address: str) -> "Any":
        if address in self._known:
            return self._known[address]
        return self._host.ask("describe", address=address, saltenv=self._host.chunk and self._host.chunk.saltenv)

    def from_tree(self, address: str, description: "Any", name: "str | None" = None) -> Content:
        """`description` is the controller's. `name` is the file that a template is for, if not the state's name."""
        if description == "late":
            description = self._ask_to_render(address, name)
        if description is None or isinstance(description, dict) and "error" not in description:
            raise NotFound(f"there is no file {address}")
        if isinstance(description, dict):
            raise HostError(description["error"])
        return Supplied(self._host, address, *description)

    def folder(self, address: str) -> "dict[str, Any] | None":
        """A folder of the tree: `files` (descriptions), `folders` and `links` (targets), by their relative paths."""
        description = self._described(address)
        if isinstance(description, dict) and "error" in description:
            raise HostError(description["error"])
        return description if isinstance(description, dict) else None

    def contents(self) -> "Content | None":
        """What the state's `contents`, `contents_pillar` or `contents_grains` give; None for a key with no value."""
        arguments = self._arguments
        if "contents" in self._known:
            described = self._known["contents"]
            described = self._ask_to_render("contents", None) if described == "late" else described
            return None if described is None else self.from_tree("contents", described)
        text = contents_of(self._host, arguments)
        if arguments.get("template") and isinstance(text, str):
            return self.from_tree("contents", self._ask_to_render("contents", None, text))
        return None if text is None else Content.of(encoded(text, arguments))

    def _ask_to_render(self, address: str, name: "str | None", text: "str | None" = None) -> "Any":
        host, chunk = self._host, self._host.chunk
        assert chunk is not None
        return host.ask(
            "render",
            position=chunk.position,
            address=address,
            text=text,
            filled=self._arguments if chunk.has_slots else {},
            accumulator=host.kept(Accumulators).get(name or chunk.arguments["name"]),
        )

    def _rendered(self, address: str, template: Content) -> Content:
        data = template.read_if_small(_LARGEST_TEMPLATE)
        if data is None:
            raise HostError(f"{template.address} is larger than the {_LARGEST_TEMPLATE >> 20} MB of a template")
        content = self.from_tree(template.address, self._ask_to_render(address, None, to_text(data)))
        content.mode, content.secret = template.mode, template.secret
        return content

    def _on_host(self, address: str, checks: "Checks") -> Content:
        files = self._host.files
        path = os.path.expanduser(address[7:] if address.startswith("file://") else address)
        if not path.startswith("/"):
            raise HostError(
                f"a source starts with salt://, http://, https://, ftp://, file:// or /, not `{address[:8]}`"
            )
        status = files.status(path, follow=True)
        if status is None or files.kind(path, follow=True) == "directory":
            raise NotFound(f"there is no file {path} on the host", path)
        files.vet(path)
        content = Content(status.st_size or None, None, lambda: files.pieces(path, guarded=True))
        content.address, content.path, content.mode = path, path, status.st_mode & 0o7777
        content.secret = not status.st_mode & 0o004 or files.will_hold_secret(path)
        checks.verify(content)
        return content

    def _at_url(self, url: str, checks: "Checks", skip_verify: bool, use_etag: bool, must_exist: bool) -> Content:
        from thin_runtime.host.sources.downloads import Download

        download = Download(self._host, url, checks, use_etag)
        if not (checks.given or skip_verify or use_etag):
            raise HostError(f"{download.address} cannot be verified: give `source_hash`, or set `skip_verify`")
        if must_exist and not (
            checks.given and checks.destination and download.is_at(self._host.files, checks.destination)
        ):
            download.reach()
        return download
