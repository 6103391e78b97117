"""apt's lists of sources, in the one-line and the deb822 format. What is not edited keeps its bytes."""

from thin_runtime.providers.repos import is_true

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Sequence

    from thin_runtime.host.access import Reader

MAIN_LIST = "/etc/apt/sources.list"
FOLDER = "/etc/apt/sources.list.d"
_OPTION_OF = {"architectures": "arch", "languages": "lang", "targets": "target"}
_FIELD_OF = {"arch": "Architectures", "lang": "Languages", "target": "Targets", "uris": "URIs"}
_LISTS = (*_OPTION_OF.values(), "signed-by")


class Source:
    """One type, address and suite. `options` have the names and commas of the one-line format."""

    def __init__(self, type: str, uri: str, suite: str, components: "Sequence[str]", options: "dict[str, str]") -> None:
        self.type = type
        self.uri = uri
        self.suite = suite
        self.components = list(components)
        self.options = options
        self.enabled = True
        self.comment = ""

    def is_like(self, other: "Source") -> bool:
        """Whether the two speak of the same repository."""
        shared = set(self.components) & set(other.components) or not (self.components or other.components)
        return self._place() == other._place() and bool(shared)

    def _place(self) -> "tuple[str, str, str]":
        uri = self.uri.rstrip("/").replace("http://ppa.launchpad.net/", "https://ppa.launchpadcontent.net/")
        return self.type, uri, self.suite

    def line(self) -> str:
        options = " ".join(f"{name}={value}" for name, value in self.options.items())
        words = ["" if self.enabled else "#", self.type, options and f"[{options}]", self.uri, self.suite]
        return " ".join(filter(None, [*words, *self.components, self.comment and f"#{self.comment}"]))

    def described(self) -> "dict[str, Any]":
        """With Salt's keys."""
        return {
            "type": self.type,
            "uri": self.uri,
            "dist": self.suite,
            "comps": self.components,
            "disabled": not self.enabled,
            "architectures": [name for name in self.options.get("arch", "").split(",") if name],
            "signedby": self.options.get("signed-by", ""),
            "line": self.line(),
        }


def parse_line(line: str) -> "Source | None":
    text, _, comment = line.strip().lstrip("# \t").partition("#")
    type, rest = [*text.split(None, 1), "", ""][:2]
    options = ""
    if rest.startswith("["):
        options, _, rest = rest[1:].partition("]")
    words, pairs = rest.split(), [option.partition("=") for option in options.split()]
    if type not in ("deb", "deb-src") or len(words) < 2 or ":" not in words[0] or "\n" in line.strip():
        return None
    if (len(words) == 2) != words[1].endswith("/"):  # a flat repository has no components, and any other must
        return None
    source = Source(type, words[0], words[1], words[2:], {name: value for name, _, value in pairs})
    source.enabled, source.comment = not line.lstrip().startswith("#"), comment.strip()
    return source


def _parse_stanza(text: str) -> "list[Source]":
    fields: "dict[str, str]" = {}
    name = ""
    for line in text.splitlines():
        if line[:1] in (" ", "\t") and name:
            fields[name] += "\n" + line
        elif ":" in line and not line.startswith("#"):
            name = line.partition(":")[0].strip().lower()
            fields[name] = line.partition(":")[2].strip()
    types, uris, suites, components = (fields.pop(key, "").split() for key in ("types", "uris", "suites", "components"))
    enabled = is_true(fields.pop("enabled", "yes"))
    options = {_OPTION_OF.get(key, key): value for key, value in fields.items()}
    options.update({key: ",".join(options[key].split()) for key in _LISTS if "\n" not in options.get(key, "\n")})
    sources = [
        Source(type, uri, suite, components, dict(options)) for type in types for uri in uris for suite in suites
    ]
    for source in sources:
        source.enabled = enabled
    return sources


def _stanza(source: Source) -> str:
    fields = {
        "types": source.type,
        "uris": source.uri,
        "suites": source.suite,
        "components": " ".join(source.components),
    }
    fields["signed-by"] = ""  # it comes first of the options
    fields.update({key: value.replace(",", " ") if key in _LISTS else value for key, value in source.options.items()})
    fields["enabled"] = "" if source.enabled else "no"
    lines = [f"{_FIELD_OF.get(key, key.title())}: {value}\n" for key, value in fields.items() if value]
    return (f"# {source.comment}\n" if source.comment else "") + "".join(lines)


class SourceList:
    """A file as blocks, each a line or a stanza with the sources that it gives."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.is_deb822 = path.endswith(".sources")
        self._blocks: "list[tuple[str, list[Source]]]" = []
        if self.is_deb822:
            self._blocks = [(stanza, _parse_stanza(stanza)) for stanza in _stanzas(text)]
        else:
            self._blocks = [(line, list(filter(None, [parse_line(line)]))) for line in text.splitlines(True)]

    @property
    def sources(self) -> "list[Source]":
        return [source for _, sources in self._blocks for source in sources]

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self._blocks)

    def add(self, source: Source) -> None:
        ending = "\n\n" if self.is_deb822 else "\n"
        while self._blocks and not self.text.endswith(ending):
            self._blocks.append(("\n", []))
        self._blocks.append((self._written([source]), [source]))

    def replace(self, old: Source, new: "Source | None") -> None:
        """A stanza that gave several sources is split."""
        for at, (text, sources) in enumerate(self._blocks):
            if old in sources:
                kept = list(filter(None, (new if source is old else source for source in sources)))
                notes = [line for line in text.splitlines(True) if self.is_deb822 and line.startswith("#")]
                written = self._written(kept)
                self._blocks[at] = "".join(note for note in notes if note not in written) + written, kept

    def _written(self, sources: "Sequence[Source]") -> str:
        return "\n".join(_stanza(source) if self.is_deb822 else source.line() + "\n" for source in sources)


def _stanzas(text: str) -> "list[str]":
    """Each empty line is a piece of its own."""
    pieces = [""]
    for line in text.splitlines(True):
        if line.strip():
            pieces[-1] += line
        else:
            pieces += [line, ""]
    return list(filter(None, pieces))


def source_lists(host: "Reader") -> "dict[str, SourceList]":
    names = [name for name in host.files.names(FOLDER) if name.endswith((".list", ".sources"))]
    paths = [MAIN_LIST, *(f"{FOLDER}/{name}" for name in names)]
    return {path: SourceList(path, host.files.text(path) or "") for path in paths}
