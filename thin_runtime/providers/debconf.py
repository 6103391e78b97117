"""The answers to Debian packages' questions. They are read from debconf's files, and written by its own tool."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.text import to_bytes
from thin_runtime.providers.packages.databases import field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Sequence

    from thin_runtime.host.access import Reader, Writer

_FOLDER = "/var/cache/debconf"
_ANSWERS = (f"{_FOLDER}/config.dat", f"{_FOLDER}/passwords.dat")
_LOCK_PATIENCE = 900


class Answer:
    def __init__(self, package: str, question: str, type: str, value: "Any") -> None:
        if type == "boolean":
            value = "false" if str(value).lower() in ("false", "no", "0", "", "none") else "true"
        self.words = [str(package), str(question), str(type)]
        self.value = "" if value is None else str(value).strip()
        if any(len(word.split()) != 1 for word in self.words) or "\n" in self.value or self.value.endswith("\\"):
            raise HostError(f"the answer to {question} must be one line, and its package, name and type one word each")
        self.package, self.question, self.type = self.words

    @property
    def shown(self) -> str:
        return "(password hidden)" if self.type == "password" else self.value

    def is_set(self, host: "Reader") -> bool:
        record = questions(host).get(self.question, "")
        if self.type == "seen":
            return ("seen" in field(record, "Flags")) == (self.value == "true")
        return self.package in field(record, "Owners").split(", ") and field(record, "Value") == self.value


def _records(host: "Reader", path: str) -> "dict[str, str]":
    try:
        text = "\n" + (host.files.text(path) or "")
    except PermissionError:  # only root reads the passwords
        return {}
    return {record.partition("\n")[0]: record for record in text.split("\nName: ")[1:]}


def _read_questions(host: "Reader") -> "dict[str, str]":
    return {name: record for path in _ANSWERS for name, record in _records(host, path).items()}


def questions(host: "Reader") -> "dict[str, str]":
    return host.fact(_read_questions, _ANSWERS)


def selections(host: "Reader") -> "dict[str, list[list[str]]]":
    """By package: each question, its type and its answer or default. Passwords are left empty."""
    templates = _records(host, f"{_FOLDER}/templates.dat")
    found: "dict[str, list[list[str]]]" = {}
    for question, record in questions(host).items():
        template = templates.get(field(record, "Template"), "")
        type = field(template, "Type")
        value = field(record, "Value") if "\nValue:" in record else field(template, "Default")
        for owner in field(record, "Owners").split(", ") if type not in ("title", "text", "note") else ():
            found.setdefault(owner, []).append([question, type, "" if type == "password" else value])
    return found


def parse_answers(text: str) -> "list[Answer]":
    answers = []
    for number, line in enumerate(text.replace("\\\n", " ").splitlines(), 1):
        words = line.split(None, 3)
        if words and not words[0].startswith("#"):
            if len(words) < 3:
                raise HostError(f"line {number} of the answers is not `PACKAGE QUESTION TYPE VALUE`")
            answers.append(Answer(*[*words, ""][:4]))
    return answers


def store(writer: "Writer", answers: "Sequence[Answer]") -> None:
    """Through standard input, as an answer may be a password."""
    text = "".join(f"{' '.join(answer.words)} {answer.value}\n" for answer in answers)
    for _ in range(_LOCK_PATIENCE):
        done = writer.change(["debconf-set-selections"], to_bytes(text))
        if "locked by another process" not in done.err:
            break
        writer.sleep(1)
    done.check()
    refused = [
        answer.question for answer in {each.question: each for each in answers}.values() if not answer.is_set(writer)
    ]
    if refused:
        raise HostError(f"debconf did not take the answer to {', '.join(refused)}: {done.err}")
