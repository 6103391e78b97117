"""Hosts' text, made safe for a terminal."""

import re

from thin_runtime.common.text import to_text

# Controls but tab and newline, separators and overrides that rearrange a line, and bytes that were not UTF-8.
_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
_LARGEST_BINARY = 1 << 20
_SAFE_ASCII = bytes([9, 10, *range(32, 127)])
_ESCAPES = {
    **{code: f"\\x{code:02x}" for code in (*range(9), *range(11, 32), *range(0x7F, 0xA0))},
    **{code: f"\\u{code:04x}" for code in (*range(0x2028, 0x202F), *range(0x2066, 0x206A), 0xFFFE, 0xFFFF)},
    **{0xDC00 + byte: f"\\x{byte:02x}" for byte in range(0x80, 0x100)},
    13: "\\r",
}


def printable(text: str) -> str:
    """Control characters are spelled out, as in `\\x1b`."""
    if text.isprintable() or (text.isascii() and not text.encode().translate(None, _SAFE_ASCII)):
        return text
    if not re.search(_UNSAFE, text):
        return text
    return text.translate(_ESCAPES).encode(errors="backslashreplace").decode()


def one_line(text: object) -> str:
    return printable(str(text)).replace("\n", "\\n")


def headline(text: str, width: int = 200) -> str:
    """The first line, cut to `width`."""
    line = printable(text.strip()[: width + 1].partition("\n")[0])
    return line if len(line) <= width else f"{line[: width - 3]}..."


def program_output(data: bytes | str) -> str:
    """Colours and the line ends of a terminal are dropped, since spelling them out would only be noise."""
    if isinstance(data, bytes) and len(data) > _LARGEST_BINARY and b"\0" in data[:8192]:
        return f"({len(data):,} bytes that are not text; --outdir keeps them)"
    text = data if isinstance(data, str) else to_text(data)
    if "\x1b" in text:
        text = re.sub("\x1b\\[[0-9;]{0,40}[mK]", "", text)
    return printable(text.replace("\r\n", "\n").removesuffix("\n"))
