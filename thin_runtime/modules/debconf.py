"""Functions for the answers to Debian packages' questions."""

from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.common.text import to_text
from thin_runtime.providers.debconf import Answer, parse_answers, selections, store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader, Writer


@function("debconf.get_selections", effect=READS)
def get_selections(host: "Reader", fetchempty: bool = True) -> "dict[str, list[list[str]]]":
    """By package: each question, its type and its answer. Passwords are left empty."""
    return {name: [row for row in rows if fetchempty or row[2]] for name, rows in selections(host).items()}


@function("debconf.show", effect=READS)
def show(host: "Reader", name: str) -> "list[list[str]] | None":
    """One package's questions, types and answers."""
    return selections(host).get(name)


@function("debconf.set", effect=WRITES)
def set_answer(host: "Writer", package: str, question: str, type: str, value: "Any", *extra: "Any") -> bool:
    """Answer one question. Further words are part of the answer."""
    store(host, [Answer(package, question, type, " ".join(map(str, [value, *extra])))])
    return True


@function("debconf.set_file", effect=WRITES)
def set_file(host: "Writer", path: str, **unused: "Any") -> bool:
    """Load the answers in a file."""
    store(host, parse_answers(to_text(host.sources.open(path, skip_verify=True).read())))
    return True
