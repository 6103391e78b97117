"""Secrets in the source lines that an error quotes. A file that failed to parse has no values, so they are guessed."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

from orchestrator.report.secrecy.naming import judge, url_passwords

# As `Problem` writes them: `FILE:LINE: message`, and below it rows such as `  >   12 | text`.
_PLACE = re.compile(r"^(\S[^\n]{0,1000}?):\d+: ", re.MULTILINE)
ROW = re.compile(r"^(  [> ] +\d+ \| )(.*)$", re.MULTILINE)

_KEYED = re.compile(r"""[\s-]*["']?([\w.-]+)["']?\s*:(?:\s+|$)(.*)""")
_ASSIGNED = re.compile(r"""(?<![\w.-])([\w.-]{1,80})["']?\s*([:=,]|\s)\s*(?=("[^"]*"?|'[^']*'?|[^\s,}]+))""")
_JINJA = re.compile(r"\{\{.*?(?:\}\}|$)|\{%.*?(?:%\}|$)")
_QUOTED = re.compile(r"""\[\s*["'][^"']*["']\s*\]|get\(\s*["'][^"']*["']|["']([^"']+)["']""")
_LONGEST_LINE = 2000
_MOST_FILES = 50
_LARGEST_FILE = 32 << 20


@lru_cache(maxsize=16)  # every host has the same error
def guessed_secrets(error: str) -> frozenset[str]:
    """The file is read too: the key that makes a line secret may stand far above the excerpt."""
    rows = [match[2] for match in ROW.finditer(error)]
    if not rows:
        return frozenset()
    guesses = set(_guess(rows))
    shown = {row.strip()[:100] for row in rows}
    for path in list(dict.fromkeys(_PLACE.findall(error)))[:_MOST_FILES]:
        with suppress(OSError, ValueError):
            if os.path.isfile(path) and os.path.getsize(path) <= _LARGEST_FILE:
                with open(path, encoding="utf-8", errors="surrogateescape") as file:
                    guesses.update(_guess(file, shown))
    return frozenset(guesses - {""})


def _guess(lines: Iterable[str], only: set[str] | None = None) -> Iterator[str]:
    above: list[tuple[int, bool, bool]] = []  # for each enclosing key: its indent, is it secret, does it hold text
    for whole in lines:
        line = whole[:_LONGEST_LINE].rstrip()
        bare = line.lstrip()
        indent = len(line) - len(line.lstrip(" \t-"))
        is_structure = bool(bare) and not bare.startswith(("#", "{%", "{#"))
        while is_structure and above and above[-1][0] >= indent:
            above.pop()
        _, secret, in_text = above[-1] if above else (0, False, False)
        keyed = None if in_text else _KEYED.match(line)
        if keyed:
            judged = judge(keyed[1])
            secret = secret if judged is None else judged
            above.append((indent, secret, secret and keyed[2].startswith(("|", ">"))))
        if only is None or bare[:100] in only:
            yield from _inline(bare)
            if secret and is_structure:
                yield from _literals(keyed[2] if keyed else bare.removeprefix("- "))


def _inline(line: str) -> Iterator[str]:
    """Such as `{password: x}`, `set token = 'x'`, `get('db:password', 'x')`, a forgotten colon or a line of a key."""
    for match in _ASSIGNED.finditer(line):
        key, sign, value = match.groups()
        is_key = sign in ":=" or match.start() == 0 or value[0] in "\"'"
        if is_key and judge(key) and "(" not in value and "[" not in value[1:]:
            yield from _literals(value)
    yield from url_passwords(line)
    if re.fullmatch(r"[A-Za-z0-9+/]{40,}={0,2}", line):
        yield line


def _literals(value: str) -> Iterator[str]:
    """What a value holds besides Jinja, and the quoted texts inside the Jinja that do not name a key."""
    for expression in _JINJA.findall(value):
        yield from _QUOTED.findall(expression)
    for part in _JINJA.split(value):
        literal = part.strip(" \t\"'")
        if re.search(r"\w", literal) and not re.fullmatch(r"[|>][+\d-]*|true|false|null", literal, re.IGNORECASE):
            yield literal
            if literal[0] in "*!&":  # YAML's message quotes what it took for an alias, a tag or an anchor
                yield re.split(r"[^\w-]", literal[1:])[0]
