"""An archive's source, which is fetched only when its content is needed."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError, Missing
from thin_runtime.host.sources import URL_SCHEMES
from thin_runtime.host.sources.checks import Checks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, TypeVar

    from thin_runtime.host.access import Reader
    from thin_runtime.host.sources import Content
    from thin_runtime.providers.archive.reading import Archive

    T = TypeVar("T")


class Origin:
    """`address` is the first of the source's. The others are taken to be copies of it."""

    def __init__(
        self,
        host: "Reader",
        source: "Any",
        source_hash: "str | None" = None,
        source_hash_name: "str | None" = None,
        skip_verify: bool = False,
        use_etag: bool = False,
    ) -> None:
        first = next(iter(as_list(source)), None)
        if not first:
            raise HostError("there is no `source`")
        address, own_hash = next(iter(first.items())) if isinstance(first, dict) else (first, None)
        self.address = str(address)
        self.is_local = not self.address.startswith(("salt://", *URL_SCHEMES))
        self._host = host
        self._use_etag = use_etag
        self._checks = Checks(
            host.sources, None if skip_verify else own_hash or source_hash, source_hash_name, True, ""
        )
        self._open = lambda: host.sources.open(source, source_hash, skip_verify, source_hash_name, use_etag=use_etag)
        self._content: "Content | None" = None
        self._archive: "Archive | None" = None

    def _fetching(self, work: "Callable[[], T]") -> "T":
        """As in Salt, a dry run passes no verdict on a source that is not on the host."""
        try:
            return work()
        except HostError as error:
            path = self.address.rpartition("file://")[2]
            raise (self._host.files.absence(path, str(error)) if self.is_local else Missing(str(error))) from None

    def content(self) -> "Content":
        if self._content is None:
            self._content = self._fetching(self._open)
        return self._content

    def identity(self) -> str:
        """Differs when the archive does, as far as that can be known without fetching it."""
        expected = self._fetching(lambda: self._checks.expected(self.address))
        if expected is not None:
            return expected[1]
        content = self.content()
        status = content.path and self._host.files.status(content.path, follow=True)
        if status:
            return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        if content.address.startswith(URL_SCHEMES) and not self._use_etag:
            return "unverified"
        return self._fetching(lambda: content.digest)

    def archive(self, kind: str, password: "Any" = None) -> "Archive":
        from thin_runtime.providers.archive.reading import Archive

        if self._archive is None:
            content = self.content()
            if content.address.startswith("salt://"):
                self._checks.verify(content)
            self._archive = self._fetching(lambda: Archive(self._host, content, kind, password))
        return self._archive
