"""Sizes on the command line."""

import re
from argparse import ArgumentTypeError


def size(text: str) -> int:
    """Bytes, or with K, M, G or T their powers of 1024."""
    if not (parts := re.fullmatch(r"(\d{1,18}) ?(?:([KMGT])i?)?B?", text, re.IGNORECASE)):
        raise ArgumentTypeError(f"`{text}` is not a size, such as 500M")
    return int(parts[1]) << 10 * " KMGT".index((parts[2] or " ").upper())
