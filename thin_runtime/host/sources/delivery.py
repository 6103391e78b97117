"""Getting content from the controller in few round trips: small files in groups, large ones in a stream."""

import os

from thin_runtime.common.binding import as_list
from thin_runtime.common.contents import LARGEST_GROUP, PIECE
from thin_runtime.common.digests import new_hash
from thin_runtime.common.errors import HostError
from thin_runtime.host.sources.content import Supplied

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable, Iterator

    from thin_runtime.common.chunk import Chunk
    from thin_runtime.host.access import Reader
    from thin_runtime.host.sources.content import Content

_MOST_IN_GROUP = 4096
_PIECES_UNDER_WAY = 8


class Delivery:
    """One for a run."""

    def __init__(self) -> None:
        self._arrived: "dict[str, tuple[bytes, bool]]" = {}
        self._looked_until = 0  # the position of the first state that has not been looked ahead to

    def pieces(self, host: "Reader", content: "Content") -> "Iterator[bytes]":
        if content.size > PIECE:
            return self._stream(host, content)
        found = self._arrived.get(content.digest) if content.size else (b"", False)
        if found is None:
            found = self.fetch(host, self._with_later_needs(host, content)).get(content.digest)
        if found is None:
            raise HostError(f"{content.address} changed on the controller during the run")
        content.secret = content.secret or found[1]
        if found[1] and host.chunk and host.chunk.function != "file.recurse":
            host.chunk.files["secret"] = True  # for a state that makes its file's text from this
        return iter(found[:1])

    def lacks(self, content: "Content") -> bool:
        """Whether it would come in a group, and has not."""
        return 0 < content.size <= PIECE and content.digest not in self._arrived

    def fetch(self, host: "Reader", contents: "Iterable[Content]") -> "dict[str, tuple[bytes, bool]]":
        """Get as many of the small ones as fit in a group."""
        sizes: "dict[str, int]" = {}
        total = 0
        for content in contents:
            if self.lacks(content) and content.digest not in sizes:
                sizes[content.digest] = content.size
                total += content.size
                if total > LARGEST_GROUP - PIECE or len(sizes) == _MOST_IN_GROUP:
                    break
        group: "dict[str, tuple[bytes, bool]]" = host.ask("read_whole", digests=list(sizes)) if sizes else {}
        if sum(len(data) for data, _ in list(self._arrived.values())) > 2 * LARGEST_GROUP:
            self._arrived = {}
        self._arrived.update(group)
        return group

    def _with_later_needs(self, host: "Reader", content: "Content") -> "Iterator[Content]":
        yield content
        chunks = host.context.chunks
        start = max(self._looked_until, host.chunk.position + 1) if host.chunk else len(chunks)
        for position in range(start, len(chunks)):
            self._looked_until = position + 1
            try:
                yield from _needs_of(host, chunks[position])
            except (HostError, OSError, ValueError):
                pass  # that state will report it

    @staticmethod
    def _stream(host: "Reader", content: "Content") -> "Iterator[bytes]":
        channel, checksum = host.context.channel, new_hash()
        offsets = range(0, content.size, PIECE)
        answers = []
        for number in range(len(offsets) + _PIECES_UNDER_WAY):
            if number < len(offsets):
                answers.append(channel.ask_ahead("read", digest=content.digest, offset=offsets[number]))
            if number >= _PIECES_UNDER_WAY and answers:
                host.sleep(0)  # the run may have been stopped, or the state run out of time
                piece = answers.pop(0).wait()
                checksum.update(piece)
                yield piece
        if checksum.hexdigest() != content.digest:
            raise HostError(f"{content.address} changed on the controller during the run")


def _needs_of(host: "Reader", chunk: "Chunk") -> "Iterator[Content]":
    """What a state will ask for, judging by the host as it is now."""
    path, replaces = os.path.expanduser(str(chunk.arguments["name"])), chunk.arguments.get("replace", True)
    for address, description in chunk.files.items():
        if isinstance(description, dict):
            for inner, each in description.get("files", {}).items():
                status = host.files.status(f"{path}/{inner}", follow=True)
                if isinstance(each, tuple) and (status is None or replaces and status.st_size != each[0]):
                    yield Supplied(host, inner, *each)  # by size alone: a large folder is not hashed twice
        elif isinstance(description, tuple) and description[0] <= PIECE:
            content = Supplied(host, address, *description)
            if chunk.function != "file.managed":
                yield content
            elif address == "contents" or address in as_list(chunk.arguments.get("source")):
                status = host.files.status(path, follow=True)
                if status is None or replaces and not content.is_at(host.files, path, status):
                    yield content


class Queue:
    """The contents of one state, in the order in which they will be read."""

    def __init__(self, contents: "list[Content]") -> None:
        self._contents = contents
        self._places = {id(content): place for place, content in enumerate(contents)}

    def advance(self, host: "Reader", content: "Content") -> None:
        """Unless `content` has arrived, fetch it with those that follow it."""
        delivery = host.kept(Delivery)
        if delivery.lacks(content):
            places = range(self._places[id(content)], len(self._contents))
            delivery.fetch(host, (self._contents[place] for place in places))
