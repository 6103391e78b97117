"""/etc/hosts. Comments and the order of lines are kept."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Unchanged
from thin_runtime.providers.rewrite import rewrite
from thin_runtime.providers.settings.steps import lines_of, one_line, option_of, text_of, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Changes, Plan
    from thin_runtime.host.access import Reader


def checked_address(address: object) -> str:
    from _socket import AF_INET, AF_INET6, inet_pton

    text = word(address, "ip")
    try:
        inet_pton(AF_INET6 if ":" in text else AF_INET, text.partition("%")[0])
    except OSError:
        raise HostError(f"`{text}` is not an IP address") from None
    return text


class Line:
    def __init__(self, text: str) -> None:
        self.text = text
        fields, _, comment = text.partition("#")
        self.address, *self.names = fields.split() or [""]
        self.comment = comment.strip()


class HostsFile:
    def __init__(self, host: "Reader") -> None:
        self._host = host
        self.path: str = option_of(host, "hosts.file") or "/etc/hosts"
        self._lines = lines_of(host.files.text(self.path))

    def holding(self, text: str = "") -> "list[tuple[int, Line]]":
        """The entries, with their places, in which `text` stands. Only those are parsed: the file may be long."""
        found = [(at, Line(line)) for at, line in enumerate(self._lines) if text in line]
        return [(at, line) for at, line in found if line.address]

    def _at(self, address: str) -> "list[tuple[int, Line]]":
        return [(at, line) for at, line in self.holding(address) if line.address == address]

    def names(self, address: str) -> "list[str]":
        return [name for _, line in self._at(address) for name in line.names]

    def addresses(self, name: str) -> "list[str]":
        return list(dict.fromkeys(line.address for _, line in self.holding(name) if name in line.names))

    def _put(self, at: int, address: str, names: "list[str]", comment: str) -> None:
        text = f"{address}\t\t{' '.join(names)}" + (f"\t\t# {one_line(comment, 'comment')}" if comment else "")
        self._lines[at : at + 1] = [text] if names else []

    def add(self, address: str, name: str) -> None:
        """Salt spaces every entry alike when it adds one. So does this, and both tools leave the same file."""
        for at, line in self.holding():
            if line.names:
                self._put(at, line.address, line.names, line.comment)
        at, line = (self._at(checked_address(address)) or [(len(self._lines), Line(""))])[-1]
        self._put(at, address, [*line.names, word(name, "name")], line.comment)

    def remove(self, address: str, name: str) -> None:
        for at, line in reversed(self._at(address)):
            if name in line.names:
                self._put(at, address, [each for each in line.names if each != name], line.comment)

    def set_names(self, address: str, names: "list[str]") -> None:
        (first, line), *others = self._at(checked_address(address)) or [(len(self._lines), Line(""))]
        for at, _ in reversed(others):
            del self._lines[at]
        self._put(first, address, [word(name, "hostnames") for name in names], line.comment)

    def set_comment(self, address: str, comment: str) -> bool:
        """False if there was nothing to do."""
        found = self._at(address)
        if not found or any(line.comment == comment for _, line in found):
            return False
        self._put(found[-1][0], address, found[-1][1].names, comment)
        return True

    def saving(self, changes: "Changes") -> "Plan":
        step = rewrite(self._host, self.path, text_of(self._lines), changes) if changes else None
        return step or Unchanged(f"{self.path} is as wanted")
