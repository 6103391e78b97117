"""Which members are unpacked, and under what names: the options of tar and unzip that say so."""

from thin_runtime.common.errors import HostError
from thin_runtime.providers.shell import words_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator

# The compression is known from the content, and nothing is printed or asked.
_NO_EFFECT = {
    "tar": "x v f z j J Z a p --extract --get --verbose --gzip --gunzip --bzip2 --xz --lzma --lzip --zstd"
    " --auto-compress --overwrite --wildcards --no-anchored --same-owner --same-permissions --preserve-permissions"
    " --no-overwrite-dir --warning --no-xattrs --no-acls --no-selinux",
    "zip": "o q X",
}
_SWITCHES = {
    "tar": {
        "o": "own_owner",
        "--no-same-owner": "own_owner",
        "--no-same-permissions": "own_umask",
        "--numeric-owner": "numeric_owner",
        "m": "own_time",
        "--touch": "own_time",
        "k": "keep_old",
        "--keep-old-files": "keep_old",
        "--skip-old-files": "keep_old",
    },
    "zip": {"j": "flatten", "n": "keep_old"},
}


class Selection:
    """An option that is not understood is an error. `switches` holds the names of those that are on."""

    def __init__(self, kind: str, options: "Any" = None) -> None:
        self.kind = kind
        self.switches: "set[str]" = set()
        self.strip = 0
        self.excluded: "list[str]" = []
        self._included: "list[str]" = []
        self._renamings: "list[tuple[Any, str, int]]" = []
        words = words_of(options)
        if kind == "tar" and words and not words[0].startswith("-"):
            words[0] = "-" + words[0]
        rest = iter(words)
        for word in rest:
            if word == "-x" and kind == "zip":
                self.excluded += rest
            elif word.startswith("--"):
                self._take_long(word, rest)
            elif word.startswith("-"):
                for letter in word[1:]:
                    self._take_switch(letter)
            else:
                self._included.append("/".join(parts_of(word)))

    def _take_switch(self, name: str) -> None:
        if name in _SWITCHES[self.kind]:
            self.switches.add(_SWITCHES[self.kind][name])
        elif name not in _NO_EFFECT[self.kind].split():
            raise HostError(f"orch does not support the option `{name}` for {self.kind} archives")

    def _take_long(self, word: str, rest: "Iterator[str]") -> None:
        name, equals, value = word.partition("=")
        if name not in ("--strip", "--strip-component", "--strip-components", "--exclude", "--transform", "--xform"):
            self._take_switch(name)
            return
        value = value if equals else next(rest, "")
        if name == "--exclude":
            self.excluded.append("/".join(parts_of(value)))
        elif name in ("--transform", "--xform"):
            self._renamings.append(_renaming(value))
        elif value.isdecimal():
            self.strip = int(value)
        else:
            raise HostError(f"`{name}` needs a number")

    def wants(self, name: str) -> bool:
        """A pattern matches a folder above the member too, and one that excludes may start at any depth in a tar."""
        if not self.excluded and not self._included:
            return True
        from fnmatch import fnmatchcase

        path = "/".join(parts_of(name)) + "/"
        starts = ("", "*/") if self.kind == "tar" else ("",)
        if any(fnmatchcase(path, f"{start}{pattern}/*") for pattern in self.excluded for start in starts):
            return False
        return not self._included or any(fnmatchcase(path, f"{pattern}/*") for pattern in self._included)

    def renamed(self, name: str) -> str:
        """Relative to the target; empty for the target itself, and for what is stripped away."""
        for expression, replacement, count in self._renamings:
            name = expression.sub(replacement, name, count)
        parts = parts_of("/".join([part for part in name.split("/") if part][self.strip :]))
        if ".." in parts:
            raise HostError(f"the archive's member `{name}` leads out of the target")
        return "/".join(parts[-1:] if "flatten" in self.switches else parts)


def parts_of(name: str) -> "list[str]":
    return [part for part in name.split("/") if part not in ("", ".")]


def _renaming(script: str) -> "tuple[Any, str, int]":
    """sed's `s/old/new/flags`, whose expression is a basic one unless the flags have `x`."""
    import re

    fields = re.split(r"(?<!\\)" + re.escape(script[1:2] or "/"), script)
    if len(fields) != 4 or fields[0] != "s" or fields[3].strip("gix"):
        raise HostError(f"`{script}` is not of the form s/old/new/, with the flags g, i and x at most")
    _, old, new, flags = fields
    if "x" not in flags:
        old = re.sub(r"\\([(){}|+?])|([(){}|+?])|\\.", lambda m: m[1] or ("\\" + m[2] if m[2] else m[0]), old)
    new = re.sub(r"\\(\W)|&", lambda m: re.escape(m[1]) if m[1] == "\\" else m[1] or r"\g<0>", new)
    try:
        return re.compile(old, re.IGNORECASE if "i" in flags else 0), new, 0 if "g" in flags else 1
    except re.error as error:
        raise HostError(f"`{script}` is not valid: {error}") from None
