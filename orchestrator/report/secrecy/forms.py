"""The forms in which a secret may turn up inside other text."""

import binascii
import json
from collections.abc import Iterator
from functools import lru_cache

SHORTEST = 6  # anything shorter would shred ordinary text
_SHORTEST_PART = 8
_LONGEST_ENCODED = 8192
_PIECE = 16


@lru_cache(maxsize=16384)  # hosts often share secrets
def forms_of(secret: str) -> tuple[str, ...]:
    bare = secret.strip()
    if len(bare) < SHORTEST:
        return ()
    forms = {bare}
    for line in bare.splitlines():
        forms.update(_parts(line.strip()))
    if len(bare) <= _LONGEST_ENCODED:
        forms.update(_encoded(bare))
    return tuple(form for form in forms if len(form) >= SHORTEST)


def _parts(line: str) -> Iterator[str]:
    """A line of a key may be shown alone, and a message may cut a long token short."""
    if len(line) >= _SHORTEST_PART and not line.startswith("-----"):
        yield line
    if len(line) > 4 * _PIECE and " " not in line:
        yield from (line[at : at + _PIECE] for at in range(0, min(len(line), 1000) - _PIECE + 1, _PIECE))


def _encoded(secret: str) -> Iterator[str]:
    data = secret.encode(errors="replace")
    yield data.hex()
    yield from _base64(data)
    if secret.isascii() and secret.replace("-", "").replace("_", "").isalnum():
        return
    from html import escape
    from urllib.parse import quote, quote_plus

    yield from (json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1])
    yield json.dumps(secret)[1:-1].translate({ord(char): f"\\u{ord(char):04x}" for char in "<>&'"})  # Jinja's tojson
    yield from (repr(secret)[1:-1], repr(f'"{secret}')[2:-1], repr(data)[2:-1])
    yield from (quote(data), quote(data, safe=""), quote_plus(data), escape(secret))
    yield from (secret.replace("'", quoted) for quoted in ("''", "'\"'\"'", "'\\''"))  # YAML, SQL and shells


def _base64(data: bytes) -> Iterator[str]:
    """Alone, and as part of longer data, such as `user:password`, at each of the three alignments."""
    forms = [binascii.b2a_base64(data, newline=False).decode()]
    for skip in range(3):
        whole = data[skip : len(data) - (len(data) - skip) % 3]
        forms.append(binascii.b2a_base64(whole, newline=False).decode())
    for form in forms:
        if len(form) >= _SHORTEST_PART:
            yield form
            yield form.replace("+", "-").replace("/", "_")
